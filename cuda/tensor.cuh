// The tensor-core and byte-shuffling instructions. In a fragment, lane 4g + t holds row or column g.
#pragma once

#include "hashweave/types.hpp"

namespace hashweave::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// sums += a x b, for 16 x 32 by 32 x 8 unsigned bytes. Sums 0 and 1 are row g, columns 2t and 2t + 1; 2 and 3, row g
/// + 8.
__device__ inline void mma(Word (&sums)[4], const uint4& a, Word b0, Word b1) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}

/// The same for 16 x 16 by 16 x 8.
__device__ inline void mma(Word (&sums)[4], Word a0, Word a1, Word b) {
  asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a0), "r"(a1), "r"(b));
}

/// Four matrices of 8 rows of 16 bytes. Lane l gives the address of row l % 8 of matrix l / 8.
__device__ inline uint4 load_matrices(unsigned address) {
  uint4 loaded;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
               : "r"(address)
               : "memory");
  return loaded;
}

/// The same, with each matrix transposed as 8 x 8 pairs of bytes.
__device__ inline uint4 load_transposed_matrices(unsigned address) {
  uint4 loaded;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(loaded.x), "=r"(loaded.y), "=r"(loaded.z), "=r"(loaded.w)
               : "r"(address)
               : "memory");
  return loaded;
}

/// Starts copying one word to shared memory.
__device__ inline void copy_word_async(unsigned address, const Word* source) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(source) : "memory");
}

__device__ inline void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

/// Byte `Pair * 2` of the four words, and byte `Pair * 2 + 1`.
template <int Pair>
__device__ uint2 byte_planes(const Word (&words)[4]) {
  constexpr unsigned kInterleave = Pair == 0 ? 0x5140 : 0x7362;
  const Word first = __byte_perm(words[0], words[1], kInterleave);
  const Word second = __byte_perm(words[2], words[3], kInterleave);
  return {__byte_perm(first, second, 0x5410), __byte_perm(first, second, 0x7632)};
}

}  // namespace hashweave::cuda
