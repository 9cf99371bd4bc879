#pragma once

#include <span>
#include <string_view>

namespace hashweave {

struct NamedGroup {
  std::string_view name;
  /// One hexadecimal number a line: the order, the modulus, then the first generators.
  std::string_view numbers;
};

/// The build embeds the files in groups/.
std::span<const NamedGroup> named_groups();

}  // namespace hashweave
