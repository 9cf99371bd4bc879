#include "base/paths.hpp"

#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include <vector>

namespace hashweave {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;  // as in Linux
constexpr const char* kAccessList = "system.posix_acl_access";

// Returns whether `file` now has the model's list, or like the model has none.
bool copy_access_list(const fs::path& model, int file) {
  std::vector<char> list(XATTR_SIZE_MAX);
  const ssize_t size = getxattr(model.c_str(), kAccessList, list.data(), list.size());
  if (size > 0) return fsetxattr(file, kAccessList, list.data(), size, 0) == 0;
  fremovexattr(file, kAccessList);  // a new file gets its folder's default list
  return true;
}

}  // namespace

Destination follow_links(const fs::path& path) {
  fs::path name = fs::absolute(path);
  for (int links = 0; links < kMaxLinks; ++links) {
    // Tidying "missing/.." away would name a file that nobody has checked.
    struct statfs system{};
    checked_call(path, [&] { return statfs(name.parent_path().c_str(), &system); });
    const fs::path folder = fs::canonical(name.parent_path());
    name = folder / name.filename();
    if (!fs::is_symlink(name)) return {name};
    // The text of a link in /proc/PID/fd only describes its file.
    if (system.f_type == PROC_SUPER_MAGIC && folder.filename() == "fd") {
      const bool own = folder == fs::canonical("/proc/self/fd") || folder == fs::canonical("/proc/thread-self/fd");
      return {name, true, own ? std::optional(std::stoi(name.filename())) : std::nullopt};
    }
    name = folder / fs::read_symlink(name);
  }
  throw fs::filesystem_error("cannot use the file", path,
                             std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

void copy_permissions(const fs::path& model, const Descriptor& file, bool finished) {
  struct stat wanted{};
  if (stat(model.c_str(), &wanted) != 0 || !S_ISREG(wanted.st_mode)) return;
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  const bool has_group = (finished && fchown(file.number(), wanted.st_uid, wanted.st_gid) == 0) ||
                         fchown(file.number(), kSameOwner, wanted.st_gid) == 0;
  mode_t mode = (wanted.st_mode & ACCESSPERMS) | (finished ? 0 : S_IRUSR | S_IWUSR);
  // Rights meant for one group, or for those on a list, must not pass to others.
  if (!has_group || !copy_access_list(model, file.number())) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  fchmod(file.number(), mode);  // it fails only where files have no modes of their own, as on FAT
}

void sync_name(const fs::path& path, const Descriptor& file) {
  Descriptor folder;
  folder.reset(open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  checked_call(path, [&] {
    if (!folder.is_open()) return syncfs(file.number());             // a folder may allow writing but not reading
    return fsync(folder.number()) == 0 || errno == EINVAL ? 0 : -1;  // some file systems cannot sync a folder
  });
}

}  // namespace hashweave
