#pragma once

#include <vector>

#include "base/particles.hpp"
#include "comm/bytes.hpp"
#include "engine/work.hpp"
#include "mesh/long_range.hpp"

namespace starling::engine {

/// A particle between cells, with what a cell keeps beside it.
template <class Particle>
struct Travelling : Particle {
  mesh::Field held_mesh{};
  Work work{};  ///< Its share of its last cell's.
};

/// Calls `visit` with the gas of all its arguments, and then with their dark matter.
template <class Visit, class... Sets>
void for_each_species(const Visit& visit, Sets&... sets) {
  visit(sets.gas...);
  visit(sets.dark...);
}

/// The particles of one region during a rebuild, in any order: a Holding.
struct Bucket {
  std::vector<Travelling<GasParticle>> gas;
  std::vector<Travelling<Body>> dark;
  Load load;

  /// Sets the load from the particles.
  void weigh() {
    load = {};
    const auto add = [&](const auto& particles) {
      for (const auto& particle : particles) load += {1, particle.work};
    };
    for_each_species(add, *this);
  }

  void pour(Bucket from) {
    if (from.load.count > load.count) std::swap(*this, from);
    const auto append = [](auto& source, auto& sink) {
      sink.insert(sink.end(), source.begin(), source.end());
    };
    for_each_species(append, from, *this);
    load += from.load;
  }

  void pack(comm::Writer& writer) const { writer(gas, dark, load); }

  static Bucket unpack(comm::Reader& reader) {
    Bucket bucket;
    reader(bucket.gas, bucket.dark, bucket.load);
    return bucket;
  }
};

/// By region.
using Buckets = std::vector<Bucket>;

}  // namespace starling::engine
