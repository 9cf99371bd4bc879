#include "cuda/runtime.hpp"

#include <utility>

#include "base/threads.hpp"
#include "hashweave/error.hpp"

namespace hashweave::cuda {
namespace {

constexpr std::size_t kPinnedBlockWords = std::size_t{1} << 20;
constexpr std::size_t kPinnedWordsKept = std::size_t{16} << 20;
constexpr std::size_t kDefaultSharedBytes = std::size_t{48} << 10;
constexpr std::size_t kBytesPerCopyTask = std::size_t{1} << 20;

Extent distinct_extent(const Matrices& view) {
  return {view.matrix_pitch == 0 ? 1 : view.count, view.rows, view.columns};
}

Matrices dense_like(const Matrices& view, const Word* data, Place place) {
  const Matrices dense = Matrices::dense(data, distinct_extent(view), view.words * kWordBits, place).below(view.bits);
  return view.matrix_pitch == 0 ? dense.repeated(view.count) : dense;
}

// One core cannot copy as fast as PCIe.
void copy_on_host(const Matrices& from, const Matrices& to) {
  const bool flat = from.is_dense() && to.is_dense();
  const std::size_t run = flat ? kBytesPerCopyTask / sizeof(Word) : from.columns * from.words;
  const std::size_t total = from.bytes() / sizeof(Word);
  parallel_for(divide_up(total, run), run / 2, [&](std::size_t i) {
    if (flat) {
      std::copy_n(from.data + i * run, std::min(run, total - i * run), to.data + i * run);
    } else {
      std::copy_n(from.at(i / from.rows, i % from.rows), run, to.at(i / from.rows, i % from.rows));
    }
  });
}

}  // namespace

std::string explain(cudaError_t status) {
  std::string text = cudaGetErrorString(status);
  switch (status) {
    case cudaErrorInitializationError:
      return text + " (CUDA does not survive fork: start processes with spawn)";
    case cudaErrorDevicesUnavailable:
      return text + " (another process holds the card)";
    case cudaErrorUnsupportedPtxVersion:
      return text + " (the driver is too old for the kernels: update it)";
    default:
      return text;
  }
}

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next caller of CUDA in this thread would be blamed
  throw DeviceError(std::string("CUDA failed while ") + doing + ": " + explain(status));
}

std::shared_ptr<Word> Lane::allocate(std::size_t words) {
  if (words == 0) return {};
  void* memory = nullptr;
  const std::size_t bytes = words * sizeof(Word);
  check(card_.pool_ != nullptr ? cudaMallocFromPoolAsync(&memory, bytes, card_.pool_, stream())
                               : cudaMalloc(&memory, bytes),
        "allocating device memory");
  return {static_cast<Word*>(memory), [this](Word* freed) { card_.free(freed, stream()); }};
}

Matrices Lane::temporary_like(const Matrices& view) {
  return dense_like(view, temporaries_.emplace_back(allocate(view.bytes() / sizeof(Word))).get(), Place::kDevice);
}

Word* Lane::pinned(std::size_t words) {
  words = round_up(words, 64);
  auto block = std::ranges::find_if(pinned_, [&](const Pinned& pinned) { return pinned.words - pinned.used >= words; });
  if (block == pinned_.end()) {
    std::erase_if(pinned_, [](const Pinned& pinned) { return pinned.used == 0; });
    const std::size_t size = round_up(words, kPinnedBlockWords);
    void* memory = nullptr;
    check(cudaMallocHost(&memory, size * sizeof(Word)), "allocating pinned memory");
    const auto release = [this](Word* freed) { card_.defer(cudaFreeHost(freed)); };
    block = pinned_.insert(pinned_.end(), {std::shared_ptr<Word>(static_cast<Word*>(memory), release), size, 0});
  }
  block->used += words;
  return block->memory.get() + block->used - words;
}

// Asking CUDA costs more than staging a small view does.
bool Lane::is_pinned(const Matrices& host) const {
  if (!host.has_even_rows() || host.row_pitch * sizeof(Word) > card_.properties_.memPitch) return false;
  const auto holds = [&](const Pinned& block) {
    return std::less_equal()(block.memory.get(), host.data) && std::less()(host.data, block.memory.get() + block.used);
  };
  if (std::ranges::any_of(pinned_, holds)) return true;
  if (host.bytes() < kBytesPerCopyTask) return false;
  return std::ranges::all_of(std::array{host.data, &host.row(host.count - 1, host.rows - 1).back()},
                             [](const Word* end) {
                               cudaPointerAttributes found{};
                               check(cudaPointerGetAttributes(&found, end), "looking up an address");
                               return found.type == cudaMemoryTypeHost;
                             });
}

