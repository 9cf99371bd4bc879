#include "base/processors.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace hashweave {
namespace {

namespace fs = std::filesystem;

// Both versions give microseconds to run and the period that they are of. With no limit, the first is "max" or -1.
std::optional<int> quota_of(const fs::path& group, bool version_two) {
  double allowed = 0;
  double period = 0;
  if (version_two) {
    std::ifstream(group / "cpu.max") >> allowed >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> allowed;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (allowed <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<double>(std::ceil(allowed / period), CPU_SETSIZE));
}

}  // namespace

std::optional<int> processor_quota(const fs::path& root) {
  std::optional<int> least;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is "number:controllers:path". Version 2 lists no controllers.
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    const bool version_two = controllers.empty();
    if (!version_two && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (version_two ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // Every ancestor's limit holds too. A container may see its own group as the mount itself.
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(mount / group, version_two)) least = std::min(*quota, least.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return least;
}

int usable_processors() {
  cpu_set_t usable;
  const int count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  return std::min(count, processor_quota().value_or(count));
}

}  // namespace hashweave
