#include "cuda/card_queue.hpp"

namespace hashweave {

struct KeptBuffer {
  const cuda::Card* card;
  std::optional<Buffer> buffer;  // empty once it has had to make room
};

namespace cuda {
namespace {

// Other libraries may share the card, so kept buffers take a small part of it.
constexpr std::size_t kKeptShareOfCard = 8;
constexpr std::size_t kMaxKeptBytes = std::size_t{1} << 30;
constexpr std::size_t kMaxKeptBuffers = 256;

class CardQueue final : public Queue {
 public:
  CardQueue(Job& job, ProductPlanner& products, Lane& lane, Event parent)
      : job_(job), products_(products), lane_(lane), parent_(std::move(parent)) {}

  // The work passed to then() may use the queue, so the lane owns the queue until that has run.
  static void run(Job& job, ProductPlanner& products, Lane& lane, Event parent, Range range, const Stage& stage) {
    const auto queue = std::make_shared<CardQueue>(job, products, lane, std::move(parent));
    lane.then([queue] {});
    stage(*queue, range);
    for (const auto& [buffer, host] : queue->outputs_) lane.download(queue->use(buffer), host);
  }

  Matrices staging(Extent extent, unsigned bits) override {
    return Matrices::dense(lane_.pinned(extent.elements() * words_for(bits)), extent, bits);
  }

  Buffer input(const Matrices& host) override {
    Buffer buffer = allocate_like(host);
    lane_.upload(host, use(buffer));
    return buffer;
  }

  [[nodiscard]] bool reads_in_place(const Matrices& host) const override { return lane_.is_pinned(host); }

  Buffer output(const Matrices& host) override { return outputs_.emplace_back(allocate_like(host), host).first; }

  Buffer allocate(Extent extent, unsigned bits) override {
    const std::shared_ptr<Word> memory = lane_.allocate(extent.elements() * words_for(bits));
    return Buffer({Matrices::dense(memory.get(), extent, bits, Place::kDevice), memory});
  }

  void copy(const Buffer& from, const Buffer& to) override { copy_numbers(lane_, use(from), use(to)); }

  void random_words(std::span<const std::uint64_t> seeds, const Buffer& out) override {
    cuda::random_words(lane_, lane_.input(seeds), use(out));
  }

  void product(const Natural& modulus, const Buffer& left, const Buffer& right, const Buffer& out) override {
    products_.queue_whole(lane_, modulus, {use(left), use(right), use(out), false});
  }

  void eliminate(Goal goal, const Natural& modulus, const Buffer& tableaus, const Buffer& pivots) override {
    const auto as_pivots = [&](const Buffer& list) { return reinterpret_cast<std::int32_t*>(use(list).data); };
    if (blocks_are_faster(lane_.card(), modulus, use(tableaus))) {
      return eliminate_by_blocks(lane_, goal, modulus, products_.residue_constants(lane_.card(), modulus),
                                 use(tableaus), as_pivots(pivots));
    }
    const Buffer none = allocate(pivots.extent(), kWordBits);
    static_assert(kNoPivot == -1);
    check(cudaMemsetAsync(as_pivots(none), 0xFF, use(none).bytes(), lane_.stream()), "filling memory");
    if (goal == Goal::kPivots) {
      eliminate_without_division(lane_, modulus, use(tableaus), as_pivots(none), as_pivots(pivots));
    } else {
      cuda::eliminate(lane_, modulus, use(tableaus), as_pivots(none), as_pivots(pivots), {});
    }
  }

  void then(std::function<void()> work) override { lane_.then(std::move(work)); }

  void split(std::size_t count, std::size_t item_bytes, const Stage& stage) override {
    const Event so_far = lane_.record();
    for_each_run(count, (tuning.slice_mib << 20) / item_bytes, [&](std::size_t first, std::size_t length) {
      run(job_, products_, job_.next_lane(), so_far, {first, length}, stage);
    });
    job_.finish();
  }

  void await_parent() override { lane_.await(parent_); }

  [[nodiscard]] bool keeps_buffers() const override { return true; }

  std::shared_ptr<KeptBuffer> keep(const Buffer& buffer) override {
    Card& card = lane_.card();
    const auto handle = std::make_shared<KeptBuffer>(&card, buffer);
    card.kept.push_back(handle);
    std::erase_if(card.kept, [](const auto& kept) { return kept.expired(); });
    const std::size_t room = std::min(kMaxKeptBytes, card.properties().totalGlobalMem / kKeptShareOfCard);
    std::size_t bytes = 0;
    for (const auto& kept : card.kept) bytes += bytes_in(kept.lock());
    for (; !card.kept.empty() && (bytes > room || card.kept.size() > kMaxKeptBuffers); card.kept.pop_front()) {
      const std::shared_ptr<KeptBuffer> oldest = card.kept.front().lock();
      bytes -= bytes_in(oldest);
      if (oldest) oldest->buffer.reset();
    }
    return handle;
  }

  std::optional<Buffer> find(const KeptBuffer& kept) override {
    return kept.card == &lane_.card() ? kept.buffer : std::nullopt;
  }

 private:
  static std::size_t bytes_in(const std::shared_ptr<KeptBuffer>& kept) {
    return kept && kept->buffer ? kept->buffer->for_backend().bytes() : 0;
  }

  Buffer allocate_like(const Matrices& host) { return allocate(host, host.words * kWordBits).below(host.bits); }

  // Memory is freed in the order of the lane that allocated it, which may be another.
  const Matrices& use(const Buffer& buffer) {
    lane_.hold(buffer.for_backend().storage);
    return buffer.for_backend();
  }

  Job& job_;
  ProductPlanner& products_;
  Lane& lane_;
  Event parent_;
  std::vector<std::pair<Buffer, Matrices>> outputs_;
};

}  // namespace

void run_on_card_queue(Job& job, ProductPlanner& products, Range share, const Stage& stage) {
  job.beside_pieces([&](Lane& lane) { CardQueue::run(job, products, lane, {}, share, stage); });
}

}  // namespace cuda
}  // namespace hashweave
