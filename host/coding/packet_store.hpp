#pragma once

#include "coding/spilling.hpp"
#include "format/gathering.hpp"

namespace hashweave {

/// A list of packets for each generation. The start of a list may be in a file, and the rest is in memory, where the
/// payloads form one matrix.
class PacketStore {
 public:
  /// The codec must outlive it.
  PacketStore(const PacketCodec& codec, const std::filesystem::path& directory);

  /// Uses this file, and takes up the packets that it holds. Nothing about them is known.
  void adopt(const std::filesystem::path& path);

  [[nodiscard]] std::vector<std::size_t> generations() const;
  [[nodiscard]] std::size_t count(std::size_t generation) const;
  /// The memory that load() takes for the whole list.
  [[nodiscard]] std::size_t bytes_to_load(std::size_t generation) const;

  /// The pointers last until the list is changed or spilled. The bytes that the packets refer to last as long as this
  /// does, but for payloads that an edit replaces.
  struct Loaded {
    std::vector<Packet*> packets;
    std::vector<std::shared_ptr<void>> memory;
  };
  /// Gives packets `first` to `end - 1`. One from the file that makes no sense is kMalformed, and has no parts.
  [[nodiscard]] Loaded load(std::size_t generation, std::size_t first, std::size_t end);

  /// Puts copies of the packets after the first `kept` of a list. Their ranges have been checked. They may be copies of
  /// packets of that list from `kept` on, in the same order.
  struct Edit {
    std::size_t generation, kept;
    PacketList packets;
  };
  /// It touches only memory, and if it fails the lists are as they were.
  void edit(std::span<const Edit> edits);
  void erase(std::size_t generation);

  /// Writes out the lists that have rested longest, until the others fit. If it fails, nothing is lost.
  void spill(std::size_t memory_bytes);
  /// Drops all that is in memory, and lets go of the file.
  void close();

 private:
  struct Stored {
    Packet packet;
    std::shared_ptr<std::uint8_t> head;  // holds its coefficients and its signature
  };
  struct List {
    std::size_t in_file = 0;
    std::vector<Stored> rest;
    OwnedMatrices payloads;  // a row for each of the rest, and spare ones
  };
  /// The memory for an edit.
  struct Room {
    List* list;
    OwnedMatrices payloads;
    OwnedBytes heads;
  };

  [[nodiscard]] std::size_t vector_bytes(const Packet& packet) const;
  Room make_room(const Edit& edit);
  void apply(const Edit& edit, const Room& room) const noexcept;
  void write_out(std::size_t generation);

  const PacketCodec& codec_;
  const RowLayout& layout_ = codec_.row_layout();
  SlotFile file_;
  MemoryLedger ledger_;
  std::map<std::size_t, List> lists_;
};

}  // namespace hashweave
