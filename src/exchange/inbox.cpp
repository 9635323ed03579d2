#include "exchange/inbox.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <mutex>
#include <optional>
#include <ranges>
#include <utility>

namespace starling::engine {
namespace {

/// Each guards the callers of many cells.
using Locks = std::array<std::mutex, 256>;

// A holder's calls are sorted by cell.
void deliver(const Rank& rank, CellId holder, Locks& locks, std::vector<CellId>& sleepers) {
  for (std::optional<std::uint32_t> last; const sph::Wake& call : rank.cell(holder).hydro_work.wakes) {
    if (std::exchange(last, call.cell) == call.cell ||
        !rank.tree.is_own(rank.tree.top_leaf_holding(call.cell)))
      continue;
    const CellId called = rank.tree.cell_numbered(call.cell);
    const std::scoped_lock lock(locks[call.cell % locks.size()]);
    std::vector<CellId>& callers = rank.cell(called).callers;
    if (callers.empty() && rank.tree[called].lowest > rank.now.before.active) sleepers.push_back(called);
    callers.push_back(holder);
  }
}

void sort_along_tree(const GlobalTree& tree, std::vector<CellId>& cells) {
  std::ranges::sort(cells, {}, [&](CellId id) { return tree.number(id); });
}

}  // namespace

Calls::Calls(const Rank& rank, const Halo& halo) : holders_(halo.readers().begin(), halo.readers().end()) {
  std::ranges::transform(halo.replies().imports, std::back_inserter(holders_), &Halo::Route::cell);
  Locks locks;
  const std::vector by_worker = rank.scheduler.tally<std::vector<CellId>>(
      {.kind = "plan", .cost = 300}, holders_.size(),
      [&](std::size_t i, std::vector<CellId>& sleepers) { deliver(rank, holders_[i], locks, sleepers); });
  std::ranges::copy(by_worker | std::views::join, std::back_inserter(sleepers_));
  sort_along_tree(rank.tree, sleepers_);
}

// Unlike a merge, it looks up the numbers of only a few active cells.
std::vector<CellId> Calls::with_called(const GlobalTree& tree, std::span<const CellId> active) const {
  const auto number_of = [&](CellId id) { return tree.number(id); };
  std::vector<CellId> all;
  all.reserve(active.size() + sleepers_.size());
  auto rest = active.begin();
  for (const CellId sleeper : sleepers_) {
    const auto next = std::ranges::lower_bound(rest, active.end(), number_of(sleeper), {}, number_of);
    all.insert(all.end(), std::exchange(rest, next), next);
    all.push_back(sleeper);
  }
  all.insert(all.end(), rest, active.end());
  return all;
}

void Calls::forget(const Rank& rank) {
  rank.scheduler.for_each({.kind = "plan", .cost = 50}, holders_.size(), [&](std::size_t i, tasks::WorkerId) {
    rank.cell(holders_[i]).hydro_work.wakes = std::vector<sph::Wake>();
  });
}

std::vector<CellId> take_callers(const Rank& rank, CellId id) {
  std::vector<CellId> callers = std::exchange(rank.cell(id).callers, {});
  sort_along_tree(rank.tree, callers);
  return callers;
}

}  // namespace starling::engine
