// The bytes pass through the host, which hashes every generation and keeps every packet that it accepts.
#include "hashweave/device_memory.hpp"

#include "compute/backend.hpp"
#include "hashweave/error.hpp"

namespace hashweave {

Source device_source(Device device, ByteView bytes, std::shared_ptr<const void> owner) {
  Backend& backend = device.backend();
  if (!bytes.empty() && !backend.can_address(reinterpret_cast<const Word*>(bytes.data())))
    throw InputError("the buffer is not in the memory of " + device.name());
  backend.wait_for(std::nullopt);
  return Source::function(
      "the buffer on " + device.name(), bytes.size(),
      [&backend, bytes, owner = std::move(owner)](std::uint64_t offset, std::span<std::uint8_t> target) {
        backend.copy_bytes(bytes.subspan(offset, target.size()), target.data());
      });
}

Output device_output(Device device, std::span<std::uint8_t> bytes, std::shared_ptr<const void> owner) {
  const Source stored = device_source(device, bytes, std::move(owner));
  return Output::function(stored, [device, bytes, stored](std::uint64_t offset, ByteView piece) {
    device.backend().copy_bytes(piece, bytes.data() + offset);
  });
}

}  // namespace hashweave
