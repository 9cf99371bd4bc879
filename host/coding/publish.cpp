#include "base/threads.hpp"
#include "coding/batches.hpp"
#include "coding/manifest_state.hpp"
#include "coding/source_blocks.hpp"

namespace hashweave {
namespace {

// Steps double from this many blocks, so that progress shows early on any device.
constexpr std::size_t kFirstStepBlocks = 8;
// The longest step, for each core's worth of the device. It is a fraction of a second on the curve.
constexpr std::size_t kStepBytesPerCore = std::size_t{8} << 20;

// Padding is under one block, so it can add a twentieth only to a file of fewer blocks than this.
constexpr std::size_t kSmallFileBlocks = 20;

// A small file keeps its count of blocks, and they become just long enough to hold it.
void shorten_blocks(const Source& source, Layout& layout) {
  layout.size = source.size_by_reading_ahead(kSmallFileBlocks * layout.block_bytes()).value_or(0);
  const std::uint64_t padding = layout.total_blocks() * layout.block_bytes() - layout.size;
  if (padding * kSmallFileBlocks > layout.size)
    layout.symbols = divide_up(layout.size, layout.total_blocks() * layout.symbol_bytes);
}

Key key_for(const Scheme& scheme, const PublishOptions& options) {
  if (!options.key) return Key::generate(scheme.name, {options.modulus_bits, options.allow_weak});
  const Key& key = *options.key;
  if (key.scheme() != scheme.name)
    throw InputError("the key is for the scheme " + key.scheme() + ", not " + scheme.name);
  return key;
}

// Hashing a byte costs about the square of an element's width.
std::size_t longest_step(const ManifestRecord& record, const Setting& setting, Device device) {
  const std::size_t widths = divide_up((setting.group ? setting.group->modulus() : record.modulus).bits() + 1, 320);
  const std::size_t bytes = device.backend().parallelism() * kStepBytesPerCore / (widths * widths);
  return std::max(std::min(bytes, kWorkingBytes) / record.layout.block_bytes(), kFirstStepBlocks);
}

// Returns the blocks of whole generations, as one matrix, and appends their digests.
OwnedMatrices digest_and_unpack(const Source& bytes, const Layout& layout, std::vector<Digest>& digests) {
  Layout part = layout;
  part.size = bytes.size().value_or(0);
  OwnedMatrices blocks = OwnedMatrices::on_host({1, part.total_blocks(), part.symbols}, 8 * part.symbol_bytes);
  const std::size_t first = digests.size();
  digests.resize(first + part.generations());
  parallel_for(part.generations(), part.generation_bytes(), [&](std::size_t g) {
    const Matrices own = blocks.row_range(g * part.blocks, part.blocks_in(g));
    digests[first + g] = read_blocks(bytes, part.offset_of(g), part.bytes_in(g), part, own).value_or(Digest{});
  });
  return blocks;
}

void add_all_blocks(const Source& source, const PublishOptions& options, std::size_t longest, Publisher& publisher,
                    ManifestRecord& record) {
  Layout layout = record.layout;
  layout.size = 0;
  std::size_t step = options.progress ? kFirstStepBlocks : longest;
  for (bool more = true; more;) {
    std::size_t wanted = divide_up(step, layout.blocks) * layout.generation_bytes();
    if (record.layout.size > 0) wanted = std::min(wanted, round_up(record.layout.size + 1, layout.generation_bytes()));
    const Source bytes = read_into_memory(source, layout.size, wanted);
    const std::size_t count = bytes.size().value_or(0);
    more = count == wanted;
    const OwnedMatrices blocks = digest_and_unpack(bytes, layout, record.digests);
    for (std::size_t done = 0; done < blocks.rows; step = std::min(2 * step, longest)) {
      const std::size_t rows = std::min(step, blocks.rows - done);
      publisher.add_blocks(blocks.row_range(done, rows));
      done += rows;
      if (options.progress) options.progress(layout.size + std::min(count, done * layout.block_bytes()));
    }
    layout.size += count;
    layout.check_limits();
  }
  if (source.has_changed()) throw InputError(source.name() + " has changed while it was being read");
  // A size of zero says nothing: pipes have it, and so do the files in /proc.
  if (record.layout.size != 0 && record.layout.size != layout.size)
    throw InputError(source.name() + " does not hold as many bytes as its size says: if it is no stored file, pipe it");
  record.layout = layout;
}

}  // namespace

Manifest publish(const Source& source, const PublishOptions& options) {
  std::shared_ptr<const Scheme> scheme =
      find_scheme(options.scheme.value_or(options.key ? options.key->scheme() : kDefaultScheme));
  ManifestRecord record;
  record.layout.size = source.size().value_or(0);
  const Setting setting = scheme->choose_setting(options, record);
  if (!options.symbols) shorten_blocks(source, record.layout);
  const Key key = key_for(*scheme, options);
  scheme->parameters->use_key(key.record(), options, record);

  const std::unique_ptr<Publisher> publisher = scheme->publisher({record, setting, key.record(), options.device});
  add_all_blocks(source, options, longest_step(record, setting, options.device), *publisher, record);
  publisher->finish();
  record.id = compute_id(record);
  publisher->sign();
  if (!record.block_signatures.empty()) record.signatures_checksum = crypto::sha256(record.block_signatures);
  if (record.public_key.size() + record.public_values.size() + record.block_signatures.size() >
      max_manifest_bytes(record.layout) / 2)
    throw InputError("the scheme " + scheme->name +
                     " lists over 1 kB for each block and symbol, which no manifest may");
  if (options.key) sign_record(record, key.record().signing_seed());
  return Manifest(std::make_shared<Manifest::State>(std::move(scheme), std::move(record), setting));
}

}  // namespace hashweave
