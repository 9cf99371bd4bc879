#include "base/scratch_file.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "hashweave/error.hpp"

namespace hashweave {

void ScratchFile::open_unnamed(const std::filesystem::path& directory) {
  const std::filesystem::path folder = directory.empty() ? std::filesystem::temp_directory_path() : directory;
  name_ = "a temporary file in " + folder.string();
  origin_ = {};
  std::string path = folder / ".hashweave-XXXXXX";
  file_.reset(checked_call(name_, [&] { return mkostemp(path.data(), O_CLOEXEC); }));
  unlink(path.c_str());
}

// The name can be foreseen, so in a shared folder someone else may have put a link or a file of their own there.
void ScratchFile::open_named(const std::filesystem::path& path, mode_t mode, bool exclusive, std::string name) {
  name_ = std::move(name);
  origin_ = {};
  file_.reset(checked_call(name_, [&] { return open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode); }));
  const auto refuse = [&](const char* why) {
    close();
    throw InputError(path.string() + why);
  };
  if (exclusive && flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse(" is in use: another decoder is writing the same file");
  struct stat status{};
  checked_call(name_, [&] { return fstat(file_.number(), &status); });
  // Some file systems show one owner for every file, and then it is the folder's too.
  struct stat folder{};
  checked_call(name_, [&] { return stat(path.parent_path().c_str(), &folder); });
  if (!S_ISREG(status.st_mode) || status.st_nlink != 1 ||
      (status.st_uid != geteuid() && status.st_uid != folder.st_uid))
    refuse(" is not a plain file of yours: remove it");
}

// A lock would otherwise last as long as any forked child has the descriptor.
void ScratchFile::close() {
  if (is_open() && origin_.is_this_process()) flock(file_.number(), LOCK_UN);
  file_.reset();
}

std::uint64_t ScratchFile::size() const {
  struct stat status{};
  checked_call(name_, [&] { return fstat(file_.number(), &status); });
  return status.st_size;
}

void ScratchFile::write(std::uint64_t offset, ByteView bytes) const {
  origin_.require_this_process(name_);
  for (std::size_t done = 0; done < bytes.size();) {
    done += checked_call(name_, [&] {
      return pwrite(file_.number(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    });
  }
}

void ScratchFile::read(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
  origin_.require_this_process(name_);
  for (ssize_t count = 1; count > 0 && !bytes.empty(); bytes = bytes.subspan(count), offset += count) {
    count = checked_call(name_,
                         [&] { return pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
  }
  std::ranges::fill(bytes, 0);
}

void ScratchFile::forget(std::uint64_t offset, std::uint64_t bytes) const noexcept {
  if (!origin_.is_this_process()) return;
  fallocate(file_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(bytes));
}

}  // namespace hashweave
