#include "engine/halo.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/sort_unique.hpp"

namespace starling::engine {

void Halo::begin(const Atlas& atlas) {
  by_cell_.resize(atlas.tree().nodes());
  own_readers_.clear();
  sources_ = replies_ = {};
}

Halo::Reader& Halo::enter(CellId cell) {
  Reader& reader = by_cell_[cell];
  for (std::vector<CellId>* sources : {&reader.across, &reader.busy, &reader.idle}) sources->clear();
  return reader;
}

void Halo::connect(const Atlas& atlas, std::vector<CellId> readers) {
  readers_ = std::move(readers);
  const auto route = [&](int peer, CellId cell) { return Route{peer, atlas.number(cell), cell}; };

  // Readers that follow each other share most sources, and an owner. That leaves few repeats to sort out.
  std::vector<int> last_reader;
  for (const CellId cell : readers_) {
    const bool reads_here = atlas.is_own(cell);
    if (reads_here) own_readers_.push_back(cell);
    const Reader& reader = by_cell_[cell];
    if (reader.across.empty()) continue;
    last_reader.resize(atlas.tree().nodes(), -1);
    const int owner = atlas.owner(cell);
    for (int last_peer = -1; const CellId source : reader.across) {
      const int peer = reads_here ? atlas.owner(source) : owner;
      if (std::exchange(last_peer, peer) != peer)
        (reads_here ? replies_.exports : replies_.imports).push_back(route(peer, cell));
      if (std::exchange(last_reader[source], owner) != owner)
        (reads_here ? sources_.imports : sources_.exports).push_back(route(peer, source));
    }
  }
  for (Routes* routes : {&sources_, &replies_}) {
    sort_unique(routes->imports);
    sort_unique(routes->exports);
  }
}

std::vector<CellId> Halo::own_sources(const Atlas& atlas) const {
  std::vector<CellId> own;
  for (const CellId cell : readers_) {
    const auto& [across, busy, idle] = by_cell_[cell];
    if (!atlas.is_own(cell)) std::ranges::copy(across, std::back_inserter(own));
    std::ranges::copy(busy, std::back_inserter(own));
    std::ranges::copy(idle, std::back_inserter(own));
  }
  sort_unique(own);
  return own;
}

}  // namespace starling::engine
