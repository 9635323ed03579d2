#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "domain/domain.hpp"
#include "physics/hydro/work.hpp"

namespace starling::engine {

/// Why the run cannot go on. One wild particle makes all its neighbours fail, so the fastest is the one
/// named.
struct Fault {
  std::string message;
  double speed;          ///< Of the particle, sound included.
  bool curable = false;  ///< By a lower dt_min: the particles are as they would be with one.
};

/// A cell's gas in one step. Of another rank's cell there is only the prediction.
struct HydroCell {
  sph::PredictedGas predicted;
  sph::HydroWork work;
};

/// What the source terms give a particle, as the kicks take it.
struct GivenRates {
  Vec3f acceleration;
  float heating = 0;
  float longest_step = std::numeric_limits<float>::infinity();
};

/// What the kick of one of this rank's cells takes in and leaves.
struct KickCell {
  std::vector<AccelerationAndPotential> field;   ///< By particle: all gravity, once its stages have run.
  std::vector<AccelerationAndPotential> mesh;    ///< The mesh's part of it, in a step that solves the mesh.
  std::vector<AccelerationAndPotential> nested;  ///< That of nested meshes, until it has been added.
  std::vector<GivenRates> given;                 ///< By particle, if source terms act on any.
  std::optional<Fault> fault;
  std::uint32_t kicked_gas = 0, kicked = 0;  ///< Particles. 0 until the kick.
};

/// What the stages of a step hand to each other.
struct StepData {
  CellArray<HydroCell> hydro;  ///< Empty in a run without gas.
  CellArray<KickCell> kicks;
};

}  // namespace starling::engine
