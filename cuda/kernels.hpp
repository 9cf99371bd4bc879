// The kernel families. Each call queues its work on a lane, and takes views in device memory. The first
// call for a card also checks the family against the reference.
#pragma once

#include "compute/powers.hpp"
#include "cuda/known_answers.hpp"

namespace hashweave::cuda {

/// Throws DeviceError if the current card's driver cannot load the kernels.
void load_kernels();
/// Whether this build was compiled for that major architecture, so that the driver need not compile its PTX.
bool has_machine_code_for(int major);

struct Product {
  Matrices left, right, out;
  bool accumulate;
};

/// Word products in one launch outside the tensor cores: under a tenth of a second, so that work can be interrupted.
inline double launch_work(const Card& card) { return 2e9 * static_cast<double>(card.multiprocessors()); }
/// Those of one modular product.
inline double product_work(const Natural& modulus) { return 2.0 * modulus.words().size() * modulus.words().size(); }

/// The tensor-core kernels take moduli of up to this many bits, and add up this many terms in one launch.
inline constexpr unsigned kTensorModulusBits = 257;
inline constexpr std::size_t kTensorTerms = 128;
/// By how many words they scale a modulus up (see symbols.cuh).
inline unsigned tensor_word_offset(const Natural& modulus) { return (kTensorModulusBits - modulus.bits()) / kWordBits; }

/// On byte planes, for left entries of at most 32 bits.
void encode_product(Lane& lane, const Natural& modulus, const Product& product);

/// On residues modulo 16-bit primes, for any entries. `tables` is a device copy of residue_tables(modulus).
void residue_product(Lane& lane, const Natural& modulus, const Word* tables, const Product& product);
std::vector<Word> residue_tables(const Natural& modulus);
std::size_t residue_scratch_bytes(const Matrices& left);

/// For any modulus and shape.
void tiled_product(Lane& lane, const Natural& modulus, const Product& product);

/// As Backend::eliminate, with the pivots read from one array and written to another.
void eliminate(Lane& lane, const Natural& modulus, const Matrices& tableaus, const std::int32_t* pivots_before,
               std::int32_t* pivots_after, const Matrices& pivot_products);
/// The steps alone, on tableaus that need not be dense and are not changed. Row 0 of each result has the numerators and
/// then their common denominator, as wide as engine_words(). Row 1 is free.
OwnedMatrices eliminate_without_division(Lane& lane, const Natural& modulus, const Matrices& tableaus,
                                         const std::int32_t* pivots_before, std::int32_t* pivots_after);
/// By Fermat's theorem, for stacks of 1 x 1 matrices.
void invert_each(Lane& lane, ChainEngine& engine, const Natural& modulus, const Matrices& numbers,
                 const Matrices& inverses);
std::size_t elimination_scratch_bytes(const Natural& modulus, const Matrices& tableaus);

/// Elimination of fresh tableaus with no more rows than columns, nearly all of it in tensor-core products. It pivots on
/// the diagonal; a matrix that has a zero there is left as it was, with kNoPivot for every row.
void eliminate_by_blocks(Lane& lane, Goal goal, const Natural& modulus, const Word* tables, const Matrices& tableaus,
                         std::int32_t* pivots);
bool blocks_are_faster(const Card& card, const Natural& modulus, const Matrices& tableaus);
std::size_t block_elimination_scratch_bytes(const Matrices& tableaus);

/// The words from one number to the next in a ChainEngine for this law.
unsigned engine_words(const GroupLaw& law);
std::unique_ptr<ChainEngine> make_engine(Lane& lane, const GroupLaw& law);
std::unique_ptr<ChainEngine> make_curve_engine(Lane& lane);

void elementwise(Lane& lane, Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                 const Matrices& out);
void multiply_integers(Lane& lane, const Matrices& a, const Matrices& b, const Matrices& out);
void divide_integers(Lane& lane, const Matrices& numbers, const Matrices& divisors, const Matrices& quotients);

struct SurveyResult {
  unsigned long long first_not_below = ~0ULL;  // the type that atomicMin takes
  unsigned bits = 0;
};
void survey(Lane& lane, const Matrices& numbers, const Word* bound, SurveyResult* result);
void move(Lane& lane, Direction direction, Word* first, const std::int64_t* offsets, const Matrices& dense);
void copy(Lane& lane, const StridedCopy& copy);
/// As Queue::copy.
void copy_numbers(Lane& lane, const Matrices& from, const Matrices& to);
void random_words(Lane& lane, const std::uint64_t* seeds, const Matrices& out);

}  // namespace hashweave::cuda
