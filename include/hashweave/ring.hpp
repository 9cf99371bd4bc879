#pragma once

#include <memory>
#include <optional>

#include "hashweave/device.hpp"
#include "hashweave/natural.hpp"

struct CUstream_st;

namespace hashweave {

class Array;
using Shape = std::vector<std::size_t>;
using Strides = std::vector<std::ptrdiff_t>;
/// The type of cudaStream_t.
using Stream = CUstream_st*;

inline constexpr unsigned kMaxModulusBits = 4096;

/// How the caller's own memory is laid out and used.
struct MemoryOptions {
  /// In words. By default, row-major with no gaps.
  Strides strides{};
  /// On a GPU, each operation first waits for the work queued on this stream, which must outlive the array. Without
  /// one, it waits for the whole device.
  std::optional<Stream> stream{};
  /// Held until the last view of the memory is gone.
  std::shared_ptr<const void> owner{};
  bool writable = true;
};

/// The integers modulo any number from 2 to under 2^kMaxModulusBits. It makes arrays on its device.
class Zmod {
 public:
  explicit Zmod(Natural modulus, Device device = {});

  [[nodiscard]] const Natural& modulus() const;
  /// Whether the modulus is prime.
  [[nodiscard]] bool is_field() const;
  [[nodiscard]] Device device() const { return device_; }
  /// The same ring, making its arrays on another device.
  [[nodiscard]] Zmod on(Device device) const;
  /// The words of an element in memory: those of the modulus.
  [[nodiscard]] unsigned element_words() const { return static_cast<unsigned>(modulus().words().size()); }
  /// The bytes of an element in Array::to_bytes(): those of the modulus.
  [[nodiscard]] std::size_t element_bytes() const { return modulus().bytes().size(); }

  /// Row-major values. One that is not below the modulus is an InputError, here and in from_bytes() and view().
  [[nodiscard]] Array operator()(std::span<const Natural> values, const Shape& shape) const;
  /// Little-endian elements, all of one width, which follows from the buffer's size.
  [[nodiscard]] Array from_bytes(ByteView buffer, const Shape& shape) const;
  /// An array in the caller's memory on this device, with no copy. Each operation checks its range again, since
  /// the caller may have written to it.
  [[nodiscard]] Array view(Word* first, const Shape& shape, const MemoryOptions& options = {}) const;
  [[nodiscard]] Array zeros(const Shape& shape) const;
  [[nodiscard]] Array identity(std::size_t size) const;
  /// Uniform elements, below 2^bits if given. A seed gives the same ones on every device. Not for secrets.
  [[nodiscard]] Array random(const Shape& shape, std::optional<std::uint64_t> seed = {},
                             std::optional<unsigned> bits = {}) const;

 protected:
  struct KnownPrime {};
  Zmod(KnownPrime, Natural modulus, Device device);

 private:
  struct Modulus;
  std::shared_ptr<Modulus> modulus_;
  Device device_;
};

/// A Zmod whose modulus is checked to be prime.
class GF : public Zmod {
 public:
  explicit GF(Natural order, Device device = {});

  [[nodiscard]] const Natural& order() const { return modulus(); }

 private:
  friend class Group;
  GF(KnownPrime known, Natural order, Device device) : Zmod(known, std::move(order), device) {}
};

}  // namespace hashweave
