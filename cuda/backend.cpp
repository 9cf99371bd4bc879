#include "cuda/backend.hpp"

#include <map>

#include "base/packing.hpp"
#include "compute/serial_curve.hpp"
#include "compute/subset_table.hpp"
#include "cuda/card_queue.hpp"

namespace hashweave::cuda {
namespace {

constexpr std::size_t kCopyPieceBytes = std::size_t{8} << 20;

constexpr std::size_t kMaxShareBytes = std::size_t{1} << 30;
// Horner's rule on the curve is modelled at 1 ms on a card however few the rows, and takes a core about this long a
// row.
constexpr std::size_t kHostHornerNanoseconds = 100'000;
constexpr std::size_t kMaxHostHornerRowsPerThread = 8;

std::size_t compute_piece_bytes() { return tuning.compute_piece_mib << 20; }
std::size_t number_bytes(const GroupLaw& law) { return engine_words(law) * sizeof(Word); }

/// Calls visit(lane, first, length) for runs of `count` things that each need `bytes` on the card.
template <class Visit>
void in_pieces(Job& job, std::size_t count, std::size_t bytes, std::size_t piece_bytes, const Visit& visit) {
  const std::size_t fitting = job.piece_bytes(std::min(count * bytes, piece_bytes)) / bytes;
  for_each_run(count, fitting, [&](std::size_t first, std::size_t length) { visit(job.next_lane(), first, length); });
  job.finish();
}

// For one row of exponents: its copy, its result, and its bit columns.
std::size_t row_bytes(const GroupLaw& law, const Matrices& exponents) {
  return exponents.columns * exponents.words * sizeof(Word) + (exponents.bits + 1) * number_bytes(law);
}

Matrices flat_words(const Matrices& view) {
  return Matrices::dense(view.data, {1, 1, view.elements() * view.words}, kWordBits, view.place);
}

// The views may be in either place.
void evaluate_table(Lane& lane, const GroupLaw& law, ChainEngine& engine, const SubsetTable& table,
                    const Matrices& exponents, const Matrices& out) {
  const std::size_t rows = out.count * out.rows;
  if (law.modulus() != nullptr || out.place != Place::kHost || rows > kMaxHostHornerRowsPerThread * available_threads())
    return table.evaluate(engine, lane.input(exponents), lane.output(out));
  const OwnedMatrices on_card = table.bit_columns(engine, lane.input(exponents));
  const OwnedMatrices columns = OwnedMatrices::on_host(on_card, on_card.bits);
  lane.download(on_card, columns);
  lane.then([=] {
    parallel_for(rows, kHostHornerNanoseconds, [&](std::size_t row) {
      join_bit_columns(columns.row(0, row), out.at(row / out.rows, row % out.rows));
    });
  });
}

class Table final : public PowerTable {
 public:
  Table(Card& card, GroupLaw law, const Matrices& bases, SubsetTable table)
      : card_(card), law_(std::move(law)), bases_(resized(bases, bases.bits)), table_(std::move(table)) {}

  bool build(double share) override {
    Job job(card_);
    Lane& lane = job.next_lane();
    const bool finished = table_.build(*make_engine(lane, law_), lane.input(bases_), share);
    job.finish();
    return finished;
  }
  void evaluate(const Matrices& exponents, const Matrices& out) const override {
    Job job(card_);
    in_pieces(job, out.rows, row_bytes(law_, exponents), compute_piece_bytes(),
              [&](Lane& lane, std::size_t first, std::size_t rows) {
                evaluate_table(lane, law_, *make_engine(lane, law_), table_, exponents.row_range(first, rows),
                               out.row_range(first, rows));
              });
  }

 private:
  Card& card_;
  GroupLaw law_;
  OwnedMatrices bases_;
  SubsetTable table_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(Card& card) : card_(card) {}

