#include "coding/source_blocks.hpp"

#include "base/crypto.hpp"
#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {

SourceBlocks read_blocks(const Source& source, const Layout& layout, std::size_t generation, std::size_t bytes) {
  const unsigned symbol_bits = 8 * layout.symbol_bytes;
  const OwnedMatrices raw =
      OwnedMatrices::on_host({1, divide_up(bytes, layout.block_bytes()), layout.symbols}, symbol_bits);
  const std::span<std::uint8_t> buffer = bytes_of(raw.all_words());
  SourceBlocks result{source.read(layout.offset_of(generation), buffer.first(bytes)), raw, {}};
  result.blocks.rows = divide_up(result.bytes, layout.block_bytes());
  const std::span<std::uint8_t> padded = buffer.first(result.blocks.rows * layout.block_bytes());
  std::ranges::fill(padded.subspan(result.bytes), 0);

  result.digests.resize(divide_up(result.bytes, layout.generation_bytes()));
  parallel_for(result.digests.size(), layout.generation_bytes() / 2, [&](std::size_t i) {
    const ByteView rest = buffer.first(result.bytes).subspan(layout.offset_of(i));
    result.digests[i] = crypto::sha256(rest.first(std::min(rest.size(), layout.generation_bytes())));
  });
  // Symbols of whole words are already in place.
  if (symbol_bits % kWordBits != 0) {
    result.blocks = OwnedMatrices::on_host(result.blocks, symbol_bits);
    unpack(padded, layout.symbol_bytes, result.blocks.data, result.blocks.words);
  }
  return result;
}

}  // namespace hashweave
