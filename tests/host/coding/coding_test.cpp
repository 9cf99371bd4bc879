// A file through the public C++ API, on each device.
#include <filesystem>

#include "format/packet_format.hpp"
#include "support.hpp"

namespace hashweave::testing {
namespace {

constexpr std::size_t kElementBytes = 33;

class Coding : public ::testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] Manifest published(const Bytes& content) const {
    return publish(Source::memory(content), {.group = small_group(), .blocks = 6, .symbols = 10, .device = device});
  }

  static Bytes forged(ByteView packet) {
    Bytes bytes(packet.begin(), packet.end());
    bytes[bytes.size() - kElementBytes] ^= 1;
    return bytes;
  }

  // Every third packet is preceded by a forged copy of itself.
  static void expect_survives_attack(Receiver& receiver, const Packets& honest) {
    Packets sent;
    std::vector<Verdict> expected;
    for (std::size_t i = 0; i < honest.size(); ++i) {
      if (i % 3 == 0) {
        sent.push_back(forged(honest[i]));
        expected.push_back(Verdict::kPolluted);
      }
      sent.push_back(honest[i]);
      expected.push_back(Verdict::kAccepted);
    }
    EXPECT_EQ(receiver.add(sent), expected);
  }

  Device device{GetParam()};
  Numbers numbers{5};
  Bytes file = numbers.bytes(2 * 6 * 10 * 32 + 700);
};

TEST_P(Coding, AFileSurvivesTwoRelaysUnderAttack) {
  const Manifest original = published(file);
  const Manifest manifest =
      Manifest::from_bytes(original.to_bytes(), {.id = original.id(), .allow_weak = AllowWeak::kYes});
  const Generations all(0, manifest.generations());
  Recoder first(manifest, {device, 2});
  Recoder second(manifest, {device, 3});
  Decoder decoder(manifest, device);
  expect_survives_attack(first, Encoder(manifest, Source::memory(file), {device, 1}).packets(all));
  expect_survives_attack(second, first.packets(all));
  EXPECT_THROW((void)decoder.read(), InputError);
  expect_survives_attack(decoder, second.packets(all));
  ASSERT_TRUE(decoder.complete());
  EXPECT_EQ(decoder.read(), file);
  EXPECT_EQ(decoder.add(second.packets(0, 1)), std::vector{Verdict::kRedundant});
}

TEST_P(Coding, ManifestsAndPacketsDoNotDependOnTheDevice) {
  const Manifest manifest = published(file);
  EXPECT_EQ(manifest.to_bytes(),
            publish(Source::memory(file), {.group = small_group(), .blocks = 6, .symbols = 10, .device = "reference"})
                .to_bytes());
  const auto packets = [&](Device on) {
    return Encoder(manifest, Source::memory(file), {on, 7}, Encoder::Mode::kSystematic).packets({0, 3}, 8);
  };
  EXPECT_TRUE(std::ranges::equal(packets(device).bytes(), packets("reference").bytes()));
}

TEST_P(Coding, AnOutputAppearsOnlyWhenComplete) {
  const Manifest manifest = published(file);
  const auto path = std::filesystem::path(::testing::TempDir()) / ("hashweave-test-" + std::to_string(getpid()));
  Encoder encoder(manifest, Source::memory(file), {device, 1});
  Decoder decoder(manifest, Output::file(path), device);
  for (const std::size_t generation : {2, 0, 1}) {
    EXPECT_FALSE(std::filesystem::exists(path));
    while (decoder.rank(generation) < manifest.blocks_in(generation)) {
      ASSERT_EQ(decoder.add(encoder.packets(generation, 1)), std::vector{Verdict::kAccepted});
    }
  }
  Bytes written(file.size() + 1);
  written.resize(Source::file(path).read(0, written));
  std::filesystem::remove(path);
  EXPECT_EQ(written, file);
}

TEST_P(Coding, AScannerLosesOnlyWhatWasHitHoweverTheBytesArrive) {
  const Manifest manifest = published(file);
  const Packets packets = Encoder(manifest, Source::memory(file), {device, 1}).packets(0, 5);
  Bytes stream(kPacketMagic.begin(), kPacketMagic.end());
  Packets whole;
  for (std::size_t i = 0; i < packets.size(); ++i) {
    const ByteView kept = i % 2 == 1 ? packets[i].first(packets[i].size() - (i == 1 ? 1 : 100)) : packets[i];
    stream.insert(stream.end(), kept.begin(), kept.end());
    if (i % 2 == 0) whole.push_back(kept);
  }
  for (const std::size_t piece : {1, 53, 5000}) {
    PacketScanner scanner(manifest);
    Bytes found;
    const auto keep = [&](const Packets& batch) { std::ranges::copy(batch.bytes(), std::back_inserter(found)); };
    for_each_run(stream.size(), piece, [&](std::size_t first, std::size_t count) {
      keep(scanner.feed(ByteView(stream).subspan(first, count)));
    });
    keep(scanner.finish());
    EXPECT_TRUE(std::ranges::equal(found, whole.bytes())) << piece;
    EXPECT_EQ(scanner.skipped_bytes(), stream.size() - found.size());
  }
}

TEST_P(Coding, WholeFilesGoThroughMemoryInSmallBatches) {
  const Manifest manifest = published(file);
  const FileOptions options{
      .coding = {device, 1}, .packets_for = [](std::size_t rank) { return rank + 1; }, .batch_bytes = 1000};
  const auto written = [](const Bytes& room) { return packet_files({Source::memory(room)}); };
  Bytes encoded(20'000), recoded(20'000), copy(file.size());
  encode_file(manifest, Source::memory(file), Output::memory(encoded), options);
  Intake relayed = recode_files(manifest, written(encoded), Output::memory(recoded), options);
  EXPECT_EQ(relayed.verdicts[Verdict::kAccepted], 15);
  EXPECT_EQ(relayed.verdicts[Verdict::kRedundant], 3);
  EXPECT_EQ(verify_files(manifest, written(recoded), options).verdicts[Verdict::kAccepted], 18);
  Decoder decoder(manifest, Output::memory(copy), device);
  decode_files(decoder, written(recoded), options);
  EXPECT_EQ(copy, file);

  PacketScanner scanner(manifest);
  scanner.feed(Bytes(5));
  const Packets found = scanner.feed(recoded);
  ASSERT_EQ(scanner.places().size(), 18);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto [offset, size, generation] = scanner.places()[i];
    EXPECT_TRUE(std::ranges::equal(ByteView(recoded).subspan(offset - 5, size), found[i]));
    EXPECT_EQ(generation, found.generations()[i]);
  }
}

TEST_P(Coding, TheHashFollowsItsDefinition) {
  const Group toy = Group::modp(23, 11, AllowWeak::kYes);
  const HomomorphicHash hash(toy, std::vector<Natural>{4, 9}, {.device = device});
  EXPECT_EQ(hash(toy.field(device)(std::vector<Natural>{1, 2}, {1, 2})).values(), std::vector<Natural>{2});
}

INSTANTIATE_TEST_SUITE_P(, Coding, ::testing::ValuesIn(device_names()), test_name);

TEST(NamedGroups, ShipTheGeneratorsThatTheirSeedGives) {
  for (const char* name : {"modp1024", "modp2048", "modp3072"}) {
    const Group group(name, AllowWeak::kYes);
    EXPECT_TRUE(group.generators(514, "cpu") == group.derive_generators(0, 514, "cpu")) << name;
  }
}

}  // namespace
}  // namespace hashweave::testing
