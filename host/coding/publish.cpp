#include <chrono>

#include "coding/manifest_state.hpp"
#include "coding/source_blocks.hpp"

namespace hashweave {
namespace {

// Devices differ a thousandfold in speed, so steps double until one is long enough to report progress after.
constexpr std::size_t kFirstStepBlocks = 8;
constexpr std::chrono::milliseconds kLongEnoughStep{200};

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

void add_all_blocks(const Source& source, const PublishOptions& options, Publisher& publisher, ManifestRecord& record) {
  Layout layout = record.layout;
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
      publisher.add_blocks(read.blocks.row_range(done, rows));
      done += rows;
      const bool quick = std::chrono::steady_clock::now() - start < kLongEnoughStep;
      if (quick && 2 * step * layout.block_bytes() <= kWorkingBytes) step *= 2;
      if (options.progress) options.progress(layout.size + std::min(read.bytes, done * layout.block_bytes()));
    }
    layout.size += read.bytes;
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
  add_all_blocks(source, options, *publisher, record);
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