  [[nodiscard]] std::string name() const override { return "cuda:" + std::to_string(card_.ordinal()); }
  [[nodiscard]] std::string description() const override {
    const cudaDeviceProp& card = card_.properties();
    return std::string(card.name) + ", sm_" + std::to_string(10 * card.major + card.minor) + ", " +
           std::to_string(card.multiProcessorCount) + " multiprocessors, " + std::to_string(card.totalGlobalMem >> 20) +
           " MiB";
  }

  // An item that outgrows the card goes to the blocking operations, which cut it into pieces.
  void run(std::size_t count, ItemCost cost, const Stage& stage) override {
    if (count == 0) return;
    std::optional<Job> job(card_);
    const std::size_t fitting = job->piece_bytes(std::min(kMaxShareBytes, count * cost.bytes)) / cost.bytes;
    if (fitting == 0) {
      job.reset();
      return Backend::run(count, cost, stage);
    }
    for_each_run(count, fitting, [&](std::size_t first, std::size_t length) {
      run_on_card_queue(*job, products_, {first, length}, stage);
    });
  }
  [[nodiscard]] std::size_t parallelism() const override { return card_.multiprocessors(); }

  OwnedMatrices allocate(Extent extent, unsigned bits) override {
    std::shared_ptr<Word> memory;
    in_one_piece([&](Lane& lane) { memory = lane.allocate(extent.elements() * words_for(bits)); });
    return {Matrices::dense(memory.get(), extent, bits, Place::kDevice), memory};
  }

  void copy(const Matrices& from, const Matrices& to) override {
    const Matrices source = flat_words(from);
    const Matrices target = flat_words(to);
    Job job(card_);
    for_each_run(source.columns, kCopyPieceBytes / sizeof(Word), [&](std::size_t first, std::size_t words) {
      Lane& lane = job.next_lane();
      if (source.place == target.place) {
        check(cudaMemcpyAsync(target.data + first, source.data + first, words * sizeof(Word), cudaMemcpyDefault,
                              lane.stream()),
              "copying");
      } else if (source.place == Place::kHost) {
        lane.upload(source.column_range(first, words), target.column_range(first, words));
      } else {
        lane.download(source.column_range(first, words), target.column_range(first, words));
      }
    });
    job.finish();
  }

  // A copy from pageable memory can return before its bytes have landed.
  void copy_bytes(ByteView from, std::uint8_t* to) override {
    const Selection selected(card_);
    check(cudaMemcpy(to, from.data(), from.size(), cudaMemcpyDefault), "copying a caller's memory");
    check(cudaStreamSynchronize(nullptr), "copying a caller's memory");
  }

  void copy(const StridedCopy& copy) override {
    in_one_piece([&](Lane& lane) { cuda::copy(lane, copy); });
  }

  void move(Direction direction, Word* first, std::span<const std::int64_t> offsets, const Matrices& dense) override {
    in_one_piece([&](Lane& lane) {
      cuda::move(lane, direction, first, lane.input(offsets),
                 direction == Direction::kGather ? lane.output(dense) : lane.input(dense));
    });
  }

  Survey survey(const Matrices& numbers, const Natural& bound) override {
    SurveyResult result;
    const Matrices words = Matrices::dense(reinterpret_cast<Word*>(&result), {}, 8 * sizeof result);
    in_one_piece([&](Lane& lane) {
      cuda::survey(lane, lane.input(numbers), lane.input(bound.words()),
                   reinterpret_cast<SurveyResult*>(lane.output(words, true).data));
    });
    if (result.first_not_below >= numbers.elements()) return {result.bits, std::nullopt};
    return {result.bits, result.first_not_below};
  }

  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] bool keeps_on_host() const override { return false; }

  bool can_address(const Word* address) override {
    const Selection selected(card_);
    cudaPointerAttributes found{};
    check(cudaPointerGetAttributes(&found, address), "looking up an address");
    return found.type == cudaMemoryTypeManaged ||
           (found.type == cudaMemoryTypeDevice && found.device == card_.ordinal());
  }

