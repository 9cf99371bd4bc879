#include "coding/source_blocks.hpp"

#include "base/crypto.hpp"
#include "base/packing.hpp"

namespace hashweave {

std::optional<Digest> read_blocks(const Source& source, std::uint64_t offset, std::size_t bytes, const Layout& layout,
                                  const Matrices& blocks) {
  constexpr std::size_t kPieceBytes = std::size_t{120} << 10;
  const std::size_t symbols = blocks.rows * blocks.columns;
  const std::size_t piece_symbols = std::clamp<std::size_t>(kPieceBytes / layout.symbol_bytes, 1, symbols);
  const OwnedBytes buffer = OwnedBytes::allocate(piece_symbols * layout.symbol_bytes);
  std::size_t done = 0;  // in symbols
  bool whole = true;
  const Digest digest = crypto::sha256_of_pieces([&] -> ByteView {
    if (!whole || done * layout.symbol_bytes >= bytes) return {};
    const std::span piece = buffer.first(std::min(buffer.size(), bytes - done * layout.symbol_bytes));
    whole = source.read(offset + done * layout.symbol_bytes, piece) == piece.size();
    const std::span padded = buffer.first(round_up(piece.size(), layout.symbol_bytes));
    std::ranges::fill(padded.subspan(piece.size()), 0);
    unpack(padded, layout.symbol_bytes, blocks.at(0, 0, done), blocks.words);
    done += padded.size() / layout.symbol_bytes;
    return piece;
  });
  std::ranges::fill(blocks.all_words().subspan(done * blocks.words), 0);
  return whole ? std::optional(digest) : std::nullopt;
}

Source read_into_memory(const Source& source, std::uint64_t offset, std::size_t bytes) {
  const OwnedBytes copy = OwnedBytes::allocate(bytes);
  return Source::memory(copy.first(source.read(offset, copy)), copy.storage);
}

}  // namespace hashweave
