#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "physics/hydro/predicted_gas.hpp"
#include "space/search.hpp"

// The loops over a cell's active gas. They write to the cell's prediction and HydroWork, and never to a
// particle.
namespace starling::sph {

/// One periodic image of a cell that may hold neighbours. The cell itself is among them.
struct Neighbour {
  std::uint32_t cell;  ///< Its number, on all ranks.
  const PredictedGas* predicted;
  Vec3d shift;
};

/// What the loops find for one active particle, beyond what its neighbours see in the prediction.
struct Update {
  std::uint32_t index = 0;
  float divergence = 0, divergence_rate = 0;  ///< Physical.
  float laplacian = 0;
  float signal_speed = 0;
};

/// What the force loop adds. It is apart so that it takes no memory before then.
struct Force {
  Vec3f acceleration;
  float heating = 0;  ///< du/dt, less its adiabatic part in a scheme that evolves the entropy.
  float h_rate = 0;
  float density_rate = 0;  ///< In a scheme that evolves the density.
  Bin bin = 0;             ///< For the next step.
};

/// Asks that a particle's step be cut down to a bin.
struct WakeUp {
  std::uint32_t cell;
  std::uint32_t index : 24;
  std::uint32_t bin : 8;
};

/// Nearby active particles that are searched together, with the result, which lasts until the force loop.
struct Batch {
  space::Range updates;
  space::Box box;
  space::Tile tile;

  // Its lists, in at most one of three forms, each smaller and slower than the last. With none, the force
  // loop searches again.
  simd::Buffer<std::uint16_t> entries;
  std::vector<std::uint32_t> starts;
  space::Matches<std::uint16_t> matches;
  std::vector<float> reaches;  ///< With these, a search gives the very same lists.

  [[nodiscard]] bool keeps_tile() const { return !entries.empty() || matches.targets > 0; }
};

struct HydroWork {
  std::span<const GasParticle> gas;
  RowsView rows;
  PredictedGas* predicted = nullptr;
  std::vector<Neighbour> neighbours;  ///< All that any kernel up to `max_support` can reach.
  float max_support = 0;
  bool spares_memory = false;   ///< Then lists are kept as matches, and in clumpy gas not at all.
  bool waits_long = false;      ///< For its force loop. Then it keeps only the means to find its lists again.
  Bin longest = time::top_bin;  ///< No particle will choose a higher bin, so none need be called down to it.
  bool is_repeat = false;       ///< Then the switches have already had the time of this step.

  std::vector<Update> updates;
  std::vector<Force> forces;  ///< One for each update.
  std::vector<std::array<float, HydroSettings::smoothed_count>>
      means;  ///< Likewise, in a run that smooths values.
  std::vector<Batch> batches;
  std::vector<WakeUp> wakes;

  /// Some particle needs more than `max_support`, so the step must be repeated.
  bool overflowed = false;
  /// The ID of a particle that shares its position with so many that no h is small enough.
  std::optional<std::uint64_t> crowded;
};

/// A tile's particles, packed for the loops, and one more that lies out of every target's reach.
struct Records {
  /// The position from the tile's origin, and for the forces 1 / support.
  simd::Buffer<simd::Quad> place;
  simd::Buffer<simd::Quad> motion, gradient, thermal, switches;  ///< As in the prediction.
  simd::Buffer<simd::Quad> extras;                               ///< Likewise, several for each particle.
  simd::Buffer<simd::Quad> carried;                              ///< Likewise.
};

/// One worker's memory.
struct Scratch {
  std::vector<space::Source> sources;
  std::vector<space::Target> targets;
  std::vector<std::uint32_t> unsolved;  ///< Groups of the present batch.
  space::SearchScratch search;
  space::Lists lists;
  Records records;
  simd::Buffer<float> pairs, kernels;
};

/// Solves for the smoothing lengths, then sums the density and the derivatives of the velocity. Advances
/// the switches for viscosity and conduction, in a scheme that has them.
void compute_density(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work, Scratch& scratch);

/// In a scheme that has a gradient loop.
void compute_gradients(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work,
                       Scratch& scratch);

/// The bin that a particle's own forces ask for.
using ChooseBin = std::function<Bin(const Update&, Force&)>;

/// Sums the forces and sets the new bins, at most two above any neighbour's. Frees the batches.
void compute_forces(const HydroSettings& hydro, const time::Clock& clock, const ChooseBin& choose_bin,
                    HydroWork& work, Scratch& scratch);

enum class Loop : std::uint8_t { density, gradient, force };

/// One of them, as a scheme is handed it.
struct LoopTask {
  Loop loop;
  const HydroSettings& hydro;
  const time::Clock& clock;
  HydroWork& work;
  Scratch& scratch;
  const ChooseBin* choose_bin = nullptr;  ///< Only the force loop has it.
};

/// For the density loop, once a batch's supports are solved and while its lists are in the scratch.
void smooth_values(const LoopTask& task, const Batch& batch);

}  // namespace starling::sph
