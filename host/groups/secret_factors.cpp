#include "groups/secret_factors.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include <mutex>

#include "base/openssl.hpp"
#include "hashweave/error.hpp"

namespace hashweave::secret {
namespace {

using openssl::number;
using openssl::own;
using openssl::Owned;
using openssl::require;

constexpr std::size_t kNanosecondsPerRoot = 1'000'000;

SecretBytes bytes_from(const BIGNUM* value) {
  SecretBytes bytes(BN_num_bytes(value));
  require(BN_bn2lebinpad(value, bytes.data(), static_cast<int>(bytes.size())) >= 0);
  return bytes;
}

Owned<BN_CTX> new_context() { return own(BN_CTX_secure_new(), BN_CTX_free); }

Owned<EVP_PKEY> private_key(const Factors& factors, const Natural& exponent) {
  const ForkFence fence;
  const Owned<BN_CTX> context = new_context();
  const auto inverse = [&](const BIGNUM* value, const BIGNUM* modulus) {
    Owned<BIGNUM> result = number();
    if (BN_mod_inverse(result.get(), value, modulus, context.get()) != nullptr) return result;
    ERR_clear_error();
    throw InputError("the key's primes do not suit this shape: make another key");
  };
  const auto less_one = [](ByteView prime) {
    Owned<BIGNUM> result = number(prime);
    require(BN_sub_word(result.get(), 1) == 1);
    return result;
  };
  const Owned<BIGNUM> e = number(exponent.bytes());
  const Owned<BIGNUM> totient = number();
  require(BN_mul(totient.get(), less_one(factors.p).get(), less_one(factors.q).get(), context.get()) == 1);
  const std::pair<const char*, Owned<BIGNUM>> parts[]{
      {OSSL_PKEY_PARAM_RSA_N, number(factors.modulus().bytes())},
      {OSSL_PKEY_PARAM_RSA_E, number(exponent.bytes())},
      {OSSL_PKEY_PARAM_RSA_D, inverse(e.get(), totient.get())},
      {OSSL_PKEY_PARAM_RSA_FACTOR1, number(factors.p)},
      {OSSL_PKEY_PARAM_RSA_FACTOR2, number(factors.q)},
      {OSSL_PKEY_PARAM_RSA_EXPONENT1, inverse(e.get(), less_one(factors.p).get())},
      {OSSL_PKEY_PARAM_RSA_EXPONENT2, inverse(e.get(), less_one(factors.q).get())},
      {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, inverse(number(factors.q).get(), number(factors.p).get())}};

  const auto builder = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  for (const auto& [name, value] : parts) require(OSSL_PARAM_BLD_push_BN(builder.get(), name, value.get()) == 1);
  const auto parameters = own(OSSL_PARAM_BLD_to_param(builder.get()), OSSL_PARAM_free);
  const auto maker = own(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  require(EVP_PKEY_fromdata_init(maker.get()) == 1 &&
          EVP_PKEY_fromdata(maker.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) == 1);
  return own(key, EVP_PKEY_free);
}

SecretBytes safe_prime(unsigned bits) {
  const Owned<BIGNUM> prime = number();
  // 23 mod 24 is 7 mod 8, and keeps 3 from dividing either the prime or its half.
  const Owned<BIGNUM> step = number(Natural(24).bytes());
  const Owned<BIGNUM> residue = number(Natural(23).bytes());
  require(openssl::interruptibly([&](BN_GENCB* callback) {
            return BN_generate_prime_ex2(prime.get(), static_cast<int>(bits), 1, step.get(), residue.get(), callback,
                                         new_context().get());
          }) == 1);
  return bytes_from(prime.get());
}

}  // namespace

// Every thread searches, and the first pair that fits ends them all.
Factors Factors::generate(unsigned modulus_bits) {
  struct Found : std::exception {
    explicit Found(Factors pair) : factors(std::move(pair)) {}
    Factors factors;
  };
  std::mutex mutex;
  std::vector<SecretBytes> primes;
  try {
    parallel_for(available_threads(), 1000 * kNanosecondsPerRoot, [&](std::size_t) {
      while (true) {
        const SecretBytes fresh = safe_prime(modulus_bits / 2);
        const std::scoped_lock lock(mutex);
        for (const SecretBytes& earlier : primes) {
          if (earlier != fresh && Factors{earlier, fresh}.modulus().bits() == modulus_bits)
            throw Found({earlier, fresh});
        }
        primes.push_back(fresh);
      }
    });
  } catch (Found& found) {
    return std::move(found.factors);
  }
  throw std::logic_error("the search for primes ended by itself");
}

Natural Factors::modulus() const {
  const Owned<BIGNUM> product = number();
  require(BN_mul(product.get(), number(p).get(), number(q).get(), new_context().get()) == 1);
  return Natural::from_bytes(bytes_from(product.get()));
}

bool Factors::are_fit() const {
  const auto passes = [](const BIGNUM* candidate) {
    const Owned<BIGNUM> power = number();
    const Owned<BIGNUM> two = number(Natural(2).bytes());
    require(BN_mod_exp_mont_consttime(power.get(), two.get(), candidate, candidate, new_context().get(), nullptr) == 1);
    return BN_is_word(power.get(), 2) == 1;
  };
  const auto is_safe = [&](const SecretBytes& prime) {
    const Owned<BIGNUM> half = number();
    require(BN_rshift1(half.get(), number(prime).get()) == 1);
    return !prime.empty() && prime[0] % 8 == 7 && passes(number(prime).get()) && passes(half.get());
  };
  return BN_cmp(number(p).get(), number(q).get()) != 0 && is_safe(p) && is_safe(q);
}

void take_roots(const Factors& factors, const Natural& e, const Matrices& numbers) {
  const Owned<EVP_PKEY> key = private_key(factors, e);
  const std::size_t width = factors.modulus().bytes().size();
  parallel_for(numbers.elements(), kNanosecondsPerRoot, [&](std::size_t i) {
    const ForkFence fence;
    const auto context = own(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), nullptr), EVP_PKEY_CTX_free);
    const std::span<std::uint8_t> value = bytes_of(numbers.all_words().subspan(i * numbers.words)).first(width);
    const Bytes big_endian(value.rbegin(), value.rend());
    std::size_t size = width;
    require(EVP_PKEY_sign_init(context.get()) == 1 && EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_NO_PADDING) > 0 &&
            EVP_PKEY_sign(context.get(), value.data(), &size, big_endian.data(), width) == 1 && size == width);
    std::ranges::reverse(value);
  });
}

}  // namespace hashweave::secret
