// Results are checked on the reference device through one random combination, which costs far less than redoing them.
#include "bench/workloads.hpp"

#include "base/crypto.hpp"
#include "bench/paper_kernels.hpp"

namespace hashweave::bench {
namespace {

using linalg::matmul;

constexpr unsigned kCheckBits = 64;

std::size_t symbol_bytes(const Group& group) { return (group.order().bits() - 1) / 8; }

// Freivalds's test of left x right = product.
bool is_product(const Array& left, const Array& right, const Array& product) {
  const Device oracle("reference");
  const Array probe = left.ring().on(oracle).random({right.shape().back(), 1}, {}, kCheckBits);
  return matmul(left.to(oracle), matmul(right.to(oracle), probe)) == matmul(product.to(oracle), probe);
}

struct ProductKind {
  std::optional<unsigned> left_bits{};
  bool from_host = false;
  Array (*kernel)(const Array&, const Array&) = nullptr;  // instead of the library's choice
};

Workload product_workload(const Array& left, const Array& right, const Group& group,
                          const std::function<Array()>& multiply) {
  return make_workload(left.size() / left.shape().back() * right.shape().back() * symbol_bytes(group), multiply,
                       [=](const Array& product) { return is_product(left, right, product); });
}

Maker products(const Options& options, const Group& group, Device device, ProductKind kind) {
  return [=](std::size_t count) {
    const GF field = group.field(kind.from_host ? "cpu" : device);
    const Array left = field.random({count, options.blocks, options.blocks}, {}, kind.left_bits);
    const Array right = field.random({count, options.blocks, options.symbols});
    return product_workload(left, right, group, [=] {
      return kind.kernel != nullptr ? kind.kernel(left, right) : matmul(left, right, device);
    });
  };
}

Maker packet_batches(const Options& options, const Group& group, Device device) {
  return [=](std::size_t count) {
    const Array left = group.field(device).random({count, options.blocks}, {}, kWordBits);
    const Array right = group.field(device).random({options.blocks, options.symbols});
    return product_workload(left, right, group, [=] { return matmul(left, right); });
  };
}

Maker inverses(const Options& options, const Group& group, Device device) {
  return [=](std::size_t count) {
    const Array matrices = group.field(device).random({count, options.blocks, options.blocks});
    return make_workload(
        matrices.size() * symbol_bytes(group), [=] { return linalg::inv(matrices); },
        [=](const Array& inverse) {
          const Array probe = group.field("reference").random({count, options.blocks, 1});
          return matmul(matrices.to("reference"), matmul(inverse.to("reference"), probe)) == probe;
        });
  };
}

enum class Decoding : std::uint8_t { kByInverse, kFromHost, kBySolving };

Maker decodings(const Options& options, const Group& group, Device device, Decoding way) {
  return [=](std::size_t count) {
    const GF field = group.field(way == Decoding::kFromHost ? "cpu" : device);
    const Array coefficients = field.random({count, options.blocks, options.blocks});
    const Array coded = field.random({count, options.blocks, options.symbols});
    const auto decode = [=] {
      return way == Decoding::kBySolving ? linalg::solve(coefficients, coded)
                                         : matmul(linalg::inv(coefficients.to(device)), coded, device);
    };
    return make_workload(coded.size() * symbol_bytes(group), decode,
                         [=](const Array& blocks) { return is_product(coefficients, blocks, coded); });
  };
}

// The other uses of elimination, on square matrices. The last of the stack is done again on the reference device.
Maker eliminations(const Options& options, const Group& group, Device device, Array (*operation)(const Array&)) {
  return [=](std::size_t count) {
    const Array matrices = group.field(device).random({count, options.blocks, options.blocks});
    return make_workload(
        matrices.size() * symbol_bytes(group), [=] { return operation(matrices); },
        [=](const Array& result) {
          return result.select(0, count - 1) ==
                 operation(matrices.slice(0, {count - 1, 1}).to("reference")).select(0, 0);
        });
  };
}

Array ranks(const Array& matrices) {
  const std::vector<std::size_t> found = linalg::rank(matrices);
  return matrices.ring().on("cpu")(std::vector<Natural>(found.begin(), found.end()), {found.size()});
}

Maker round_trips(const Options& options, const Group& group, Device device) {
  return [=](std::size_t count) {
    const Shape shape{count, options.blocks, options.symbols};
    const auto bytes = std::make_shared<const Bytes>(group.field("cpu").random(shape).to_bytes());
    // Each byte counts on its way in and on its way out.
    return make_workload(
        2 * bytes->size(), [=] { return group.field(device).from_bytes(*bytes, shape).to_bytes(); },
        [=](const Bytes& result) { return result == *bytes; });
  };
}

Maker hashes(const Options& options, const Group& group, Device device, std::optional<std::size_t> table_bytes) {
  const HomomorphicHash hash(group, options.symbols,
                             {.device = device, .expected_blocks = options.table_blocks, .table_bytes = table_bytes});
  (void)hash(group.field(device).random({options.symbols}));  // builds the table
  return [=](std::size_t count) {
    const Array blocks = group.field(device).random({count, options.symbols}, {}, 8 * symbol_bytes(group));
    return make_workload(
        blocks.size() * symbol_bytes(group), [=] { return hash(blocks); },
        [=](const Array& results) {
          const HashOptions plain{.device = "reference", .table_bytes = 0};
          const Array weights = group.field("reference").random({1, count}, {}, kCheckBits);
          return HomomorphicHash(group, options.symbols, plain)(matmul(weights, blocks.to("reference"))) ==
                 HomomorphicHash(group, results.values(), plain)(weights);
        });
  };
}

/// A published file and its packets as a relay sends them. Each run loads the manifest anew, as a receiver would,
/// and so pays for checking that its hashes are in the group.
struct Transfer {
  Transfer(const Options& options, const Group& group, Device device, std::size_t generations)
      : file(generations * options.blocks * options.symbols * symbol_bytes(group)) {
    const Device sender = device.name() == "reference" ? Device("cpu") : device;
    crypto::fill_random(file);
    const Manifest published = publish(
        Source::memory(file), {.group = group, .blocks = options.blocks, .symbols = options.symbols, .device = sender});
    Recoder relay(published, {sender});
    relay.add(Encoder(published, Source::memory(file), {sender}).packets({0, generations}));
    packets = relay.packets({0, generations});
    manifest = published.to_bytes();
  }

