#pragma once

#include "hashweave/types.hpp"

namespace hashweave {

/// The words of Philox4x32-10 under a 64-bit key, with the counter running from 0.
class Philox {
 public:
  explicit Philox(std::uint64_t key) : key_(key) {}

  Word operator()() {
    if (position_ % 4 == 0) block_ = encrypt(position_ / 4);
    return block_[position_++ % 4];
  }

 private:
  static Word low(std::uint64_t value) { return static_cast<Word>(value); }
  static Word high(std::uint64_t value) { return static_cast<Word>(value >> 32); }

  [[nodiscard]] std::array<Word, 4> encrypt(std::uint64_t counter) const {
    std::array<Word, 4> state{low(counter), high(counter), 0, 0};
    for (Word round = 0; round < 10; ++round) {
      const std::uint64_t first = std::uint64_t{0xD2511F53} * state[0];
      const std::uint64_t second = std::uint64_t{0xCD9E8D57} * state[2];
      state = {high(second) ^ state[1] ^ (low(key_) + round * 0x9E3779B9U), low(second),
               high(first) ^ state[3] ^ (high(key_) + round * 0xBB67AE85U), low(first)};
    }
    return state;
  }

  std::uint64_t key_;
  std::uint64_t position_ = 0;
  std::array<Word, 4> block_{};
};

}  // namespace hashweave
