#pragma once

#include "compute/backend.hpp"

namespace hashweave {

/// The memory operations of a backend that keeps its numbers in host memory.
class HostBackend : public Backend {
 public:
  OwnedMatrices allocate(Extent extent, unsigned bits) override { return OwnedMatrices::on_host(extent, bits); }

  void copy(const Matrices& from, const Matrices& to) override {
    copy(StridedCopy({from.elements()}, from.words, from.data, {from.words}, to.data, {from.words}));
  }

  void copy_bytes(ByteView from, std::uint8_t* to) override { std::ranges::copy(from, to); }
  void copy(const StridedCopy& copy) override { copy.run_on_host(); }
  void move(Direction direction, Word* first, std::span<const std::int64_t> offsets, const Matrices& dense) override;
  Survey survey(const Matrices& numbers, const Natural& bound) override;

  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] bool keeps_on_host() const override { return true; }
  bool can_address(const Word* address) override { return address != nullptr; }
  void wait_for(std::optional<Stream> /*stream*/) override {}

  void random_words(std::span<const std::uint64_t> seeds, const Matrices& out) override;

  std::size_t default_table_bytes() override { return std::size_t{128} << 20; }
};

}  // namespace hashweave
