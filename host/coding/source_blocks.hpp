// From a file's bytes to its blocks of symbols.
#pragma once

#include "format/layout.hpp"
#include "hashweave/io.hpp"

namespace hashweave {

/// Reads `bytes` from the offset into the rows of one matrix, pads the last row with zeros, and returns the digest. It
/// gives nothing if the source ends too soon. Each piece is hashed and unpacked while it is in the cache.
std::optional<Digest> read_blocks(const Source& source, std::uint64_t offset, std::size_t bytes, const Layout& layout,
                                  const Matrices& blocks);

/// Copies up to so many bytes from the offset on. Threads can then read them in any order, even if they came from a
/// pipe.
Source read_into_memory(const Source& source, std::uint64_t offset, std::size_t bytes);

}  // namespace hashweave
