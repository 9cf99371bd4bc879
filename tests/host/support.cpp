#include "support.hpp"

#include <cstdlib>
#include <map>
#include <sstream>

#include "cpu/backend.hpp"

namespace hashweave::cpu {
extern const LimbKernels kIfmaModel;
extern const ResidueKernels kAvxVnniModel, kAvx512VnniModel;
}  // namespace hashweave::cpu

namespace hashweave::testing {
namespace {

const std::map<std::string, std::unique_ptr<Backend>>& cpu_backends() {
  static const auto backends = [] {
    std::map<std::string, std::unique_ptr<Backend>> made;
    std::vector<cpu::Kernels> all = cpu::supported_kernels();
    all.push_back({cpu::kIfmaModel, cpu::kAvx512VnniModel, "ifma_model"});
    all.push_back({cpu::kPortableLimbs, cpu::kAvxVnniModel, "avxvnni_model"});
    for (const cpu::Kernels& kernels : all) made[std::string("cpu_") + kernels.name] = cpu::make_backend(kernels);
    return made;
  }();
  return backends;
}

}  // namespace

std::vector<std::string> device_names() {
  const char* const chosen = std::getenv("HASHWEAVE_TEST_DEVICES");
  if (chosen == nullptr) return devices();
  std::vector<std::string> names;
  std::istringstream list(chosen);
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names = device_names();
  if (std::erase(names, "cpu") > 0) {
    for (const auto& entry : cpu_backends()) names.push_back(entry.first);
  }
  return names;
}

Backend& backend_named(const std::string& name) {
  return cpu_backends().contains(name) ? *cpu_backends().at(name) : Device(name).backend();
}

std::string test_name(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::erase(name, ':');
  return name;
}

Numbers::Numbers(unsigned long seed) {
  gmp_randinit_default(state_);
  gmp_randseed_ui(state_, seed);
}

mpz_class Numbers::uniform(const mpz_class& bound) {
  mpz_class value;
  mpz_urandomm(value.get_mpz_t(), state_, bound.get_mpz_t());
  return value;
}

mpz_class Numbers::awkward(const mpz_class& bound) {
  mpz_class runs;
  mpz_rrandomb(runs.get_mpz_t(), state_, mpz_sizeinbase(bound.get_mpz_t(), 2) + 1);
  mpz_clrbit(runs.get_mpz_t(), mpz_sizeinbase(bound.get_mpz_t(), 2));
  switch (gmp_urandomm_ui(state_, 8)) {
    case 0:
      return uniform(3) % bound;
    case 1:
      return bound - 1 - uniform(3) % bound;
    case 2:
    case 3:
    case 4:
      return runs % bound;
    default:
      return uniform(bound);
  }
}

OwnedMatrices Numbers::matrices(Extent extent, const mpz_class& bound, unsigned bits) {
  OwnedMatrices result = OwnedMatrices::on_host(extent, bits);
  for (std::size_t i = 0; i < extent.elements(); ++i) store(awkward(bound), result.element(0, 0, i));
  return result;
}

Bytes Numbers::bytes(std::size_t count) {
  Bytes result(count);
  for (std::uint8_t& byte : result) byte = gmp_urandomb_ui(state_, 8);
  return result;
}

mpz_class prime_above(const mpz_class& value) {
  mpz_class prime;
  mpz_nextprime(prime.get_mpz_t(), value.get_mpz_t());
  return prime;
}

mpz_class prime_below(mpz_class value) {
  do --value;
  while (mpz_probab_prime_p(value.get_mpz_t(), 1) == 0);
  return value;
}

mpz_class power_mod(const mpz_class& base, const mpz_class& exponent, const mpz_class& modulus) {
  mpz_class power;
  mpz_powm(power.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return power;
}

OwnedMatrices copy_of(const Matrices& view) {
  OwnedMatrices copy = OwnedMatrices::on_host(view, view.words * kWordBits);
  copy.bits = view.bits;
  std::ranges::copy(view.all_words(), copy.data);
  return copy;
}

const Group& small_group() {
  static const Group group = [] {
    const mpz_class order = to_mpz(Group("modp3072").order());
    mpz_class modulus = (power_of_two(319) / (2 * order) + 1) * 2 * order + 1;
    while (mpz_probab_prime_p(modulus.get_mpz_t(), 1) == 0) modulus += 2 * order;
    return Group::modp(to_natural(modulus), to_natural(order), AllowWeak::kYes);
  }();
  return group;
}

}  // namespace hashweave::testing
