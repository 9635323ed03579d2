#pragma once

#include "physics/hydro/work.hpp"

// Making a cell's batches, and bringing one into a worker's scratch for a loop.
namespace starling::sph {

/// Lists the active particles in `work.updates` and divides them into `work.batches`.
void make_batches(const time::Clock& clock, HydroWork& work);

/// Searches with the reaches that the caller has put in `scratch.targets`.
void search(const HydroWork& work, Batch& batch, Scratch& scratch);

/// Searches with the reaches that the batch has kept.
void search_as_before(const HydroWork& work, Batch& batch, Scratch& scratch);

/// Searches with the supports that the density loop has found.
void search_by_supports(const HydroWork& work, Batch& batch, Scratch& scratch);

/// Whether the batch has kept lists from the density loop, or their reaches, that hold every pair of the
/// force loop.
bool kept_lists_suffice(const HydroWork& work, const Batch& batch);

/// Packs the fields that the loop reads.
void load_records(Loop loop, const Scheme& scheme, const HydroWork& work, const space::Tile& tile,
                  Records& records);

}  // namespace starling::sph
