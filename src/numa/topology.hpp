#pragma once

#include <set>
#include <vector>

namespace starling::numa {

/// A hardware thread. The numbers are hwloc's logical ones on the whole machine, as `lstopo` prints them.
struct Place {
  unsigned numa_node = 0;
  unsigned core = 0;
  unsigned pu = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

/// The hardware threads that a process may use: at least one, in rising order.
struct Topology {
  std::vector<Place> places;

  [[nodiscard]] unsigned numa_nodes() const { return distinct(&Place::numa_node); }
  [[nodiscard]] unsigned cores() const { return distinct(&Place::core); }
  [[nodiscard]] unsigned pus() const { return static_cast<unsigned>(places.size()); }

 private:
  [[nodiscard]] unsigned distinct(unsigned Place::* level) const {
    std::set<unsigned> seen;
    for (const Place& place : places) seen.insert(place.*level);
    return static_cast<unsigned>(seen.size());
  }
};

}  // namespace starling::numa
