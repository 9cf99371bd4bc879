// Coding whole files in bounded memory, as the commands do.
#pragma once

#include <functional>

#include "hashweave/coding.hpp"

namespace hashweave {

/// The functions here, and PacketFiles, are called one at a time, but not always on the caller's thread.
struct FileOptions {
  CodingOptions coding{};
  /// Gives the packets to write for a generation of that rank. By default there are as many as the rank.
  std::function<std::size_t(std::size_t rank)> packets_for{};
  /// Is told the bytes of input that are done.
  std::function<void(std::uint64_t)> progress{};
  /// About so many bytes of packets are made, or read, at a time.
  std::size_t batch_bytes = std::size_t{32} << 20;
};

/// Opens the next packet file, and gives nothing after the last.
using PacketFiles = std::function<std::optional<Source>()>;
PacketFiles packet_files(std::vector<Source> sources);

/// What became of the content of packet files.
struct Intake {
  Tally verdicts;
  std::uint64_t skipped_bytes = 0;
  /// The first file's PacketScanner::diagnosis() that is not empty, after that file's name.
  std::string diagnosis;
};

/// The runs of generations that encode_file() works in. With a seed, a run's packets are those that a new Encoder makes
/// for it, so several machines can share the runs and write the same bytes.
std::vector<Generations> encoding_runs(const Manifest& manifest, const FileOptions& options = {});

/// Writes packets for every generation, and commits the output.
void encode_file(const Manifest& manifest, const Source& source, const Output& output, const FileOptions& options = {},
                 Encoder::Mode mode = Encoder::Mode::kRandom);

/// Verifies packets and writes new mixtures of them, each generation as soon as its rank is full. It commits the output
/// unless there was no valid packet for a file that has blocks.
Intake recode_files(const Manifest& manifest, const PacketFiles& files, const Output& output,
                    const FileOptions& options = {});

Intake verify_files(const Manifest& manifest, const PacketFiles& files, const FileOptions& options = {});

/// Offers packets to the decoder until it is complete. A pipe is read to its end even then, or its writer would fail.
Intake decode_files(Decoder& decoder, const PacketFiles& files, const FileOptions& options = {});

}  // namespace hashweave
