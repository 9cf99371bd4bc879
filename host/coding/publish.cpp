#include <chrono>

#include "coding/manifest_state.hpp"
#include "coding/source_blocks.hpp"

namespace hashweave {
namespace {

// Devices differ a thousandfold in speed, so steps double until one is long enough to report progress after.
constexpr std::size_t kFirstStepBlocks = 8;
constexpr std::chrono::milliseconds kLongEnoughStep{200};

}  // namespace

Manifest publish(const Source& source, const PublishOptions& options) {
  const Group& group = options.group;
  ManifestRecord record;
  record.scheme = options.scheme;
  record.group = group.name();
  if (record.group == kCustomGroup) {
    record.modulus = group.modulus();
    record.order = group.order();
  }
  Layout& layout = record.layout;
  layout = {source.size().value_or(0), options.blocks, options.symbols, symbol_bytes_in(group)};
  layout.check_limits();
  const std::unique_ptr<Publisher> publisher = find_scheme(record.scheme).publisher(group, layout, options.device);

  layout.size = 0;
  std::size_t step = kFirstStepBlocks;
  for (bool more = true; more;) {
    const std::size_t wanted = divide_up(step, layout.blocks) * layout.generation_bytes();
    const SourceBlocks read = read_blocks(source, layout, record.digests.size(), wanted);
    more = read.bytes == wanted;
    record.digests.insert(record.digests.end(), read.digests.begin(), read.digests.end());
    for (std::size_t done = 0; done < read.blocks.rows;) {
      const auto start = std::chrono::steady_clock::now();
      const std::size_t rows = std::min(step, read.blocks.rows - done);
      publisher->add_blocks(read.blocks.row_range(done, rows), record);
      done += rows;
      const bool quick = std::chrono::steady_clock::now() - start < kLongEnoughStep;
      if (quick && 2 * step * layout.block_bytes() <= kWorkingBytes) step *= 2;
      if (options.progress) options.progress(layout.size + std::min(read.bytes, done * layout.block_bytes()));
    }
    layout.size += read.bytes;
    layout.check_limits();
  }
  record.id = compute_id(record);
  return Manifest(std::make_shared<Manifest::State>(std::move(record), group));
}

}  // namespace hashweave
