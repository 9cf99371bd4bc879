#pragma once

#include <string>
#include <vector>

namespace hashweave {

class Backend;

/// Where arrays live and operations run: "cuda:N", "cpu" or "reference".
class Device {
 public:
  /// The device named by HASHWEAVE_DEVICE, or else the first GPU that works, or else the CPU. That GPU is not opened
  /// until the device is used.
  Device();
  /// "cuda" means the first usable GPU, and "cuda:all" shares each batch among all of them. Throws
  /// DeviceUnavailableError, with the reason.
  Device(const std::string& name);  // NOLINT(google-explicit-constructor): a name stands for its device
  Device(const char* name) : Device(std::string(name)) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] std::string name() const;
  /// The hardware, and the code path chosen for it.
  [[nodiscard]] std::string description() const;
  [[nodiscard]] Backend& backend() const;

  bool operator==(const Device& other) const { return &backend() == &other.backend(); }

 private:
  Backend* backend_;  // null for the best one
};

/// The names of the usable devices, best first. Of several GPUs, one may be listed until an attempt to use it fails.
std::vector<std::string> devices();

/// Why a GPU, or CUDA altogether, is missing from devices(). It is empty if none is.
std::string cuda_unavailable_reason();

/// The threads used by the "cpu" device, and for parsing and digests. By default, one for each usable core, or fewer
/// if a container's CPU quota allows less.
void set_num_threads(int count);
int num_threads();

/// Long operations call `check` often, on the thread that called them, and stop with whatever it throws. They may hold
/// locks then, so it must not use this library.
void set_interrupt_check(void (*check)());

}  // namespace hashweave
