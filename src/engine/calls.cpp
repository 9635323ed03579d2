#include "engine/calls.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

namespace starling::engine {

Calls::Calls(const Rank& rank, const Halo& halo) : holders_(halo.readers().begin(), halo.readers().end()) {
  std::ranges::transform(halo.replies().imports, std::back_inserter(holders_), &Halo::Route::cell);
  for (const std::vector<Link>&some : rank.scheduler.tally<std::vector<Link>>(
           {.kind = "plan", .cost = 200}, holders_.size(),
           [&](std::size_t i, std::vector<Link>& links) { add_links(rank, holders_[i], links); }))
    links_.insert(links_.end(), some.begin(), some.end());
  std::ranges::sort(links_);
}

// A holder's calls are sorted by cell.
void Calls::add_links(const Rank& rank, CellId holder, std::vector<Link>& links) {
  for (std::optional<std::uint32_t> last; const sph::Wake& call : rank.cell(holder).pass.wakes) {
    if (std::exchange(last, call.cell) == call.cell ||
        !rank.atlas.is_own(rank.atlas.block_holding(call.cell)))
      continue;
    links.push_back({call.cell, rank.atlas.number(holder), rank.atlas.cell_numbered(call.cell), holder});
  }
}

std::vector<CellId> Calls::called() const {
  std::vector<CellId> cells;
  for (const Link& link : links_) {
    if (cells.empty() || cells.back() != link.called) cells.push_back(link.called);
  }
  return cells;
}

std::vector<CellId> Calls::callers_of(std::uint32_t number) const {
  std::vector<CellId> holders;
  for (const Link& link : std::ranges::equal_range(links_, number, {}, &Link::called_number))
    holders.push_back(link.holder);
  return holders;
}

void Calls::forget(const Rank& rank) {
  rank.scheduler.for_each({.kind = "plan", .cost = 50}, holders_.size(), [&](std::size_t i, tasks::WorkerId) {
    rank.cell(holders_[i]).pass.wakes = std::vector<sph::Wake>();
  });
}

}  // namespace starling::engine
