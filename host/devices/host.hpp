#pragma once

#include "compute/backend.hpp"
#include "hashweave/device.hpp"

namespace hashweave {

/// The backend for work that stays on the host: the device's own, or the CPU's if the device is a GPU.
inline Backend& host_backend(Device device) { return (device.backend().is_gpu() ? Device("cpu") : device).backend(); }

}  // namespace hashweave
