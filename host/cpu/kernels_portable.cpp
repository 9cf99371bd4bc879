#include "compute/portable.hpp"
#include "cpu/make_kernels.hpp"

namespace hashweave::cpu {

constexpr Kernels kPortableKernels = make_kernels<Portable, 1, 4, Portable, 3>("portable");

}  // namespace hashweave::cpu
