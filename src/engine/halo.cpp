#include "engine/halo.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/sort_unique.hpp"

namespace starling::engine {

Halo::Halo(const Atlas& atlas, std::vector<Reader> readers) : readers_(std::move(readers)) {
  const auto route = [&](int peer, CellId cell) { return Route{peer, atlas.number(cell), cell}; };

  // Readers that follow each other share most sources, and an owner. That leaves few repeats to sort out.
  std::vector<int> last_reader;
  for (const Reader& reader : readers_) {
    const bool reads_here = atlas.is_own(reader.cell);
    if (reads_here) own_readers_.push_back(reader.cell);
    if (reader.across.empty()) continue;
    last_reader.resize(atlas.tree().nodes(), -1);
    const int owner = atlas.owner(reader.cell);
    for (int last_peer = -1; const CellId source : reader.across) {
      const int peer = reads_here ? atlas.owner(source) : owner;
      if (std::exchange(last_peer, peer) != peer)
        (reads_here ? replies_.exports : replies_.imports).push_back(route(peer, reader.cell));
      if (std::exchange(last_reader[source], owner) != owner)
        (reads_here ? sources_.imports : sources_.exports).push_back(route(peer, source));
    }
  }
  for (Routes* routes : {&sources_, &replies_}) {
    sort_unique(routes->imports);
    sort_unique(routes->exports);
  }
}

const Halo::Reader& Halo::reader(CellId cell) const {
  return *std::ranges::lower_bound(readers_, cell, {}, &Reader::cell);
}

std::vector<CellId> Halo::own_sources(const Atlas& atlas) const {
  std::vector<CellId> own;
  for (const auto& [cell, across, busy, idle] : readers_) {
    if (!atlas.is_own(cell)) std::ranges::copy(across, std::back_inserter(own));
    std::ranges::copy(busy, std::back_inserter(own));
    std::ranges::copy(idle, std::back_inserter(own));
  }
  sort_unique(own);
  return own;
}

}  // namespace starling::engine
