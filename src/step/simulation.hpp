#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/world.hpp"
#include "domain/load_stats.hpp"
#include "domain/parallel_options.hpp"
#include "io/files/checkpoint.hpp"
#include "io/output.hpp"
#include "module/physics_settings.hpp"
#include "particles/particles.hpp"
#include "space/box.hpp"
#include "tasks/scheduler.hpp"

namespace starling::engine {

class Observer;
class SourceTerms;

/// What a simulation borrows from its caller.
struct Host {
  const comm::World& world;
  tasks::Scheduler& scheduler;
  ParallelOptions parallel{};
  Observer* observer = nullptr;
  const SourceTerms* source_terms = nullptr;
};

/// What a simulation starts from.
struct Start {
  /// Any share of the whole, with position, velocity, mass, id, type, energy, viscosity and conduction set.
  /// As in SWIFT's initial conditions, velocities are peculiar and energies physical.
  Particles particles;
  WorkingUnits units;
  InitialForm form;
  double date = 0;
  std::int64_t step = 0;  ///< The number of the first.
};

/// The gas particles whose smoothing length is at one of its limits.
struct HeldKernels {
  std::uint64_t at_least = 0, at_most = 0;
  double least = 0, most = 0;
  bool box_sets_most = false;  ///< And not SPH:h_max.
};

/// The particles of all ranks, advanced step by step. Every member that is not const is collective.
/// All that goes in or out is in the user's internal units, but for the first particles.
class Simulation {
 public:
  Simulation(PhysicsSettings physics, Start start, const Host& host);

  /// Goes on from a checkpoint, with the bits of the run that wrote it, on any number of ranks.
  /// `timeline` is as it was then. If the run now ends later, another timeline follows it.
  Simulation(const PhysicsSettings& physics, const DateRange& timeline, io::CheckpointReader& checkpoint,
             const Host& host);
  ~Simulation();

  /// Bits that this rank wants all to know of, at the end of a step of this number.
  using Requests = std::function<std::uint32_t(std::int64_t step)>;

  struct Step {
    io::StepRecord record;
    std::uint32_t requests = 0;  ///< Of all ranks.
    LoadStats load_stats;
    std::size_t tier = 0;
  };

  /// The first call computes the initial forces and moves nothing.
  Step step(const Requests& requests);

  /// The particle for which the last step fell below dt_min, as a message. The run is still fit to be saved,
  /// and to go on from there with a lower limit.
  [[nodiscard]] const std::optional<std::string>& collapse() const;

  /// Between steps: hands the gas particles with these IDs, which are sorted, to the plan's seeding.
  void seed(std::span<const std::uint64_t> ids);

  /// Collective, after any step. It does not change the run.
  void save(io::CheckpointWriter& checkpoint) const;

  /// Collective.
  [[nodiscard]] HeldKernels held_kernels() const;

  /// This rank's particles at a date that is due and not before date(), for another simulation to go on from.
  [[nodiscard]] Start start_at(double date) const;

  /// The dates that the present steps divide.
  [[nodiscard]] DateRange timeline() const;

  [[nodiscard]] bool finished() const;
  [[nodiscard]] double date() const;  ///< The time or, with cosmology, the scale factor.

  /// Whether `date` comes before the next step. An output at the time of a step is due after that step.
  [[nodiscard]] bool is_due(double date) const;

  /// The particles at a date that is due and not before date(). Looking does not change the run.
  [[nodiscard]] io::SnapshotView snapshot_view(double date) const;

  /// Around an output of a large run: frees what the next step can work out again. It changes no result.
  void make_room() const;

  /// The bounds of the particles in each of this rank's cells.
  [[nodiscard]] std::vector<space::Box> own_cells() const;

  /// Where this rank's particles lie.
  [[nodiscard]] numa::Census pages() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace starling::engine
