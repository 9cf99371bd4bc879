#include "hashweave/mp.hpp"

#include "base/size_classes.hpp"
#include "compute/backend.hpp"
#include "hashweave/error.hpp"

namespace hashweave::mp {
namespace {

std::size_t batch_size(std::span<const Natural> xs, std::span<const Natural> ys) {
  if (xs.size() != ys.size() && xs.size() != 1 && ys.size() != 1) {
    throw InputError("the lists have different lengths: " + std::to_string(xs.size()) + " and " +
                     std::to_string(ys.size()));
  }
  for (const std::span<const Natural> list : {xs, ys}) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (list[i].words().size() > kMaxBits / kWordBits) {
        throw InputError("the number at index " + std::to_string(i) + " has over " + std::to_string(kMaxBits) +
                         " bits");
      }
    }
  }
  return xs.size() == 1 ? ys.size() : xs.size();
}

// Calls visit(members, xs, ys) for batches of pairs of like lengths.
template <class Visit>
void for_each_class(std::span<const Natural> xs, std::span<const Natural> ys, std::size_t count, const Visit& visit) {
  const auto x = [&](std::size_t i) -> const Natural& { return xs[xs.size() == 1 ? 0 : i]; };
  const auto y = [&](std::size_t i) -> const Natural& { return ys[ys.size() == 1 ? 0 : i]; };
  for (const auto& [sizes, members] :
       group_by(count, [&](std::size_t i) { return std::pair(size_class(x(i).bits()), size_class(y(i).bits())); })) {
    visit(members, padded_stack(members, x, 2 * kWordBits), padded_stack(members, y, 2 * kWordBits));
  }
}

void deliver(const Matrices& results, std::span<const std::uint64_t> members, std::vector<Natural>& list) {
  for (std::size_t i = 0; i < members.size(); ++i) list[members[i]] = Natural::from_words(results.row(i, 0));
}

}  // namespace

std::vector<Natural> mul(std::span<const Natural> xs, std::span<const Natural> ys, Device device) {
  std::vector<Natural> products(batch_size(xs, ys));
  for_each_class(xs, ys, products.size(), [&](const auto& members, const Matrices& x, const Matrices& y) {
    const OwnedMatrices out = OwnedMatrices::on_host(x, (x.words + y.words) * kWordBits);
    device.backend().multiply_integers(x, y, out);
    deliver(out, members, products);
  });
  return products;
}

Division divmod(std::span<const Natural> xs, std::span<const Natural> ys, Device device) {
  const std::size_t count = batch_size(xs, ys);
  if (const auto zero = std::ranges::find(ys, Natural()); zero != ys.end()) {
    throw InputError("the divisor at index " + std::to_string(zero - ys.begin()) + " is zero");
  }
  Division result{std::vector<Natural>(count), std::vector<Natural>(count)};
  for_each_class(xs, ys, count, [&](const auto& members, const Matrices& x, const Matrices& y) {
    const OwnedMatrices quotients = OwnedMatrices::on_host(x, x.words * kWordBits);
    device.backend().divide_integers(x, y, quotients);
    deliver(quotients, members, result.quotients);
    deliver(x, members, result.remainders);
  });
  return result;
}

}  // namespace hashweave::mp
