// What the rest of the library sees of CUDA. A build without nvcc links absent.cpp in its place.
#pragma once

#include <functional>

#include "compute/backend.hpp"

namespace hashweave::cuda {

struct Census {
  std::vector<int> usable;            // ordinals, as far as is known
  std::vector<std::string> troubles;  // why each other card is left out, or why there is none
};

/// Starts CUDA at the first call. It opens a card only to settle a doubt about the first usable one.
Census census();
/// Of all the cards, usable or not.
int card_count();
/// Makes the card's context and loads the kernels there. Returns why it could not, and then tries again next time.
std::optional<std::string> open(int ordinal);

/// For a card that has been opened.
Backend& backend(int ordinal);

/// A rate that the card itself reaches, which bounds the kernels that lean on that unit.
struct CardRate {
  std::string name;
  double value;
  std::string unit;
};
std::vector<CardRate> measure_card(int ordinal);

/// What work() takes on that card, by CUDA events. Time on the host between backend calls is left out.
double seconds_on_card(int ordinal, const std::function<void()>& work);

}  // namespace hashweave::cuda
