#pragma once

#include <span>
#include <vector>

#include "base/particles.hpp"
#include "comm/bytes.hpp"
#include "engine/crate.hpp"
#include "engine/work.hpp"
#include "mesh/long_range.hpp"

namespace starling::engine {

/// A particle between cells, with what a cell keeps beside it.
template <class Particle>
struct Travelling : Particle {
  mesh::Field held_mesh{};
  RoughWork work{};  ///< Its share of its last cell's.
};

/// Calls `visit` with the gas of all its arguments, and then with their dark matter.
template <class Visit, class... Sets>
void for_each_species(const Visit& visit, Sets&... sets) {
  visit(sets.gas...);
  visit(sets.dark...);
}

/// The particles of one region during a rebuild, in any order: a Holding. Most stay in their old cells until
/// the region's turn comes, so that no more than a few regions are ever held twice.
struct Bucket {
  Crate cells;  ///< Their summaries, their order and its load no longer hold.
  std::vector<Travelling<GasParticle>> gas;
  std::vector<Travelling<Body>> dark;
  Load load;

  /// Takes all particles out of the cells.
  void loosen();

  /// Sets the load of a bucket without cells.
  void weigh();

  void pour(Bucket from);

  /// As for a Crate. Once no cell is left, it takes all loose particles.
  Bucket take(std::uint64_t count);
  void pack(comm::Writer& writer) const;
  static Bucket unpack(comm::Reader& reader);
};

/// Moves the particles at some `indices` of a cell, in rising order, to `to`.
void take_out(Cell& cell, std::span<const std::uint32_t> indices, Bucket& to);

/// By region.
using Buckets = std::vector<Bucket>;

}  // namespace starling::engine
