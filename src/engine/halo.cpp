#include "engine/halo.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/sort_unique.hpp"

namespace starling::engine {

Halo::Halo(const Atlas& atlas, std::vector<Reader> readers) : readers_(std::move(readers)) {
  // Readers that follow each other share most sources, and an owner. That leaves few repeats to sort out.
  std::vector<int> last_reader;
  for (const auto& [reader, sources] : readers_) {
    const bool reads_here = atlas.is_own(reader);
    if (reads_here) own_readers_.push_back(reader);
    for (const CellId source : sources) {
      if (atlas.is_own(source) == reads_here) continue;
      last_reader.resize(atlas.tree().nodes(), -1);
      if (std::exchange(last_reader[source], atlas.owner(reader)) == atlas.owner(reader)) continue;
      (reads_here ? imports_ : exports_)
          .push_back({atlas.owner(reads_here ? source : reader), atlas.number(source), source});
    }
  }
  sort_unique(imports_);
  sort_unique(exports_);
}

Halo Halo::reversed(const Atlas& atlas) const {
  std::vector<const Reader*> in_order(readers_.size());
  std::ranges::transform(readers_, in_order.begin(), [](const Reader& reader) { return &reader; });
  std::ranges::sort(in_order, {}, [&](const Reader* reader) { return atlas.number(reader->cell); });

  std::vector<std::uint32_t> slots(atlas.tree().nodes());
  for (const Reader& reader : readers_) {
    for (const CellId source : reader.sources) ++slots[source];
  }
  std::vector<Reader> readers;
  for (CellId source = 0; source < slots.size(); ++source) {
    if (slots[source] == 0) continue;
    readers.push_back({source, {}});
    readers.back().sources.reserve(std::exchange(slots[source], readers.size() - 1));
  }
  for (const Reader* reader : in_order) {
    for (const CellId source : reader->sources) readers[slots[source]].sources.push_back(reader->cell);
  }
  return {atlas, std::move(readers)};
}

std::vector<CellId> Halo::own_sources(const Atlas& atlas) const {
  std::vector<CellId> own;
  for (const Reader& reader : readers_) {
    std::ranges::copy_if(reader.sources, std::back_inserter(own),
                         [&](CellId id) { return atlas.is_own(id); });
  }
  sort_unique(own);
  return own;
}

std::span<const CellId> Halo::sources_of(CellId reader) const {
  const auto found = std::ranges::lower_bound(readers_, reader, {}, &Reader::cell);
  if (found == readers_.end() || found->cell != reader) return {};
  return found->sources;
}

}  // namespace starling::engine