void Lane::transfer(const Matrices& from, const Matrices& to, cudaMemcpyKind kind) const {
  const char* const doing = kind == cudaMemcpyHostToDevice ? "copying to the card" : "copying from the card";
  const Matrices& host = kind == cudaMemcpyHostToDevice ? from : to;
  if (host.matrix_pitch == 0 || (from.is_dense() && to.is_dense()))
    return check(cudaMemcpyAsync(to.data, from.data, host.bytes(), kind, stream()), doing);
  check(cudaMemcpy2DAsync(to.data, to.row_pitch * sizeof(Word), from.data, from.row_pitch * sizeof(Word),
                          host.row(0, 0).size_bytes(), host.count * host.rows, kind, stream()),
        doing);
}

void Lane::upload(const Matrices& host, const Matrices& device) {
  if (host.matrix_pitch != 0 && is_pinned(host)) return transfer(host, device, cudaMemcpyHostToDevice);
  const Matrices staged = dense_like(host, pinned(host.bytes() / sizeof(Word)), Place::kHost);
  copy_on_host(host, staged);
  transfer(staged, device, cudaMemcpyHostToDevice);
}

void Lane::download(const Matrices& device, const Matrices& host) {
  if (host.matrix_pitch != 0 && is_pinned(host)) return transfer(device, host, cudaMemcpyDeviceToHost);
  const Matrices staged = dense_like(host, pinned(host.bytes() / sizeof(Word)), Place::kHost);
  transfer(device, staged, cudaMemcpyDeviceToHost);
  arrivals_.push_back({staged, host});
}

Matrices Lane::input(const Matrices& view) {
  if (view.place == Place::kDevice) return view;
  const Matrices copy = temporary_like(view);
  upload(view, copy);
  return copy;
}

Matrices Lane::output(const Matrices& view, bool read) {
  if (view.place == Place::kDevice) return view;
  return outputs_.emplace_back(read ? input(view) : temporary_like(view), view).from;
}

void Lane::start(const void* kernel, std::size_t blocks, unsigned threads, std::size_t shared_bytes, void** parameters,
                 bool cooperative) {
  if (blocks > INT32_MAX) throw DeviceError("the operation needs more thread blocks than one launch can have");
  if (shared_bytes > kDefaultSharedBytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(shared_bytes)),
          "reserving shared memory");
  }
  const auto launch = cooperative ? cudaLaunchCooperativeKernel : cudaLaunchKernel;
  check(launch(kernel, dim3(blocks), dim3(threads), parameters, shared_bytes, stream()), "launching a kernel");
}

Event Lane::record() const {
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created), "creating an event");
  Event event(created, [&card = card_](cudaEvent_t done) { card.defer(cudaEventDestroy(done)); });
  check(cudaEventRecord(created, stream()), "recording an event");
  return event;
}

double seconds_between(const Event& start, const Event& stop) {
  float milliseconds = 0;
  check(cudaEventSynchronize(start.get()), "timing kernels");
  check(cudaEventSynchronize(stop.get()), "timing kernels");
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing kernels");
  return 1e-3 * milliseconds;
}

void Lane::await(const Event& event) const {
  check(cudaStreamWaitEvent(stream(), event.get(), 0), "ordering two streams");
}

void Lane::pause() const {
  check(cudaStreamSynchronize(stream()), "running kernels");
  check_interrupt();
}

