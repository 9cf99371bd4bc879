#include "compute/host_queue.hpp"

#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {
namespace {

class HostQueue final : public Queue {
 public:
  explicit HostQueue(Backend& backend) : backend_(backend) {}

  void finish() const {
    for (const auto& work : followers_) work();
  }

  Matrices staging(Extent extent, unsigned bits) override {
    return staged_.emplace_back(OwnedMatrices::on_host(extent, bits));
  }
  Buffer input(const Matrices& host) override { return Buffer({host, nullptr}); }
  [[nodiscard]] bool reads_in_place(const Matrices& /*host*/) const override { return true; }
  Buffer output(const Matrices& host) override { return input(host); }
  Buffer allocate(Extent extent, unsigned bits) override { return Buffer(OwnedMatrices::on_host(extent, bits)); }

  void copy(const Buffer& from, const Buffer& to) override { copy_numbers(from.for_backend(), to.for_backend()); }
  void random_words(std::span<const std::uint64_t> seeds, const Buffer& out) override {
    backend_.random_words(seeds, out.for_backend());
  }
  void product(const Natural& modulus, const Buffer& left, const Buffer& right, const Buffer& out) override {
    backend_.product(modulus, left.for_backend(), right.for_backend(), out.for_backend(), false);
  }
  void eliminate(Goal goal, const Natural& modulus, const Buffer& tableaus, const Buffer& pivots) override {
    const std::span list(reinterpret_cast<std::int32_t*>(pivots.for_backend().data), pivots.extent().elements());
    std::ranges::fill(list, kNoPivot);
    goal == Goal::kPivots ? backend_.find_pivots(modulus, tableaus.for_backend(), list, {})
                          : backend_.eliminate(modulus, tableaus.for_backend(), list, {});
  }

  void then(std::function<void()> work) override { followers_.push_back(std::move(work)); }
  void split(std::size_t count, std::size_t /*item_bytes*/, const Stage& stage) override {
    run_on_host_queue(backend_, {0, count}, stage);
  }
  void await_parent() override {}

  [[nodiscard]] bool keeps_buffers() const override { return false; }
  std::shared_ptr<KeptBuffer> keep(const Buffer& /*buffer*/) override { return nullptr; }
  std::optional<Buffer> find(const KeptBuffer& /*kept*/) override { return std::nullopt; }

 private:
  Backend& backend_;
  std::vector<OwnedMatrices> staged_;
  std::vector<std::function<void()>> followers_;
};

}  // namespace

void run_on_host_queue(Backend& backend, Range share, const Stage& stage) {
  HostQueue queue(backend);
  stage(queue, share);
  queue.finish();
}

void Backend::run(std::size_t count, ItemCost cost, const Stage& stage) {
  constexpr std::size_t kShareBytes = std::size_t{16} << 20;
  for_each_run(count, kShareBytes / cost.bytes, [&](std::size_t first, std::size_t length) {
    check_interrupt();
    run_on_host_queue(*this, {first, length}, stage);
  });
}

}  // namespace hashweave
