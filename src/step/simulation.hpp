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

/// What a simulation borrows from its caller.
struct Host {
  const comm::World& world;
  tasks::Scheduler& scheduler;
  ParallelOptions parallel{};
  Observer* observer = nullptr;
};

/// The particles of all ranks, advanced step by step. Every member that is not const is collective.
/// All that goes in or out is in the user's internal units, but for the first particles.
class Simulation {
 public:
  /// `particles` is any share of the whole, in `units`, with position, velocity, mass, id, type, energy,
  /// viscosity and conduction set. As in SWIFT's initial conditions, velocities are peculiar and energies
  /// physical.
  Simulation(const PhysicsSettings& physics, Particles particles, const WorkingUnits& units,
             const Host& host);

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

  /// The first call is step 0, which computes the initial forces and moves nothing.
  Step step(const Requests& requests);

  /// The particle for which the last step fell below dt_min, as a message. The run is still fit to be saved,
  /// and to go on from there with a lower limit.
  [[nodiscard]] const std::optional<std::string>& collapse() const;

  /// Between steps: hands the gas particles with these IDs, which are sorted, to the plan's seeding.
  void seed(std::span<const std::uint64_t> ids);

  /// Collective, after any step. It does not change the run.
  void save(io::CheckpointWriter& checkpoint) const;

  /// Collective: the gas particles whose smoothing length is held at its least or its most.
  [[nodiscard]] std::uint64_t kernels_at_a_limit() const;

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
