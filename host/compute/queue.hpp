// Ordered work on one device. The coding layer is written as stages that put operations on a queue.
#pragma once

#include <functional>
#include <optional>

#include "base/matrices.hpp"
#include "hashweave/natural.hpp"

namespace hashweave {

/// In a list of pivots, marks a row that has none.
inline constexpr std::int32_t kNoPivot = -1;
inline bool lacks_pivot(std::int32_t pivot) { return pivot == kNoPivot; }

/// What elimination must find: the solved tableaus, or only their pivots.
enum class Goal : std::uint8_t { kSolution, kPivots };

/// Consecutive items of a batch.
struct Range {
  std::size_t first, count;

  template <class Items>
  [[nodiscard]] auto of(Items&& items) const {
    return std::span(items).subspan(first, count);
  }
};

/// A stack of matrices in a device's memory. Its numbers are reached only through a Queue.
class Buffer {
 public:
  explicit Buffer(OwnedMatrices view) : view_(std::move(view)) {}

  [[nodiscard]] const Extent& extent() const { return view_; }
  /// Every number is below 2^bits().
  [[nodiscard]] unsigned bits() const { return view_.bits; }
  [[nodiscard]] unsigned words() const { return view_.words; }

  [[nodiscard]] Buffer matrices(std::size_t first, std::size_t count) const {
    return cut(view_.matrices(first, count));
  }
  [[nodiscard]] Buffer row_range(std::size_t first, std::size_t count) const {
    return cut(view_.row_range(first, count));
  }
  [[nodiscard]] Buffer column_range(std::size_t first, std::size_t count) const {
    return cut(view_.column_range(first, count));
  }
  [[nodiscard]] Buffer below(unsigned bits) const { return cut(view_.below(bits)); }
  /// Cuts the rows of one matrix into a stack of `count` equal ones.
  [[nodiscard]] Buffer stacked(std::size_t count) const { return cut(view_.stacked(count)); }

  /// For the code that carries operations out.
  [[nodiscard]] const OwnedMatrices& for_backend() const { return view_; }

 private:
  [[nodiscard]] Buffer cut(const Matrices& part) const { return Buffer({part, view_.storage}); }

  OwnedMatrices view_;
};

/// A buffer that a card holds on to between batches, while it has room and anyone has this handle.
struct KeptBuffer;

class Queue;

/// Queues the work for some of a batch's items. Calls for different items may run at the same time.
using Stage = std::function<void(Queue&, Range)>;

/// Runs operations in the order of the calls. On a GPU each call returns at once; on the CPU the queue is one task of
/// the thread pool, and a buffer is host memory that nobody copies. The rules for numbers are those of Backend.
///
/// A stage, and the work that it passes to then(), must not call the device's blocking operations.
class Queue {
 public:
  virtual ~Queue() = default;

  /// Gives dense host memory that needs no further copy as an input or an output. It is not initialised, and lasts
  /// until the work passed to then() has run.
  virtual Matrices staging(Extent extent, unsigned bits) = 0;
  /// Gives the numbers of a host view, which must not change until the work passed to then() runs.
  virtual Buffer input(const Matrices& host) = 0;
  /// Whether input() takes that view without the host copying it.
  [[nodiscard]] virtual bool reads_in_place(const Matrices& host) const = 0;
  /// Gives a buffer whose numbers have reached the host view when the work passed to then() runs.
  virtual Buffer output(const Matrices& host) = 0;
  /// Gives a dense buffer that is not initialised.
  virtual Buffer allocate(Extent extent, unsigned bits) = 0;

  /// Copies between buffers of one extent. Each number is cut, or padded with zeros, to the target's words.
  virtual void copy(const Buffer& from, const Buffer& to) = 0;
  /// As Backend::random_words.
  virtual void random_words(std::span<const std::uint64_t> seeds, const Buffer& out) = 0;
  /// out = left x right.
  virtual void product(const Natural& modulus, const Buffer& left, const Buffer& right, const Buffer& out) = 0;
  /// As Backend::eliminate or find_pivots, for fresh tableaus with no more rows than columns. `pivots` is a dense
  /// buffer with a word for each row. A matrix that does not have all its pivots on the diagonal may be given up: all
  /// its rows then get kNoPivot.
  virtual void eliminate(Goal goal, const Natural& modulus, const Buffer& tableaus, const Buffer& pivots) = 0;

  /// Runs `work` on the host once the operations that this stage queues are done.
  virtual void then(std::function<void()> work) = 0;

  /// Calls the stage for slices of `count` items, each of which moves so many bytes. Each slice has a queue of its own,
  /// so one is copied in while another is computed and a third is handled on the host. It returns when all are done.
  virtual void split(std::size_t count, std::size_t item_bytes, const Stage& stage) = 0;
  /// Makes a slice's later operations wait for those that were queued before split() was called.
  virtual void await_parent() = 0;

  /// Whether buffers are in memory of their own, so that it pays to keep them.
  [[nodiscard]] virtual bool keeps_buffers() const = 0;
  /// Requires keeps_buffers(). Call it inside the work passed to then(), when the numbers are there.
  virtual std::shared_ptr<KeptBuffer> keep(const Buffer& buffer) = 0;
  /// Gives the buffer, unless it has had to make room or is on another card.
  virtual std::optional<Buffer> find(const KeptBuffer& kept) = 0;
};

/// What one item of a batch costs, roughly.
struct ItemCost {
  std::size_t bytes;        // of its packets as numbers; its buffers take at most six times that
  std::size_t nanoseconds;  // on one core
};

/// Calls visit(range) for each run of neighbours with equal keys.
template <class Key, class Visit>
void for_each_alike(Range range, const Key& key, const Visit& visit) {
  const std::size_t end = range.first + range.count;
  for (std::size_t first = range.first, next = first; first < end; first = next) {
    while (next < end && key(next) == key(first)) ++next;
    visit(Range{first, next - first});
  }
}

}  // namespace hashweave