  void wait_for(std::optional<Stream> stream) override {
    const Selection selected(card_);
    check(stream ? cudaStreamSynchronize(*stream) : cudaDeviceSynchronize(), "waiting for the caller's work");
  }

  void elementwise(Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                   const Matrices& out) override {
    in_pieces_of_three(a, b, out, [&](Lane& lane, const Matrices& x, const Matrices& y, const Matrices& z) {
      cuda::elementwise(lane, operation, modulus, lane.input(x), lane.input(y), lane.output(z));
    });
  }

  void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out) override {
    in_pieces_of_three(a, b, out, [&](Lane& lane, const Matrices& x, const Matrices& y, const Matrices& z) {
      cuda::multiply_integers(lane, lane.input(x), lane.input(y), lane.output(z));
    });
  }

  void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) override {
    in_pieces_of_three(numbers, divisors, quotients,
                       [&](Lane& lane, const Matrices& x, const Matrices& y, const Matrices& z) {
                         cuda::divide_integers(lane, lane.output(x, true), lane.input(y), lane.output(z));
                       });
  }

  void random_words(std::span<const std::uint64_t> seeds, const Matrices& out) override {
    const Matrices rows = Matrices::dense(out.data, {1, seeds.size(), out.columns}, kWordBits, out.place);
    Job job(card_);
    in_pieces(job, seeds.size(), (out.columns + 2) * sizeof(Word), kCopyPieceBytes,
              [&](Lane& lane, std::size_t first, std::size_t count) {
                cuda::random_words(lane, lane.input(seeds.subspan(first, count)),
                                   lane.output(rows.row_range(first, count)));
              });
  }

  void product(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
               bool accumulate) override {
    Job job(card_);
    products_.run(job, modulus, {left, right, out, accumulate});
  }

  void eliminate(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                 const Matrices& pivot_products) override {
    const Matrices one = tableaus.matrices(0, 1);
    const Matrices lists =
        Matrices::dense(reinterpret_cast<Word*>(pivots.data()), {tableaus.count, 1, tableaus.rows}, kWordBits);
    const auto as_pivots = [](const Matrices& list) { return reinterpret_cast<std::int32_t*>(list.data); };

    Job job(card_);
    if (pivot_products.data == nullptr && blocks_are_faster(card_, modulus, tableaus) &&
        std::ranges::all_of(pivots, lacks_pivot)) {
      const Word* const tables = products_.residue_constants(card_, modulus);
      in_pieces(job, tableaus.count, staged_bytes(one) + block_elimination_scratch_bytes(one),
                4 * compute_piece_bytes(), [&](Lane& lane, std::size_t first, std::size_t count) {
                  eliminate_by_blocks(lane, Goal::kSolution, modulus, tables,
                                      lane.output(tableaus.matrices(first, count), true),
                                      as_pivots(lane.output(lists.matrices(first, count))));
                });
    }
    // Random matrices leave nothing. Finished ones between the first and the last unfinished take no steps.
    const std::size_t begin = pivot_products.data != nullptr
                                  ? 0
                                  : (std::ranges::find_if(pivots, lacks_pivot) - pivots.begin()) / tableaus.rows;
    if (begin == tableaus.count) return;
    const std::size_t done_at_end =
        (std::find_if(pivots.rbegin(), pivots.rend(), lacks_pivot) - pivots.rbegin()) / tableaus.rows;
    const std::size_t end = tableaus.count - (pivot_products.data != nullptr ? 0 : done_at_end);
    in_pieces(job, end - begin, staged_bytes(one) + elimination_scratch_bytes(modulus, one), 4 * compute_piece_bytes(),
              [&](Lane& lane, std::size_t offset, std::size_t count) {
                const std::size_t first = begin + offset;
                const Matrices list = lists.matrices(first, count);
                cuda::eliminate(
                    lane, modulus, lane.output(tableaus.matrices(first, count), true), as_pivots(lane.input(list)),
                    as_pivots(lane.output(list)),
                    pivot_products.data == nullptr ? Matrices{} : lane.output(pivot_products.matrices(first, count)));
              });
  }

  void power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out) override {
    const std::size_t bytes =
        (power_scratch_numbers(exponents.bits) + 2) * number_bytes(law) + exponents.words * sizeof(Word);
    Job job(card_);
    in_pieces(job, out.count, bytes, 2 * compute_piece_bytes(), [&](Lane& lane, std::size_t first, std::size_t count) {
      run_powers(*make_engine(lane, law), lane.input(bases.matrices(first, count)),
                 lane.input(exponents.matrices(first, count)), lane.output(out.matrices(first, count)));
    });
  }

  void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents,
                   const Matrices& out) override {
    Job job(card_);
    const std::size_t limit = job.piece_bytes(compute_piece_bytes());
    const auto layout =
        SubsetLayout::choose(law, bases.columns, {engine_words(law), false}, {out.rows, exponents.bits, limit / 2});
    const std::size_t table_bytes = (layout.entries() + 2 * bases.columns) * number_bytes(law);
    const std::size_t each_row = row_bytes(law, exponents);
    // Rows too many for one piece build their table again in each, which is a small part of that much work.
    for_each_run(out.rows, limit / 2 / each_row, [&](std::size_t first_row, std::size_t rows) {
      in_pieces(
          job, out.count, table_bytes + rows * each_row, limit, [&](Lane& lane, std::size_t first, std::size_t count) {
            const auto engine = make_engine(lane, law);
            evaluate_table(lane, law, *engine, SubsetTable(*engine, lane.input(bases.matrices(first, count)), layout),
                           exponents.matrices(first, count).row_range(first_row, rows),
                           out.matrices(first, count).row_range(first_row, rows));
          });
    });
  }

  std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, const TableWork& work) override {
    const auto layout = SubsetLayout::choose(law, bases.columns, {engine_words(law), false}, work);
    if (layout.entries() * number_bytes(law) > work.max_bytes) return nullptr;
    Job job(card_);
    Lane& lane = job.next_lane();
    SubsetTable table(*make_engine(lane, law), layout);
    job.finish();
    return std::make_unique<Table>(card_, law, bases, std::move(table));
  }

  std::size_t default_table_bytes() override {
    return tuning.table_mib > 0 ? tuning.table_mib << 20 : Job(card_).free_bytes() / 4;
  }

 private:
  template <class Work>
  void in_one_piece(const Work& queue) {
    Job job(card_);
    queue(job.next_lane());
    job.finish();
  }

  // For three stacks of one length. Those on the card need no cutting.
  template <class Work>
  void in_pieces_of_three(const Matrices& a, const Matrices& b, const Matrices& c, const Work& queue) {
    const std::size_t bytes =
        staged_bytes(a.matrices(0, 1)) + staged_bytes(b.matrices(0, 1)) + staged_bytes(c.matrices(0, 1));
    if (bytes == 0) return in_one_piece([&](Lane& lane) { queue(lane, a, b, c); });
    Job job(card_);
    in_pieces(job, c.count, bytes, 4 * kCopyPieceBytes, [&](Lane& lane, std::size_t first, std::size_t count) {
      queue(lane, a.matrices(first, count), b.matrices(first, count), c.matrices(first, count));
    });
  }

  Card& card_;
  ProductPlanner products_;
};

}  // namespace

double seconds_on_card(int ordinal, const std::function<void()>& work) { return Card::get(ordinal).time(work); }

Backend& backend(int ordinal) {
  static constinit BriefMutex mutex;
  const std::scoped_lock lock(mutex);
  static auto& backends = *new std::map<int, CudaBackend>;  // never destroyed: the runtime may be gone by then
  return backends.try_emplace(ordinal, Card::get(ordinal)).first->second;
}

}  // namespace hashweave::cuda
