#pragma once

#include "cuda/product_plan.hpp"

namespace hashweave::cuda {

/// Calls the stage with a queue on the job's card, and waits for all that it queues. One thread drives the card: the
/// share has a stream of its own, and its slices take three more in turn.
void run_on_card_queue(Job& job, ProductPlanner& products, Range share, const Stage& stage);

}  // namespace hashweave::cuda
