#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hashweave {

/// Numbers are stored as 32-bit words, least significant first, on every device.
using Word = std::uint32_t;
inline constexpr unsigned kWordBits = 32;

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using Digest = std::array<std::uint8_t, 32>;

}  // namespace hashweave
