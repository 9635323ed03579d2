#pragma once

#include <vector>

#include "base/particles.hpp"
#include "mesh/long_range.hpp"

namespace starling::engine {

/// A particle between cells, with what a cell keeps beside it only in the runs that need it.
template <class Particle>
struct Travelling : Particle {
  mesh::Field held_mesh{};
};

/// The particles of one region during a rebuild, in any order.
struct Bucket {
  std::vector<Travelling<GasParticle>> gas;
  std::vector<Travelling<Body>> dark;

  [[nodiscard]] std::size_t size() const { return gas.size() + dark.size(); }
};

/// This rank's particles by region, whoever owns that region.
using Buckets = std::vector<Bucket>;

/// Calls `work` with the gas of all its arguments, and then with their dark matter.
template <class Work, class... Sets>
void for_each_species(const Work& work, Sets&... sets) {
  work(sets.gas...);
  work(sets.dark...);
}

}  // namespace starling::engine