void Lane::begin() {
  if (!stream_) {
    cudaStream_t created = nullptr;
    check(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(created, [this](cudaStream_t stream) { card_.defer(cudaStreamDestroy(stream)); });
  }
  busy_ = true;
  if (card_.stopwatch_ && !card_.stopwatch_->job_start) card_.stopwatch_->job_start = record();
}

void Lane::send_outputs() {
  for (const Transfer& copy : std::exchange(outputs_, {})) download(copy.from, copy.to);
  temporaries_.clear();
}

void Lane::finish() {
  if (!busy_) return;
  send_outputs();
  if (auto& watch = card_.stopwatch_)
    watch->this_job = std::max(watch->this_job, seconds_between(watch->job_start, record()));
  check(cudaStreamSynchronize(stream()), "running kernels");
  busy_ = false;
  for (const Transfer& copy : arrivals_) copy_on_host(copy.from, copy.to);
  for (const auto& work : followers_) work();
  forget();
}

void Lane::wait() {
  finish();
  begin();
}

void Lane::forget() noexcept {
  outputs_.clear();
  arrivals_.clear();
  temporaries_.clear();
  if (std::exchange(busy_, false)) card_.defer(cudaStreamSynchronize(stream()));
  followers_.clear();
  held_.clear();
  for (Pinned& pinned : pinned_) pinned.used = 0;
}

Card::Card(int ordinal) : ordinal_(ordinal) {
  check(cudaGetDeviceProperties(&properties_, ordinal), "reading the card's properties");
}

Card& Card::get(int ordinal) {
  static constinit BriefMutex mutex;
  const std::scoped_lock lock(mutex);
  static auto& cards = *new std::map<int, Card*>;
  Card*& card = cards[ordinal];
  if (card == nullptr) card = new Card(ordinal);
  return *card;
}

double Card::time(const std::function<void()>& work) {
  const auto exchange = [&](std::optional<Stopwatch> next) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(stopwatch_, std::move(next)).value_or(Stopwatch{}).earlier_jobs;
  };
  exchange(Stopwatch{});
  try {
    work();
  } catch (...) {
    exchange(std::nullopt);
    throw;
  }
  return exchange(std::nullopt);
}

void Card::defer(cudaError_t status) noexcept {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  deferred_ = status;
}

void Card::free(Word* memory, cudaStream_t stream) noexcept {
  std::optional<Selection> selected;  // a thread that has no context would get one on device 0
  try {
    selected.emplace(*this);
  } catch (const DeviceError&) {
    defer(cudaErrorDeviceUninitialized);
  }
  defer(pool_ != nullptr ? cudaFreeAsync(memory, stream) : cudaFree(memory));
}

Lane& Card::setup_lane() {
  setup_lane_.begin();
  return setup_lane_;
}

Job::Job(Card& card) : card_(card), lock_(card.mutex_), selection_(card) {
  check(card_.deferred_.exchange(cudaSuccess), "cleaning up after an earlier operation");

  if (card_.pool_ == nullptr && card_.properties_.memoryPoolsSupported != 0) {
    // A pool of our own, so that keeping freed memory does not change the default pool for other libraries.
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location = {cudaMemLocationTypeDevice, {card_.ordinal_}};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &wanted), "creating a memory pool");
    card_.pool_ = pool;
    std::uint64_t kept = card_.properties_.totalGlobalMem / 4;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "setting up the memory pool");
  }
}

Job::~Job() {
  if (auto& watch = card_.stopwatch_) watch = Card::Stopwatch{watch->earlier_jobs + watch->this_job};
  card_.setup_lane_.forget();
  const auto tidy = [](Lane& lane) {
    lane.forget();
    std::erase_if(lane.pinned_, [](const Lane::Pinned& pinned) { return pinned.words > kPinnedWordsKept; });
  };
  std::ranges::for_each(card_.lanes_, tidy);
  tidy(card_.share_lane_);
}

Lane& Job::next_lane() {
  for (Lane& lane : card_.lanes_) lane.send_outputs();
  Lane& lane = card_.lanes_[turn_++ % card_.lanes_.size()];
  lane.finish();
  check_interrupt();
  lane.begin();
  return lane;
}

void Job::finish() {
  for (Lane& lane : card_.lanes_) lane.send_outputs();
  for (std::size_t i = 0; i < card_.lanes_.size(); ++i) card_.lanes_[(turn_ + i) % card_.lanes_.size()].finish();
  turn_ = 0;
}

void Job::beside_pieces(const std::function<void(Lane&)>& work) {
  check_interrupt();
  card_.share_lane_.begin();
  work(card_.share_lane_);
  card_.share_lane_.finish();
}

std::size_t Job::free_bytes() const {
  std::size_t unclaimed = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  check(cudaMemGetInfo(&unclaimed, &total), "asking for free memory");
  if (card_.pool_ == nullptr) return unclaimed;
  check(cudaMemPoolGetAttribute(card_.pool_, cudaMemPoolAttrReservedMemCurrent, &reserved), "asking for free memory");
  check(cudaMemPoolGetAttribute(card_.pool_, cudaMemPoolAttrUsedMemCurrent, &used), "asking for free memory");
  return unclaimed + (reserved - std::min(used, reserved));
}

std::size_t Job::piece_bytes(std::size_t wanted) const {
  // Asking costs more than a small operation does.
  constexpr std::size_t kAlwaysThere = std::size_t{256} << 10;
  return wanted <= kAlwaysThere ? wanted : std::min(wanted, free_bytes() / (2 * card_.lanes_.size()));
}

}  // namespace hashweave::cuda
