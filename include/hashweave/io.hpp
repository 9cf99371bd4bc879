#pragma once

#include <filesystem>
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

  /// For messages.
  [[nodiscard]] const std::string& name() const;
  /// Unknown for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  enum class Wait : std::uint8_t { kForAll, kForSome };
  /// Fills `target` and returns the count. It is short only at the end or, with kForSome, once a pipe falls idle.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::uint8_t> target, Wait wait = Wait::kForAll) const;

 private:
  struct State;
  explicit Source(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// A file that appears whole, at commit(), or not at all. Copies share one file.
/// A pipe, a terminal or a descriptor cannot be replaced, so it gets the bytes in order as they become ready.
class Output {
 public:
  static Output file(const std::filesystem::path& path);
  static Output descriptor(int descriptor, std::string name);

  /// Pieces may come in any order but must not overlap.
  void write(std::uint64_t offset, ByteView bytes) const;
  /// Writes just past the furthest byte so far.
  void append(ByteView bytes) const;
  void commit() const;
  /// Drops an uncommitted file now, rather than when the last copy is destroyed.
  void discard() const;

 private:
  struct State;
  explicit Output(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace hashweave
