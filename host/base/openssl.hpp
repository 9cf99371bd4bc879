// Ownership and errors, for the files that call OpenSSL. Its algorithms and its random numbers take locks that a forked
// child could not take over, so those calls stand inside a ForkFence.
#pragma once

#include <openssl/bn.h>
#include <openssl/err.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

#include "base/fork.hpp"
#include "base/threads.hpp"
#include "hashweave/types.hpp"

namespace hashweave::openssl {

inline void require(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw std::runtime_error(std::string("OpenSSL failed: ") + (reason != nullptr ? reason : "no reason given"));
}

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object>
Owned<Object> own(Object* object, void (*release)(Object*)) {
  require(object != nullptr);
  return {object, release};
}

/// Wiped when freed, and marked for the constant-time routines.
inline Owned<BIGNUM> number(ByteView little_endian = {}) {
  Owned<BIGNUM> value = own(BN_secure_new(), BN_clear_free);
  require(BN_lebin2bn(little_endian.data(), static_cast<int>(little_endian.size()), value.get()) != nullptr);
  BN_set_flags(value.get(), BN_FLG_CONSTTIME);
  return value;
}

/// Returns call(callback), for a call that takes seconds. Between its rounds, the process may fork or be interrupted.
template <class Call>
int interruptibly(const Call& call) {
  std::exception_ptr interrupted;  // an exception must not cross OpenSSL's frames
  const Owned<BN_GENCB> each_round = own(BN_GENCB_new(), BN_GENCB_free);
  const auto go_on = [](int, int, BN_GENCB* callback) {
    auto& failure = *static_cast<std::exception_ptr*>(BN_GENCB_get_arg(callback));
    ForkFence::leave();
    try {
      check_interrupt();
    } catch (...) {
      failure = std::current_exception();
    }
    ForkFence::enter();
    return failure ? 0 : 1;
  };
  BN_GENCB_set(each_round.get(), go_on, &interrupted);
  const ForkFence fence;
  const int result = call(each_round.get());
  if (interrupted) std::rethrow_exception(interrupted);
  return result;
}

}  // namespace hashweave::openssl
