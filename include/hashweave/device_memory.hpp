// A caller's own memory on a device, as the input or the output of coding.
#pragma once

#include "hashweave/device.hpp"
#include "hashweave/io.hpp"

namespace hashweave {

/// Both first wait for the work that is queued on the device. The memory must stay valid while they are in use, and
/// `owner` is held that long. Throws InputError if the address is not in that device's memory.
Source device_source(Device device, ByteView bytes, std::shared_ptr<const void> owner = {});
Output device_output(Device device, std::span<std::uint8_t> bytes, std::shared_ptr<const void> owner = {});

}  // namespace hashweave
