// Additions and multiply-adds that pass a carry: PTX carry chains on a GPU, and the same arithmetic on the host.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define HASHWEAVE_INLINE __host__ __device__ __forceinline__
#else
#define HASHWEAVE_INLINE inline
#endif

#ifdef __CUDA_ARCH__
#define HASHWEAVE_UNROLL _Pragma("unroll")
#define HASHWEAVE_NO_UNROLL _Pragma("unroll 1")
#else
#define HASHWEAVE_UNROLL
#define HASHWEAVE_NO_UNROLL
#endif

namespace hashweave::device {

using Word = std::uint32_t;

HASHWEAVE_INLINE Word low_word(std::uint64_t pair) { return static_cast<Word>(pair); }
HASHWEAVE_INLINE Word high_word(std::uint64_t pair) { return static_cast<Word>(pair >> 32); }

HASHWEAVE_INLINE std::uint64_t join_words(Word low, Word high) {
#ifdef __CUDA_ARCH__
  std::uint64_t pair = 0;
  asm("mov.b64 %0, {%1, %2};" : "=l"(pair) : "r"(low), "r"(high));
  return pair;
#else
  return std::uint64_t{high} << 32 | low;
#endif
}

/// One chain of word operations, each taking the carry of the one before; the first takes none.
/// A GPU thread has one carry flag, so chains must not interleave, and loops over a chain must be unrolled.
/// A chain either adds or subtracts throughout.
class CarryChain {
 public:
  /// a + b + carry.
  HASHWEAVE_INLINE Word add(Word a, Word b) {
#ifdef __CUDA_ARCH__
    if (start()) {
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
#else
    return keep_carry(std::uint64_t{a} + b + carry_);
#endif
  }

  /// a - b - borrow.
  HASHWEAVE_INLINE Word subtract(Word a, Word b) {
#ifdef __CUDA_ARCH__
    if (start()) {
      asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
#else
    return keep_carry(std::uint64_t{a} - b - carry_);
#endif
  }

  /// sum + a * b + carry. The halves stand side by side so that ptxas fuses them into one IMAD.WIDE.
  HASHWEAVE_INLINE std::uint64_t multiply_add(std::uint64_t sum, Word a, Word b) {
    Word low = low_word(sum);
    Word high = high_word(sum);
#ifdef __CUDA_ARCH__
    // One statement would need an early-clobber operand, which CUDA 12.0 rejects.
    if (start()) {
      asm volatile("mad.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    } else {
      asm volatile("madc.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    }
    asm volatile("madc.hi.cc.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(a), "r"(b));
#else
    low = add(low, low_word(std::uint64_t{a} * b));
    high = add(high, high_word(std::uint64_t{a} * b));
#endif
    return join_words(low, high);
  }

  /// Ends an adding chain: 0 or 1.
  HASHWEAVE_INLINE Word carry() { return add(0, 0); }
  /// Ends a subtracting chain: 0 or 1.
  HASHWEAVE_INLINE Word borrow() { return subtract(0, 0) & 1; }

 private:
#ifdef __CUDA_ARCH__
  // Known at compile time once the chain is unrolled.
  HASHWEAVE_INLINE bool start() {
    const bool first = carry_ == 0;
    carry_ = 1;
    return first;
  }
#else
  Word keep_carry(std::uint64_t wide) {
    carry_ = static_cast<Word>(wide >> 32) & 1;
    return static_cast<Word>(wide);
  }
#endif

  Word carry_ = 0;  // on a GPU: whether the flag holds this chain's carry
};

}  // namespace hashweave::device