  [[nodiscard]] Manifest load() const { return Manifest::from_bytes(manifest, {.allow_weak = AllowWeak::kYes}); }

  Bytes file, manifest;
  Packets packets;
};

Maker verifications(const Options& options, const Group& group, Device device) {
  return [=](std::size_t count) {
    const auto transfer = std::make_shared<const Transfer>(options, group, device, count);
    const auto verdicts = std::make_shared<std::vector<Verdict>>();
    const auto check = [=] {
      // The same batch must also show a forgery.
      Packets attacked = transfer->packets;
      attacked.writable(0).last(group.order().bytes().size()).front() ^= 1;
      std::vector expected(attacked.size(), Verdict::kAccepted);
      if (*verdicts != expected) return false;
      expected.front() = Verdict::kPolluted;
      return verify(transfer->load(), attacked, device) == expected;
    };
    return Workload{transfer->file.size(), [=] { *verdicts = verify(transfer->load(), transfer->packets, device); },
                    check};
  };
}

Maker receptions(const Options& options, const Group& group, Device device) {
  return [=](std::size_t count) {
    const auto transfer = std::make_shared<const Transfer>(options, group, device, count);
    const auto received = std::make_shared<Bytes>();
    const auto run = [=] {
      Decoder decoder(transfer->load(), device);
      decoder.add(transfer->packets);
      *received = decoder.read();
    };
    return Workload{transfer->file.size(), run, [=] { return *received == transfer->file; }};
  };
}

}  // namespace

std::vector<Operation> coding_operations() {
  // Gives a workload's last argument.
  const auto with = [](auto maker, auto last) {
    return [=](const auto&... setting) { return maker(setting..., last); };
  };

  return {{"encode", "generations", 1, 256, with(products, ProductKind{kWordBits})},
          {"product", "generations", 1, 256, with(products, ProductKind{})},
          {"inverse", "matrices", 1, 256, inverses},
          {"decode", "generations", 1, 256, with(decodings, Decoding::kByInverse)},
          {"encode-host", "generations", 1, 256, with(products, ProductKind{kWordBits, true}), true},
          {"decode-host", "generations", 1, 256, with(decodings, Decoding::kFromHost), true},
          {"solve", "generations", 1, 256, with(decodings, Decoding::kBySolving)},
          {"rank", "matrices", 1, 256, with(eliminations, ranks)},
          {"rref", "matrices", 1, 256, with(eliminations, linalg::rref)},
          {"det", "matrices", 1, 256, with(eliminations, linalg::det)},
          {"hash", "blocks", 1, 16384, with(hashes, std::nullopt)},
          {"verify", "generations", 1, 16, verifications},
          {"receive", "generations", 1, 16, receptions},
          {"bytes", "generations", 1, 4, round_trips},
          {"encode-batch", "packets", 1, 4096, packet_batches, false, true},
          {"hash-plain", "blocks", 1, 4096, with(hashes, 0), false, true},
          {"product-plain", "generations", 1, 16, with(products, ProductKind{.kernel = plain_product}), true, true},
          {"product-tiled", "generations", 1, 16, with(products, ProductKind{.kernel = tiled_product}), true, true}};
}

}  // namespace hashweave::bench
