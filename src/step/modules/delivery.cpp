#include "step/modules/delivery.hpp"

#include <algorithm>
#include <tuple>

#include "base/sort_unique.hpp"

namespace starling::engine {

using Envelope = Mailbag::Envelope;

Delivery::Delivery(const Runtime& runtime, const Domain& domain, std::vector<Mailbag> bags)
    : tree_(domain.tree), bags_(std::move(bags)) {
  if (runtime.world.size() > 1) swap_with_others(runtime.world);
  std::erase_if(bags_, [](const Mailbag& bag) { return bag.envelopes.empty(); });
  if (bags_.empty()) return;
  const auto cell_of = [](const Envelope& envelope) { return envelope.to.cell; };
  const float cost = 30 * static_cast<float>(bags_[0].envelopes.size());
  cells_ = runtime.scheduler.collect<CellId>({.kind = "feedback", .cost = cost}, bags_.size(),
                                             [&](std::size_t i, std::vector<CellId>& numbers) {
                                               std::ranges::stable_sort(bags_[i].envelopes, {}, cell_of);
                                               for (const Envelope& envelope : bags_[i].envelopes) {
                                                 if (numbers.empty() || numbers.back() != envelope.to.cell)
                                                   numbers.push_back(envelope.to.cell);
                                               }
                                             });
  sort_unique(cells_);
  for (CellId& cell : cells_) cell = tree_.cell_numbered(cell);
}

// A package goes once to each rank that has a letter of it.
void Delivery::swap_with_others(const comm::World& world) {
  std::vector<std::vector<Package>> packages(world.size());
  std::vector<std::vector<Envelope>> envelopes(world.size());
  std::vector<const Package*> last(world.size());
  for (Mailbag& bag : bags_) {
    std::erase_if(bag.envelopes, [&](Envelope envelope) {
      const int owner = tree_.owner(tree_.top_leaf_holding(envelope.to.cell));
      if (owner == world.rank()) return false;
      const Package* package = &bag.packages[envelope.package];
      if (std::exchange(last[owner], package) != package) packages[owner].push_back(*package);
      envelope.package = static_cast<std::uint32_t>(packages[owner].size() - 1);
      envelopes[owner].push_back(envelope);
      return true;
    });
  }
  packages = world.exchange(std::move(packages));
  envelopes = world.exchange(std::move(envelopes));
  for (int peer = 0; peer < world.size(); ++peer)
    bags_.push_back({std::move(packages[peer]), std::move(envelopes[peer])});
}

void Delivery::hand_out(CellId id, const Reader& read) const {
  struct Addressed {
    std::uint32_t index, loop;
    std::uint64_t sender;
    Letter letter;
  };
  std::vector<Addressed> all;
  for (const Mailbag& bag : bags_) {
    for (const Envelope& envelope : std::ranges::equal_range(
             bag.envelopes, tree_.number(id), {}, [](const Envelope& one) { return one.to.cell; })) {
      const Package& package = bag.packages[envelope.package];
      all.push_back({envelope.to.index,
                     package.loop,
                     package.sender_id,
                     {&package, envelope.share, envelope.strength}});
    }
  }
  std::ranges::stable_sort(all, {},
                           [](const Addressed& one) { return std::tuple(one.index, one.loop, one.sender); });
  std::vector<Letter> letters;
  for (std::size_t k = 0; k < all.size(); ++k) {
    letters.push_back(all[k].letter);
    if (k + 1 < all.size() && all[k + 1].index == all[k].index && all[k + 1].loop == all[k].loop) continue;
    read(all[k].index, all[k].loop, letters);
    letters.clear();
  }
}

}  // namespace starling::engine
