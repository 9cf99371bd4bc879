#include "hashweave/device.hpp"

#include <cstdlib>
#include <ranges>

#include "base/fork.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "devices/fleet.hpp"
#include "hashweave/error.hpp"
#include "reference/backend.hpp"

namespace hashweave {
namespace {

constexpr const char* kAllGpus = "cuda:all";

std::string cuda_name(int ordinal) { return "cuda:" + std::to_string(ordinal); }

std::string joined(const std::vector<std::string>& parts, const char* separator) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : separator) + part;
  return text;
}

// Those that open, up to `wanted` of them. If none is usable, all get another try: a busy one may be free by now.
std::vector<Backend*> open_gpus(std::size_t wanted) {
  std::vector<int> ordinals = cuda::census().usable;
  if (ordinals.empty()) std::ranges::copy(std::views::iota(0, cuda::card_count()), std::back_inserter(ordinals));
  std::vector<Backend*> opened;
  for (const int ordinal : ordinals) {
    if (opened.size() < wanted && !cuda::open(ordinal)) opened.push_back(&cuda::backend(ordinal));
  }
  return opened;
}

Backend* find_gpu(const std::string& name) {
  if (name == "cuda" || name == kAllGpus) {
    std::vector<Backend*> opened = open_gpus(name == kAllGpus ? SIZE_MAX : 1);
    if (opened.empty() || name != kAllGpus) return opened.empty() ? nullptr : opened.front();
    const ForkFence fence;
    static Backend* const fleet = make_fleet(kAllGpus, std::move(opened)).release();  // kept, as its members are
    return fleet;
  }
  for (int ordinal = 0; ordinal < cuda::card_count(); ++ordinal) {
    if (name != cuda_name(ordinal)) continue;
    const std::optional<std::string> trouble = cuda::open(ordinal);
    if (trouble) throw DeviceUnavailableError("device '" + name + "' is not available: " + *trouble);
    return &cuda::backend(ordinal);
  }
  return nullptr;
}

Backend& find_backend(const std::string& name) {
  if (name == "cpu") return cpu::backend();
  if (name == "reference") return reference::backend();
  if (name != "cuda" && !name.starts_with("cuda:")) {
    throw DeviceUnavailableError("unknown device '" + name + "': choose cuda, cuda:N, cuda:all, cpu or reference");
  }
  if (Backend* const gpu = find_gpu(name)) return *gpu;
  std::vector<std::string> names;
  for (const int ordinal : cuda::census().usable) names.push_back(cuda_name(ordinal));
  throw DeviceUnavailableError(
      "device '" + name + "' is not available: " +
      (names.empty() ? cuda_unavailable_reason() : "the GPUs here are " + joined(names, ", ")));
}

Backend* chosen_by_environment() {
  const char* const chosen = std::getenv("HASHWEAVE_DEVICE");
  if (chosen == nullptr || *chosen == '\0') return nullptr;
  try {
    return &find_backend(chosen);
  } catch (const DeviceUnavailableError& error) {
    throw DeviceUnavailableError(std::string("HASHWEAVE_DEVICE: ") + error.what());
  }
}

// Settled once, so that arrays made at different times are on one device.
Backend& best_backend() {
  const ForkFence fence;
  static Backend* const gpu = find_gpu("cuda");
  return gpu != nullptr ? *gpu : cpu::backend();
}

}  // namespace

Device::Device() : backend_(chosen_by_environment()) {}

Device::Device(const std::string& name) : backend_(&find_backend(name)) {}

Backend& Device::backend() const { return backend_ != nullptr ? *backend_ : best_backend(); }

std::string Device::name() const { return backend().name(); }

std::string Device::description() const { return backend().description(); }

std::vector<std::string> devices() {
  std::vector<std::string> names;
  for (const int ordinal : cuda::census().usable) names.push_back(cuda_name(ordinal));
  names.insert(names.end(), {"cpu", "reference"});
  return names;
}

std::string cuda_unavailable_reason() { return joined(cuda::census().troubles, "; "); }

}  // namespace hashweave
