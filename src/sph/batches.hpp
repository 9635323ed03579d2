#pragma once

#include "sph/pass.hpp"

// Making a pass's batches, and bringing one into a worker's scratch for a loop.
namespace starling::sph {

enum class Loop : std::uint8_t { density, gradient, force };

/// Lists the active particles in `pass.updates` and divides them into `pass.batches`.
void make_batches(const time::Clock& clock, Pass& pass);

/// Searches with the reaches that the caller has put in `scratch.sinks`.
void search(const Pass& pass, Batch& batch, Scratch& scratch);

void keep_lists(const space::Lists& lists, Batch& batch);

/// Restores the kept lists, or searches again where they may be incomplete.
void recall_lists(Loop loop, const Pass& pass, Batch& batch, Scratch& scratch);

/// Packs the fields that the loop reads.
void load_records(Loop loop, const Pass& pass, const space::Tile& tile, Records& records);

/// The position of one of the pass's own particles, as the tile's records have it.
inline Vec3f place_in(const space::Tile& tile, const View& view, std::uint32_t index) {
  return (view.points.position[index] - tile.origin).as<float>();
}

}  // namespace starling::sph
