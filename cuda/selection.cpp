// Only the driver's own calls can leave a thread with no context. Going back to device 0 through the runtime would
// make one there.
#include <cuda.h>

#include "cuda/runtime.hpp"

namespace hashweave::cuda {
namespace {

struct Driver {
  decltype(&cuCtxGetCurrent) get_current;
  decltype(&cuCtxSetCurrent) set_current;
  decltype(&cuDevicePrimaryCtxGetState) primary_state;
};

// Looked up, so that the library loads on a machine that has no driver.
template <class Function>
Function* entry_point(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned kOldestDriver = 12000;
  check(cudaGetDriverEntryPointByVersion(name, &address, kOldestDriver, cudaEnableDefault), "finding the driver");
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), "finding the driver");
#endif
  if (address == nullptr) check(cudaErrorInsufficientDriver, "finding the driver");
  return reinterpret_cast<Function*>(address);
}

const Driver& driver() {
  const ForkFence fence;
  static const Driver found{entry_point<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent"),
                            entry_point<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent"),
                            entry_point<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState")};
  return found;
}

bool has_primary_context(int ordinal) {
  unsigned flags = 0;
  int active = 0;
  return driver().primary_state(ordinal, &flags, &active) == CUDA_SUCCESS && active != 0;
}

}  // namespace

Selection::Selection(Card& card) : card_(card) {
  check(cudaGetDevice(&previous_device_), "finding the current card");
  driver().get_current(&previous_context_);
  check(cudaSetDevice(card.ordinal()), "selecting the card");
}

Selection::~Selection() {
  if (previous_device_ != card_.ordinal() && has_primary_context(previous_device_))
    card_.defer(cudaSetDevice(previous_device_));
  if (previous_device_ != card_.ordinal() || previous_context_ != nullptr) driver().set_current(previous_context_);
}

}  // namespace hashweave::cuda
