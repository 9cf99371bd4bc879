#pragma once

#include "cuda/kernels.hpp"

namespace hashweave::cuda {

/// Picks a product's kernel, and cuts the product into pieces that overlap their copies and fit the card.
class ProductPlanner {
 public:
  /// The views may be in either place. The job is finished on return.
  void run(Job& job, const Natural& modulus, const Product& product);
  /// Queues a product of views on the card, without cutting it.
  void queue_whole(Lane& lane, const Natural& modulus, const Product& product);

  /// On the card, for a modulus that the tensor kernels take. They last until another modulus is asked for.
  const Word* residue_constants(Card& card, const Natural& modulus);

 private:
  Natural tables_modulus_;
  std::shared_ptr<Word> tables_;
};

/// Queues a product of views on the card, whole, with the kernel that suits it.
void queue_product(Lane& lane, const Natural& modulus, const Word* tables, const Product& product);

/// What a view takes on the card while it is staged there.
inline std::size_t staged_bytes(const Matrices& view) { return view.place == Place::kHost ? view.bytes() : 0; }

}  // namespace hashweave::cuda
