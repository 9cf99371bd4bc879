// The lanes that share one number. Lane 0 holds its lowest words.
#pragma once

#include "hashweave/device/carry.hpp"

namespace hashweave::device {

/// A number held by one thread, on a GPU or on the host.
struct SoloTeam {
  static constexpr int kLanes = 1;

  HASHWEAVE_INLINE static int lane() { return 0; }
  HASHWEAVE_INLINE static Word from_lane(Word value, int /*lane*/) { return value; }
  HASHWEAVE_INLINE static Word ballot(bool vote) { return vote ? 1 : 0; }
  HASHWEAVE_INLINE static void sync() {}
};

#ifdef __CUDACC__
/// `Lanes` adjacent threads of a one-dimensional block. The whole warp must make each call together, so a team with
/// no work repeats another's and skips the store.
template <int Lanes>
struct WarpTeam {
  static_assert(Lanes == 2 || Lanes == 4 || Lanes == 8 || Lanes == 16);
  static constexpr int kLanes = Lanes;

  __device__ __forceinline__ static int lane() { return static_cast<int>(threadIdx.x % Lanes); }
  /// `lane` is taken modulo the team's size.
  __device__ __forceinline__ static Word from_lane(Word value, int lane) {
    return __shfl_sync(~0U, value, lane, Lanes);
  }
  /// Bit i is the vote of lane i.
  __device__ __forceinline__ static Word ballot(bool vote) {
    return __ballot_sync(~0U, vote) >> (threadIdx.x % 32 / Lanes * Lanes) & ((1U << Lanes) - 1);
  }
  __device__ __forceinline__ static void sync() { __syncwarp(); }
};
#endif

}  // namespace hashweave::device
