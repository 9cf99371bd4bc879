#pragma once

#include <filesystem>
#include <optional>

namespace hashweave {

/// The processors' worth of time that this process's control groups allow it, rounded up, if any of them sets a limit.
/// `root` holds the folders proc and sys.
std::optional<int> processor_quota(const std::filesystem::path& root = "/");

/// The processors that this process may run on, or its quota if that is less.
int usable_processors();

}  // namespace hashweave
