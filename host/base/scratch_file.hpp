#pragma once

#include <span>

#include "base/descriptor.hpp"
#include "base/fork.hpp"
#include "hashweave/types.hpp"

namespace hashweave {

/// A file for work in progress, read and written at any offset. Only the process that opened it may do either, since
/// the parent goes on changing a file that a forked child has inherited.
class ScratchFile {
 public:
  ScratchFile() = default;
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { close(); }

  /// A file with no name, which is gone when the process is. An empty directory means the system's temporary one.
  void open_unnamed(const std::filesystem::path& directory);
  /// Creates the file or takes over what an earlier process left. An `exclusive` one is locked, which on SMB also keeps
  /// other processes from writing to it. Failures to write are put down to `name`.
  void open_named(const std::filesystem::path& path, mode_t mode, bool exclusive, std::string name);
  void close();

  [[nodiscard]] bool is_open() const { return file_.is_open(); }
  [[nodiscard]] const Descriptor& descriptor() const { return file_; }
  [[nodiscard]] std::uint64_t size() const;

  void write(std::uint64_t offset, ByteView bytes) const;
  /// What lies past the end reads as zeros.
  void read(std::uint64_t offset, std::span<std::uint8_t> bytes) const;
  /// Gives the space back, where the file system can.
  void forget(std::uint64_t offset, std::uint64_t bytes) const noexcept;

 private:
  std::string name_;
  Descriptor file_;
  Origin origin_;
};

}  // namespace hashweave
