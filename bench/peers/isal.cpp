// ISA-L's erasure code over GF(2^8), on generations of the same size. It verifies nothing.
#include <isa-l.h>

#include <array>
#include <memory>
#include <random>

#include "peer.hpp"

namespace {

// The bytes of a file in one of hashweave's symbols.
std::size_t symbol_bytes(const std::string& order) {
  return static_cast<std::size_t>(std::log2(std::stold(order))) / 8;
}

/// Rows that each start on a cache line.
class Rows {
 public:
  Rows(std::size_t count, std::size_t bytes) : bytes_(bytes), lines_(count * ((bytes + 63) / 64)) {
    for (std::size_t i = 0; i < count; ++i) starts.push_back(lines_[i * ((bytes + 63) / 64)].data());
  }

  void randomise(std::mt19937& random) {
    for (unsigned char* const start : starts) std::generate_n(start, bytes_, std::ref(random));
  }
  bool operator==(const Rows& other) const { return lines_ == other.lines_; }

  std::vector<unsigned char*> starts;

 private:
  struct alignas(64) Line : std::array<unsigned char, 64> {};

  std::size_t bytes_;
  std::vector<Line> lines_;
};

class Generation {
 public:
  explicit Generation(const peer::Setting& setting)
      : blocks_(static_cast<int>(setting.blocks)),
        bytes_(static_cast<int>(setting.symbols * symbol_bytes(setting.order))),
        matrix_(setting.blocks * setting.blocks),
        inverse_(matrix_.size()),
        tables_(32 * matrix_.size()),
        source_(blocks_, bytes_),
        coded_(blocks_, bytes_),
        decoded_(blocks_, bytes_) {
    std::mt19937 random(std::random_device{}());
    source_.randomise(random);
    do std::ranges::generate(matrix_, std::ref(random));
    while (!invert());
    encode();
  }

  void encode() { multiply(matrix_, source_, coded_); }
  void decode() {
    invert();
    multiply(inverse_, coded_, decoded_);
  }
  bool decodes() {
    decode();
    return decoded_ == source_;
  }

 private:
  bool invert() {
    std::vector<unsigned char> destroyed = matrix_;
    return gf_invert_matrix(destroyed.data(), inverse_.data(), blocks_) == 0;
  }
  void multiply(std::vector<unsigned char>& matrix, Rows& from, Rows& to) {
    ec_init_tables(blocks_, blocks_, matrix.data(), tables_.data());
    ec_encode_data(bytes_, blocks_, blocks_, tables_.data(), from.starts.data(), to.starts.data());
  }

  int blocks_, bytes_;
  std::vector<unsigned char> matrix_, inverse_, tables_;
  Rows source_, coded_, decoded_;
};

peer::Operation timing(void (Generation::*work)()) {
  return [work](const peer::Setting& setting) {
    return [=] {
      const auto generation = std::make_shared<Generation>(setting);
      return peer::Job{std::bind_front(work, generation), std::bind_front(&Generation::decodes, generation)};
    };
  };
}

}  // namespace

int main(int argc, char** argv) {
  const std::string version = std::to_string(ISAL_MAJOR_VERSION) + "." + std::to_string(ISAL_MINOR_VERSION);
  return peer::main(argc, argv, "ISA-L " + version,
                    {{"encode-gf256", timing(&Generation::encode)}, {"decode-gf256", timing(&Generation::decode)}});
}
