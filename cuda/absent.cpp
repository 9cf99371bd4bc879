#include "cuda/backend.hpp"
#include "hashweave/error.hpp"

namespace hashweave::cuda {
namespace {

constexpr const char* kReason = "this build has no CUDA code: it was made without nvcc";

}  // namespace

Census census() { return {{}, {kReason}}; }

int card_count() { return 0; }

std::optional<std::string> open(int /*ordinal*/) { return kReason; }

Backend& backend(int /*ordinal*/) { throw DeviceUnavailableError(kReason); }

double seconds_on_card(int /*ordinal*/, const std::function<void()>& /*work*/) {
  throw DeviceUnavailableError(kReason);
}

std::vector<CardRate> measure_card(int /*ordinal*/) { throw DeviceUnavailableError(kReason); }

}  // namespace hashweave::cuda
