#include "cuda/product_plan.hpp"

namespace hashweave::cuda {
namespace {

// Cutting one matrix sends its operands again, so that is done only past this size, or on a small card.
constexpr std::size_t kMatrixPieceBytes = std::size_t{256} << 20;
// The tensor kernels always do 16 rows by 128 terms by 8 columns, which must not be nearly all padding.
constexpr std::size_t kMinTensorProducts = 256;

enum class Method : std::uint8_t { kEncode, kResidue, kTiled };

Method choose_method(const Natural& modulus, const Product& product) {
  const std::size_t useful = std::min<std::size_t>(product.out.rows, 16) *
                             std::min(product.left.columns, kTensorTerms) *
                             std::min<std::size_t>(product.out.columns, 8);
  if (modulus.bits() > kTensorModulusBits || useful < kMinTensorProducts) return Method::kTiled;
  return product.left.bits <= kWordBits ? Method::kEncode : Method::kResidue;
}

Product terms_of(const Product& whole, std::size_t first, std::size_t count) {
  return {whole.left.column_range(first, count), whole.right.row_range(first, count), whole.out,
          whole.accumulate || first > 0};
}

void queue(Lane& lane, const Natural& modulus, Method method, const Word* tables, const Product& product) {
  if (method == Method::kTiled) return tiled_product(lane, modulus, product);
  for_each_run(product.left.columns, kTensorTerms, [&](std::size_t first, std::size_t count) {
    if (method == Method::kEncode) return encode_product(lane, modulus, terms_of(product, first, count));
    residue_product(lane, modulus, tables, terms_of(product, first, count));
  });
}

struct Splitter {
  Job& job;
  const Natural& modulus;
  Method method;
  const Word* tables;
  std::size_t limit = 0;

  [[nodiscard]] std::size_t bytes_of(const Product& piece) const {
    return staged_bytes(piece.left) + staged_bytes(piece.right) + staged_bytes(piece.out) +
           (method == Method::kResidue ? residue_scratch_bytes(piece.left) : 0);
  }

  // How many matrices of this shape one launch may take. The tensor kernels are quick for any that fit the card.
  [[nodiscard]] double launch_capacity(const Product& piece) const {
    const double work = static_cast<double>(piece.out.rows * piece.out.columns) *
                        static_cast<double>(piece.left.columns) * product_work(modulus);
    return method == Method::kTiled ? launch_work(job.card()) / work : static_cast<double>(piece.out.count);
  }

  void run_stack(const Product& whole) {
    const auto matrices = [&](std::size_t first, std::size_t count) {
      return Product{whole.left.matrices(first, count), whole.right.matrices(first, count),
                     whole.out.matrices(first, count), whole.accumulate};
    };
    limit = job.piece_bytes(std::min(bytes_of(whole), kMatrixPieceBytes));
    const std::size_t each = bytes_of(matrices(0, 1));
    const std::size_t fitting = each == 0 ? whole.out.count : std::min(limit, tuning.stack_piece_mib << 20) / each;
    for_each_run(whole.out.count, std::min(fitting, static_cast<std::size_t>(launch_capacity(whole))),
                 [&](std::size_t first, std::size_t count) { run_piece(matrices(first, count)); });
  }

  // NOLINTNEXTLINE(misc-no-recursion): each level halves a dimension
  void run_piece(const Product& piece) {
    const std::size_t rows = piece.out.rows;
    const std::size_t columns = piece.out.columns;
    const std::size_t terms = piece.left.columns;
    const std::size_t longest = std::max({rows, columns, terms});
    if ((bytes_of(piece) <= limit && launch_capacity(piece) >= 1) || longest <= 16) return launch(piece);
    const std::size_t half = std::bit_floor(longest - 1);
    for (const auto& [first, count] : {std::pair{std::size_t{0}, half}, {half, longest - half}}) {
      if (longest == rows) {
        run_piece(
            {piece.left.row_range(first, count), piece.right, piece.out.row_range(first, count), piece.accumulate});
      } else if (longest == columns) {
        run_piece({piece.left, piece.right.column_range(first, count), piece.out.column_range(first, count),
                   piece.accumulate});
      } else {
        if (first > 0) job.finish();  // the second half adds to the first one's result
        run_piece(terms_of(piece, first, count));
      }
    }
  }

  void launch(const Product& piece) const {
    Lane& lane = job.next_lane();
    const Product staged{lane.input(piece.left), lane.input(piece.right), lane.output(piece.out, piece.accumulate),
                         piece.accumulate};
    queue(lane, modulus, method, tables, staged);
  }
};

}  // namespace

void ProductPlanner::queue_whole(Lane& lane, const Natural& modulus, const Product& product) {
  const bool needs_tables = choose_method(modulus, product) == Method::kResidue;
  queue_product(lane, modulus, needs_tables ? residue_constants(lane.card(), modulus) : nullptr, product);
}

void queue_product(Lane& lane, const Natural& modulus, const Word* tables, const Product& product) {
  queue(lane, modulus, choose_method(modulus, product), tables, product);
}

const Word* ProductPlanner::residue_constants(Card& card, const Natural& modulus) {
  if (tables_modulus_ != modulus) {
    const std::vector<Word> words = residue_tables(modulus);
    Lane& lane = card.setup_lane();
    std::shared_ptr<Word> tables = lane.allocate(words.size());
    const Extent extent{1, 1, words.size()};
    lane.upload(Matrices::dense(words.data(), extent, kWordBits),
                Matrices::dense(tables.get(), extent, kWordBits, Place::kDevice));
    lane.wait();
    tables_modulus_ = modulus;
    tables_ = std::move(tables);
  }
  return tables_.get();
}

void ProductPlanner::run(Job& job, const Natural& modulus, const Product& product) {
  const Method method = choose_method(modulus, product);
  Splitter{job, modulus, method, method == Method::kResidue ? residue_constants(job.card(), modulus) : nullptr}
      .run_stack(product);
  job.finish();
}

}  // namespace hashweave::cuda
