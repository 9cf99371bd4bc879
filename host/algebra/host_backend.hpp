#pragma once

#include "algebra/backend.hpp"

namespace hashweave {

/// The memory operations of a backend that computes in host memory.
class HostBackend : public Backend {
 public:
  OwnedMatrices allocate(Extent extent, unsigned bits) override { return OwnedMatrices::on_host(extent, bits); }

  void copy(const Matrices& from, const Matrices& to) override {
    std::copy_n(from.data, from.elements() * from.words, to.data);
  }

  void gather(const Matrices& from, std::span<const std::uint64_t> positions, const Matrices& to) override {
    Word* target = to.data;
    for (const std::uint64_t position : positions) {
      target = std::copy_n(from.data + position * from.words, from.words, target);
    }
  }

  void random_words(std::span<const std::uint64_t> seeds, const Matrices& out) override;

  std::size_t default_table_bytes() override { return std::size_t{128} << 20; }
};

}  // namespace hashweave
