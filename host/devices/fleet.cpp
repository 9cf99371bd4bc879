#include "devices/fleet.hpp"

#include <atomic>

#include "base/threads.hpp"
#include "compute/host_backend.hpp"

namespace hashweave {
namespace {

Matrices on_host(Matrices view) {
  view.place = Place::kHost;
  return view;
}

/// Calls work(member, first, length) side by side. Batches too short to share go to the members in turn.
template <class Work>
void share(std::size_t members, std::size_t count, const Work& work) {
  static std::atomic<std::size_t> turn = 0;
  const std::size_t parts = std::min(members, count);
  const std::size_t start = turn.fetch_add(parts);
  side_by_side(parts, [&](std::size_t part) {
    const std::size_t first = count * part / parts;
    work((start + part) % members, first, count * (part + 1) / parts - first);
  });
}

class FleetTable final : public PowerTable {
 public:
  explicit FleetTable(std::vector<std::unique_ptr<PowerTable>> each) : each_(std::move(each)) {}

  void evaluate(const Matrices& exponents, const Matrices& out) const override {
    share(each_.size(), out.rows, [&](std::size_t member, std::size_t first, std::size_t rows) {
      each_[member]->evaluate(on_host(exponents).row_range(first, rows), on_host(out).row_range(first, rows));
    });
  }
  bool build(double share) override {
    std::atomic<bool> finished = true;
    side_by_side(each_.size(), [&](std::size_t member) {
      if (!each_[member]->build(share)) finished = false;
    });
    return finished;
  }

  static TableWork one_share(TableWork work, std::size_t members) {
    work.rows = divide_up(work.rows, members);
    return work;
  }

 private:
  std::vector<std::unique_ptr<PowerTable>> each_;
};

class Fleet final : public HostBackend {
 public:
  Fleet(std::string name, std::vector<Backend*> members) : name_(std::move(name)), members_(std::move(members)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::string description() const override {
    std::string text;
    for (const Backend* member : members_) text += (text.empty() ? "" : " and ") + member->name();
    return text + " together";
  }
  [[nodiscard]] bool is_gpu() const override { return members_.front()->is_gpu(); }

  void run(std::size_t count, ItemCost cost, const Stage& stage) override {
    // A batch always starts on the first card, so that later steps find the buffers that each card has kept.
    const std::size_t parts = std::min(members_.size(), count);
    side_by_side(parts, [&](std::size_t part) {
      const std::size_t first = count * part / parts;
      members_[part]->run(count * (part + 1) / parts - first, cost,
                          [&](Queue& queue, Range own) { stage(queue, {first + own.first, own.count}); });
    });
  }
  [[nodiscard]] std::size_t parallelism() const override { return members_.size() * members_.front()->parallelism(); }

  void elementwise(Operation operation, const Natural& modulus, const Matrices& a, const Matrices& b,
                   const Matrices& out) override {
    by_matrix(a, b, out, [&](Backend& member, auto... parts) { member.elementwise(operation, modulus, parts...); });
  }
  void multiply_integers(const Matrices& a, const Matrices& b, const Matrices& out) override {
    by_matrix(a, b, out, [](Backend& member, auto... parts) { member.multiply_integers(parts...); });
  }
  void divide_integers(const Matrices& numbers, const Matrices& divisors, const Matrices& quotients) override {
    by_matrix(numbers, divisors, quotients, [](Backend& member, auto... parts) { member.divide_integers(parts...); });
  }
  void product(const Natural& modulus, const Matrices& left, const Matrices& right, const Matrices& out,
               bool accumulate) override {
    by_matrix(left, right, out, [&](Backend& member, auto... parts) { member.product(modulus, parts..., accumulate); });
  }
  void power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents, const Matrices& out) override {
    by_matrix(bases, exponents, out, [&](Backend& member, auto... parts) { member.power(law, parts...); });
  }
  void multi_power(const GroupLaw& law, const Matrices& bases, const Matrices& exponents,
                   const Matrices& out) override {
    by_matrix(bases, exponents, out, [&](Backend& member, auto... parts) { member.multi_power(law, parts...); });
  }

  void eliminate(const Natural& modulus, const Matrices& tableaus, std::span<std::int32_t> pivots,
                 const Matrices& pivot_products) override {
    share(members_.size(), tableaus.count, [&](std::size_t member, std::size_t first, std::size_t count) {
      members_[member]->eliminate(
          modulus, on_host(tableaus).matrices(first, count),
          pivots.subspan(first * tableaus.rows, count * tableaus.rows),
          pivot_products.data == nullptr ? Matrices{} : on_host(pivot_products).matrices(first, count));
    });
  }

  std::unique_ptr<PowerTable> tabulate(const GroupLaw& law, const Matrices& bases, const TableWork& work) override {
    std::vector<std::unique_ptr<PowerTable>> each(members_.size());
    side_by_side(each.size(), [&](std::size_t member) {
      each[member] = members_[member]->tabulate(law, on_host(bases), FleetTable::one_share(work, each.size()));
    });
    return std::ranges::all_of(each, [](const auto& table) { return table != nullptr; })
               ? std::make_unique<FleetTable>(std::move(each))
               : nullptr;
  }

  std::size_t default_table_bytes() override {
    std::size_t least = SIZE_MAX;
    for (Backend* member : members_) least = std::min(least, member->default_table_bytes());
    return least;
  }

 private:
  template <class Call>
  void by_matrix(const Matrices& a, const Matrices& b, const Matrices& out, const Call& call) const {
    share(members_.size(), out.count, [&](std::size_t member, std::size_t first, std::size_t count) {
      call(*members_[member], on_host(a).matrices(first, count), on_host(b).matrices(first, count),
           on_host(out).matrices(first, count));
    });
  }

  std::string name_;
  std::vector<Backend*> members_;
};

}  // namespace

std::unique_ptr<Backend> make_fleet(std::string name, std::vector<Backend*> members) {
  return std::make_unique<Fleet>(std::move(name), std::move(members));
}

}  // namespace hashweave
