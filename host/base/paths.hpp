// What replacing a file safely needs from the file system.
#pragma once

#include <filesystem>
#include <optional>

#include "base/descriptor.hpp"

namespace hashweave {

/// Where opening a path for writing would lead.
struct Destination {
  /// With every link followed, so that a rename replaces the file and not a link to it.
  std::filesystem::path path;
  /// Whether `path` stands for an open file, as /dev/fd/3 does. Such a file may have no name at all.
  bool is_open_file = false;
  /// Set if this process is the one that has it open.
  std::optional<int> own_descriptor{};
};

/// The path's folder must exist.
Destination follow_links(const std::filesystem::path& path);

/// Gives `file` the group, the mode and the access list of the regular file at `model`, if there is one. Until it is
/// `finished`, it stays this user's to read and write; then it gets the model's owner too, where that is allowed.
void copy_permissions(const std::filesystem::path& model, const Descriptor& file, bool finished);

/// Makes the name of `file`, which is `path`, outlast a power cut.
void sync_name(const std::filesystem::path& path, const Descriptor& file);

}  // namespace hashweave
