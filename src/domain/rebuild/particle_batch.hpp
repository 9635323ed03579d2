#pragma once

#include <span>
#include <vector>

#include "comm/bytes.hpp"
#include "domain/cell_cost.hpp"
#include "domain/rebuild/cell_batch.hpp"
#include "particles/particles.hpp"

namespace starling::engine {

/// A particle between cells, with what a cell keeps beside it.
template <class Particle>
struct Travelling : Particle {
  AccelerationAndPotential held_mesh{};
  RoughWork work{};  ///< Its share of its last cell's.
};

template <class Particle>
using LooseTable = Table<Travelling<Particle>>;

/// The particles of one region during a rebuild, in any order: a Migrant. Most stay in their old cells until
/// the region's turn comes, so that no more than a few regions are ever held twice.
struct ParticleBatch : BySpecies<LooseTable> {
  CellBatch cells;  ///< Their summaries, their order and its load no longer hold.
  Load load;

  /// Takes all particles out of the cells.
  void loosen();

  /// Sets the load of a batch without cells.
  void weigh();

  void pour(ParticleBatch from);

  /// As for a CellBatch. Once no cell is left, it takes all loose particles.
  ParticleBatch take(std::uint64_t count);
  void pack(comm::Writer& writer) const;
  static ParticleBatch unpack(comm::Reader& reader);
};

/// Moves the particles at some `indices` of a cell, in rising order, to `to`.
void take_out(Cell& cell, std::span<const std::uint32_t> indices, ParticleBatch& to);

/// By region.
using ParticleBatches = std::vector<ParticleBatch>;

}  // namespace starling::engine
