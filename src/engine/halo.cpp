#include "engine/halo.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/sort_unique.hpp"

namespace starling::engine {

Halo::Halo(const Atlas& atlas, std::vector<Reader> readers) : readers_(std::move(readers)) {
  for (const auto& [reader, sources] : readers_) {
    const bool reads_here = atlas.is_own(reader);
    if (reads_here) own_readers_.push_back(reader);
    for (const CellId source : sources) {
      if (reads_here && !atlas.is_own(source))
        imports_.push_back({atlas.owner(source), atlas.number(source), source});
      if (!reads_here && atlas.is_own(source))
        exports_.push_back({atlas.owner(reader), atlas.number(source), source});
    }
  }
  sort_unique(imports_);
  sort_unique(exports_);
}

Halo Halo::reversed(const Atlas& atlas) const {
  std::map<CellId, std::vector<CellId>> readers_of;
  for (const auto& [reader, sources] : readers_) {
    for (const CellId source : sources) readers_of[source].push_back(reader);
  }
  std::vector<Reader> readers;
  readers.reserve(readers_of.size());
  for (auto& [source, its_readers] : readers_of) {
    std::ranges::sort(its_readers, {}, [&](CellId id) { return atlas.number(id); });
    readers.push_back({source, std::move(its_readers)});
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
