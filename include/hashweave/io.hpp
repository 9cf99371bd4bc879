#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "hashweave/types.hpp"

namespace hashweave {

/// Bytes to read: a file, an open descriptor, or memory. Copies share one reader.
class Source {
 public:
  static Source file(const std::filesystem::path& path);
  /// Reads a duplicate of `descriptor`, from where it stands. A pipe can only be read forwards.
  static Source descriptor(int descriptor, std::string name);
  /// The memory must stay valid while the source is in use; `owner` is held that long.
  static Source memory(ByteView bytes, std::shared_ptr<const void> owner = {});
  /// Bytes that `read` fetches, as in a GPU's memory. Threads call it at once, always for a range within the size.
  static Source function(std::string name, std::uint64_t size,
                         std::function<void(std::uint64_t offset, std::span<std::uint8_t> target)> read);

  /// For messages.
  [[nodiscard]] const std::string& name() const;
  /// Unknown for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  /// The same, but a pipe is read ahead by up to `limit` bytes, and its size is known if it ends before that.
  [[nodiscard]] std::optional<std::uint64_t> size_by_reading_ahead(std::size_t limit) const;
  /// Whether a file has been written to since it was opened.
  [[nodiscard]] bool has_changed() const;

  enum class Wait : std::uint8_t { kForAll, kForSome };
  /// Fills `target` and returns the count. It is short only at the end or, with kForSome, when a pipe is empty and its
  /// first bytes came 2 ms ago.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait = Wait::kForAll) const;

 private:
  struct State;
  explicit Source(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// A file that appears whole, at commit(), or not at all. Copies share one file, which a forked child cannot write to.
/// A file that is replaced keeps its permissions. A secret key or an ibas record is never replaced: that is an
/// InputError.
///
/// A pipe, a terminal or a descriptor, also one named as /dev/fd/N, cannot be replaced. It gets the bytes in order as
/// they become ready, and those that come early wait in a temporary file.
class Output {
 public:
  static Output file(const std::filesystem::path& path);
  /// The same, but what is written stays in a hidden file until it is committed, also when the process dies. An output
  /// with the same path and id takes it up, and a Decoder then resumes. Only one may be open at a time.
  static Output resumable_file(const std::filesystem::path& path, const Digest& id);
  static Output descriptor(int descriptor, std::string name);
  /// Writes straight into the caller's memory, which must stay valid while the output is in use; `owner` is held that
  /// long. Writing past its end throws InputError.
  static Output memory(std::span<std::uint8_t> bytes, std::shared_ptr<const void> owner = {});
  /// Does the same for bytes that `write` stores and `stored` reads back. Threads call it at once.
  static Output function(Source stored, std::function<void(std::uint64_t offset, ByteView bytes)> write);

  /// Throws InputError if the output is memory, and shorter than that.
  void require_room(std::uint64_t bytes) const;

  /// Pieces may come in any order but must not overlap.
  void write(std::uint64_t offset, ByteView bytes) const;
  /// Writes just past the furthest byte so far.
  void append(ByteView bytes) const;
  /// Anything past `size` is cut off; by default, anything that this output did not write.
  void commit(std::optional<std::uint64_t> size = {}) const;
  /// Lets go of an uncommitted file now, rather than when the last copy is destroyed. Only a resumable one stays.
  void discard() const;
  void discard_for_good() const;

  /// Reads what a file holds so far, and goes on doing so after the commit. A stream has none.
  [[nodiscard]] std::optional<Source> written() const;
  /// Of a file; empty for a stream.
  [[nodiscard]] std::filesystem::path directory() const;
  /// The hidden file that commit() will rename, for other processes to fill. A stream has none.
  [[nodiscard]] std::filesystem::path draft() const;
  /// Where the writer of a resumable file may keep its own state; empty for the others.
  [[nodiscard]] std::filesystem::path journal() const;

 private:
  struct State;
  static Output open_file(const std::filesystem::path& path, const std::optional<Digest>& id);
  explicit Output(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace hashweave
