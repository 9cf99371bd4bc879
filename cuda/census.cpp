// Which cards can be used. Opening one makes a context on it, which takes some 500 MB of its memory, so cards are
// opened only when they are asked for or when there is no other way to tell.
#include "cuda/backend.hpp"
#include "cuda/kernels.hpp"
#include "hashweave/error.hpp"

namespace hashweave::cuda {
namespace {

struct Candidate {
  std::string trouble;  // empty unless it is known not to work
  bool supported = true;
  bool doubtful = false;
  bool opened = false;
};

struct Machine {
  std::vector<Candidate> cards;  // by ordinal
  std::string why_none = "no GPU was found";
};

constinit BriefMutex machine_mutex;

Candidate inspect(int ordinal, int driver_version) try {
  const cudaDeviceProp& card = Card::get(ordinal).properties();
  if (card.major < 8) return {std::string(card.name) + " is older than sm_80, the oldest supported", false};
  int mode = 0;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, ordinal), "reading the card's properties");
  // A driver runs machine code from a later toolkit of its series, but cannot compile that toolkit's PTX.
  const bool may_not_load = driver_version < CUDART_VERSION && !has_machine_code_for(card.major);
  return {.trouble = {}, .doubtful = mode != cudaComputeModeDefault || may_not_load};
} catch (const DeviceError& error) {
  return {error.what()};
}

Machine inspect_machine() {
  int count = 0;
  int driver_version = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  const bool no_driver = cudaDriverGetVersion(&driver_version) == cudaSuccess && driver_version == 0;
  if (status != cudaSuccess) {
    cudaGetLastError();
    return {{}, no_driver ? "no NVIDIA driver is installed" : "the CUDA runtime says: " + explain(status)};
  }
  Machine machine;
  for (int ordinal = 0; ordinal < count; ++ordinal) machine.cards.push_back(inspect(ordinal, driver_version));
  if (count == 1) machine.cards.front().doubtful = true;  // its context cannot be on the wrong card
  return machine;
}

// The caller holds machine_mutex.
Machine& machine() {
  static Machine& found = *new Machine(inspect_machine());  // never destroyed: other threads may outlive main()
  return found;
}

void try_to_open(Candidate& card, int ordinal) {
  if (card.opened || !card.supported) return;
  try {
    const Selection selected(Card::get(ordinal));
    load_kernels();
    card = {.trouble = {}, .opened = true};
  } catch (const DeviceError& error) {
    card.trouble = error.what();
  }
}

}  // namespace

Census census() {
  const std::scoped_lock lock(machine_mutex);
  Census census;
  for (int ordinal = 0; Candidate& card : machine().cards) {
    // Opening a card in exclusive mode takes it from other processes, so the search ends at the first that works.
    if (card.doubtful && card.trouble.empty() && census.usable.empty()) try_to_open(card, ordinal);
    if (card.trouble.empty()) {
      census.usable.push_back(ordinal);
    } else {
      census.troubles.push_back("cuda:" + std::to_string(ordinal) + ": " + card.trouble);
    }
    ++ordinal;
  }
  if (machine().cards.empty()) census.troubles.push_back(machine().why_none);
  return census;
}

int card_count() {
  const std::scoped_lock lock(machine_mutex);
  return static_cast<int>(machine().cards.size());
}

std::optional<std::string> open(int ordinal) {
  const std::scoped_lock lock(machine_mutex);
  Candidate& card = machine().cards[ordinal];
  try_to_open(card, ordinal);
  return card.opened ? std::nullopt : std::optional(card.trouble);
}

}  // namespace hashweave::cuda
