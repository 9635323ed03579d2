#include "step/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "comm/watchdog.hpp"
#include "domain/rebuild/decomposition.hpp"
#include "numa/release.hpp"
#include "space/periodic.hpp"
#include "step/displacement.hpp"
#include "step/snapshot_view.hpp"
#include "step/stepper.hpp"

namespace starling::engine {

namespace {

time::Timeline timeline_over(const DateRange& dates, const PhysicsSettings& physics) {
  return time::Timeline({dates.begin, dates.end, physics.time.dt_min, physics.time.dt_max}, physics.cosmology,
                        physics.hydro.value_or(HydroSettings{}).gamma);
}

Rank starting_rank(PhysicsSettings physics, const DateRange& dates, const comm::World& world,
                   tasks::Scheduler& scheduler) {
  // No angle bounds the error of expanding the truncated force.
  if (physics.has_mesh()) physics.gravity->geometric = false;
  const time::Timeline timeline = timeline_over(dates, physics);
  const time::Clock clock = timeline.clock(0, 0);
  std::uint64_t threads = scheduler.workers();
  world.sum({&threads, 1});
  return {.given = physics,
          .physics = physics.at(clock.scale_factor),
          .timeline = timeline,
          .world = world,
          .scheduler = scheduler,
          .job = {world.size(), threads},
          .now = {.time = timeline.time_at(0), .before = clock, .after = clock}};
}

/// Of the collisionless particles, some of which have a softening that grows with their mass.
double widest_softening(const PhysicsSettings& physics, const Particles& particles,
                        const comm::World& world) {
  const GravitySettings first = *physics.at(physics.cosmology ? physics.time.begin : 1).gravity;
  double widest = 0;
  for (const Body& body : particles.collisionless)
    widest = std::max<double>(widest, gravity::softening_of(first, body));
  world.max({&widest, 1});
  world.together([&] {
    if (gravity::fits_in_box(widest * (1 - 1e-6), physics.simulation_box)) return;
    throw InputError(
        "The heaviest particle of type 2 has a softening of {:g}, whose kernel is wider than the periodic "
        "box. "
        "Lower Gravity:softening_ratio_background.",
        widest * physics.units.length);
  });
  return widest;
}

Rank new_rank(PhysicsSettings physics, const Particles& particles, const comm::World& world,
              tasks::Scheduler& scheduler) {
  if (physics.has_mesh()) physics.keep_softening_off_mesh(widest_softening(physics, particles, world));
  return starting_rank(physics, {physics.time.begin, physics.time.end}, world, scheduler);
}

Rank resumed_rank(const PhysicsSettings& given, const DateRange& dates, const SavedState& saved,
                  const comm::World& world, tasks::Scheduler& scheduler) {
  PhysicsSettings physics = given.in(saved.units);
  if (physics.has_mesh()) physics.keep_softening_off_mesh(saved.widest_softening);
  const double unit = physics.date_unit();
  Rank rank = starting_rank(physics, {dates.begin / unit, dates.end / unit}, world, scheduler);
  rank.now.time = saved.time;
  rank.now.longest = saved.longest;
  rank.timeline.cover(saved.longest);
  rank.stand_at(saved.present);
  return rank;
}

/// The message of the worst fault, on all ranks. It is thrown unless all faults are curable.
std::optional<std::string> share_fault(const Rank& rank, const StepTotals& totals) {
  if (!totals.culprit) return std::nullopt;
  std::vector<char> text;
  if (totals.culprit->owner == rank.world.rank()) {
    const std::string& message = rank.cell(totals.culprit->cell).fault->message;
    text.assign(message.begin(), message.end());
  }
  rank.world.broadcast(text, totals.culprit->owner);
  std::string message(text.begin(), text.end());
  if (!totals.ruined) return message;
  const bool starts_crowded = rank.now.tick == 0 && std::isinf(totals.culprit->speed);
  throw comm::SharedError(message, starts_crowded ? 2 : 1);
}

double waited_seconds(const Rank& rank) { return rank.scheduler.idle_seconds() + comm::Waiting::seconds(); }

/// In a periodic box, a particle's own images fill a kernel that is eta times the side of the box.
/// In open space, a handful of particles never add up to the wanted number of neighbours. Counted by mass,
/// neither may any number of light ones around a heavy one.
float largest_useful_h(const Rank& rank) {
  constexpr float unlimited = std::numeric_limits<float>::infinity();
  const std::optional<HydroSettings>& hydro = rank.given.hydro;
  const Summary& whole = rank.tree.whole();
  if (!hydro) return unlimited;
  if (const SimulationBox& simulation_box = rank.physics.simulation_box; simulation_box.periodic) {
    const double side = std::pow(space::volume_of(simulation_box), 1.0 / simulation_box.dimension);
    return static_cast<float>(std::max(1.25 * hydro->eta * side, rank.physics.hydro->h_min));
  }
  const float most_weight = hydro->kernel.central_weight() * static_cast<float>(whole.gas_count);
  if (!hydro->mass_weighted && most_weight > hydro->kernel.wanted_weight(hydro->eta)) return unlimited;
  const double extent = std::max(whole.box.at(0).longest_side(), norm(rank.physics.simulation_box.size));
  return static_cast<float>(std::max(extent, hydro->h_min));
}

Particles to_comoving(const Rank& rank, Particles particles) {
  if (!rank.physics.cosmology) return particles;
  const auto a = static_cast<float>(rank.now.before.scale_factor);
  for (std::size_t i = 0; i < particles.size(); ++i) particles[i].velocity = particles[i].velocity * a;
  if (rank.physics.hydro && !rank.physics.initial_form.entropy) {
    const float factor = std::pow(a, 3 * rank.physics.hydro->gamma - 3);
    for (GasParticle& gas : particles.gas) gas.energy *= factor;
  }
  return particles;
}

}  // namespace

class Simulation::State {
 public:
  State(const PhysicsSettings& physics, Particles particles, const comm::World& world,
        tasks::Scheduler& scheduler, const ParallelOptions& parallel)
      : rank_(new_rank(physics, particles, world, scheduler)),
        decomposition_(rank_, parallel.cut, to_comoving(rank_, std::move(particles))),
        stepper_(rank_) {
    adopt_first_cells(parallel);
    limit_kernels(largest_useful_h(rank_));
  }

  State(const PhysicsSettings& physics, const DateRange& dates, const SavedState& saved,
        io::CheckpointReader& file, const comm::World& world, tasks::Scheduler& scheduler,
        const ParallelOptions& parallel)
      : rank_(resumed_rank(physics, dates, saved, world, scheduler)),
        decomposition_(rank_, parallel.cut, saved, file),
        stepper_(rank_),
        steps_(saved.steps) {
    limit_kernels(saved.h_limit);
    stepper_.resume(saved);
    adopt_first_cells(parallel);
  }

  void save(io::CheckpointWriter& file) const {
    SavedState saved;
    saved.units = rank_.given.units;
    saved.widest_softening = rank_.given.widest_softening;
    saved.steps = steps_;
    saved.present = rank_.now.stamp();
    saved.time = rank_.now.time;
    saved.longest = rank_.now.longest;
    saved.h_limit = h_limit_;
    decomposition_.save(saved);
    stepper_.save(saved);
    saved.write(file);
    write_cells(rank_, file);
  }

  Step step(const Requests& requests) {
    const double started = wall_seconds();
    const double idle_before = waited_seconds(rank_);
    if (rank_.recorder) rank_.recorder->open(rank_);
    io::StepRecord record{.step = steps_, .rebuilt = steps_ == 0};
    if (steps_ == 0) {
      stepper_.prepare();
    } else if (rank_.now.tick == time::last_tick) {
      start_next_timeline(record);
    } else {
      record.dt = move_on() * rank_.given.units.time;
    }
    if (rank_.now.ending_longest <= rank_.now.before.active) rank_.now.longest = choose_longest_bin(rank_);
    rank_.now.ample = rank_.timeline.ample_for(rank_.now.longest, rank_.now.before);
    record.time = rank_.now.time * rank_.given.units.time;
    record.scale_factor = rank_.now.before.scale_factor;
    record.solved_mesh = rank_.solves_mesh();
    record.lowest_bin = rank_.tree.whole().lowest;
    record.highest_bin = rank_.now.before.active;

    rank_.now.tier = tier_of(rank_.tree.whole().due.updates, rank_.tree.whole().count);
    keep_cells_fit(record);

    const StepTotals totals = stepper_.step([&] { return requests(steps_); });
    collapse_ = share_fault(rank_, totals);
    decomposition_.count_loss(totals.load_stats);
    record.gas_updates = totals.gas_updates;
    if (rank_.physics.has_field()) record.gravity_updates = totals.updates;
    ++steps_;
    record.wall_seconds = wall_seconds() - started;
    record.idle_seconds = waited_seconds(rank_) - idle_before;
    if (rank_.recorder) rank_.recorder->close(rank_, record);
    return {record, totals.requests, totals.load_stats, rank_.now.tier};
  }

  void make_room() {
    if (!rank_.spares_memory() && !rank_.uses_wavefront(rank_.tree.whole().count)) return;
    stepper_.forget_predictions();
    numa::release_freed_memory();
  }

  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] numa::Census pages() const { return decomposition_.pages(); }
  [[nodiscard]] const std::optional<std::string>& collapse() const { return collapse_; }
  [[nodiscard]] time::Tick next_tick() const {
    return time::step_end(rank_.tree.whole().lowest, rank_.now.tick);
  }

 private:
  void adopt_first_cells(const ParallelOptions& parallel) {
    rank_.parallel = parallel;
    if (parallel.keeps_workload) rank_.recorder.emplace();
    stepper_.adopt_cells();
    if (!rank_.spares_memory()) numa::keep_freed_memory();
    if (parallel.keeps_workload) {
      // Many threads would share the trimming of the heap and the sorting of freed top leaves. Charged to the
      // one task that meets them here, they would hold up all ranks of a model.
      numa::keep_whole_heap();
      rank_.scheduler.end_runs_with("allocator", numa::sort_freed_memory);
    }
    if (rank_.uses_wavefront(rank_.tree.whole().count / rank_.world.size())) numa::map_large_blocks();
  }

  void keep_cells_fit(io::StepRecord& record) {
    const bool is_full = rank_.tree.whole().highest <= rank_.now.before.active;
    if (rank_.now.tick > 0 && !std::exchange(has_foreseen_, true)) foresee_work(rank_);
    // The first cells were made before any particle had a step.
    const bool rebuilds =
        decomposition_.rebuild_pays() ||
        (rank_.now.tick > 0 && rank_.now.before.last == 0 && decomposition_.has_short_step_cell());
    if (rebuilds || decomposition_.rebalance_pays()) {
      record.rebuilt = record.rebuilt || rebuilds;
      record.repartitioned = rebuilds ? decomposition_.rebuild() : decomposition_.rebalance();
      stepper_.adopt_cells();
    }
    if (!is_full) return;
    for (const CellId id : rank_.tree.own_cells()) {
      for (float& seconds : rank_.cell(id).work) seconds /= 2;
    }
  }

  void limit_kernels(float h_limit) {
    h_limit_ = h_limit;
    if (auto& hydro = rank_.given.hydro) hydro->h_max = std::min<double>(hydro->h_max, h_limit);
    rank_.physics = rank_.given.at(rank_.now.before.scale_factor);
  }

  /// For a run whose end has been put off. All particles end a step where the timeline does, so the next
  /// begins as the first did: with a step of no length, in which they choose their bins.
  void start_next_timeline(io::StepRecord& record) {
    rank_.timeline = timeline_over({rank_.timeline.dates().end, rank_.given.time.end}, rank_.given);
    rank_.now = {.time = rank_.now.time, .before = {}, .after = {}};
    rank_.stand_at({});
    for (const CellId id : rank_.tree.own_cells()) {
      Particles& particles = rank_.cell(id).particles;
      for (std::size_t i = 0; i < particles.size(); ++i) particles[i].bin = 0;
    }
    record.rebuilt = true;
    record.repartitioned = decomposition_.rebuild();
    stepper_.resume({});
    stepper_.adopt_cells();
  }

  /// Returns the time since the last step.
  double move_on() {
    const time::Tick last = rank_.now.tick;
    const time::Tick tick = next_tick();
    const time::Interval interval = rank_.timeline.interval(last, tick);
    rank_.now = {
        .tick = tick,
        .time = rank_.physics.cosmology ? rank_.now.time + interval.time : rank_.timeline.time_at(tick),
        .since_rebuild = rank_.now.since_rebuild + interval.drift,
        .longest = rank_.now.longest,
        .ending_longest = rank_.now.longest,
        .before = rank_.timeline.clock(last, tick, rank_.tree.whole().lowest),
        .after = rank_.timeline.clock(tick, tick)};
    rank_.physics = rank_.given.at(rank_.now.before.scale_factor);
    return interval.time;
  }

  Rank rank_;
  Decomposition decomposition_;
  Stepper stepper_;
  std::int64_t steps_ = 0;
  bool has_foreseen_ = false;
  float h_limit_ = 0;
  std::optional<std::string> collapse_;
};

Simulation::Simulation(const PhysicsSettings& physics, Particles particles, const WorkingUnits& units,
                       const comm::World& world, tasks::Scheduler& scheduler, const ParallelOptions& parallel)
    : state_(std::make_unique<State>(physics.in(units), std::move(particles), world, scheduler, parallel)) {}

Simulation::Simulation(const PhysicsSettings& physics, const DateRange& timeline,
                       io::CheckpointReader& checkpoint, const comm::World& world,
                       tasks::Scheduler& scheduler, const ParallelOptions& parallel)
    : state_(std::make_unique<State>(physics, timeline, SavedState::read(checkpoint, world), checkpoint,
                                     world, scheduler, parallel)) {}

Simulation::~Simulation() = default;

Simulation::Step Simulation::step(const Requests& requests) { return state_->step(requests); }

const Workload& Simulation::workload() const { return state_->rank().recorder->step; }

const std::optional<std::string>& Simulation::collapse() const { return state_->collapse(); }

void Simulation::save(io::CheckpointWriter& checkpoint) const { state_->save(checkpoint); }

void Simulation::make_room() const { state_->make_room(); }

numa::Census Simulation::pages() const { return state_->pages(); }

std::uint64_t Simulation::kernels_at_a_limit() const {
  const Rank& rank = state_->rank();
  std::uint64_t count = 0;
  if (!rank.physics.hydro) return count;
  constexpr double slack = 1.001;
  const double least = rank.physics.hydro->h_min * slack, most = rank.physics.hydro->h_max / slack;
  for (const CellId id : rank.tree.own_cells()) {
    for (const GasParticle& gas : rank.cell(id).particles.gas)
      count += gas.h <= least || gas.h >= most ? 1 : 0;
  }
  rank.world.sum({&count, 1});
  return count;
}

std::vector<space::Box> Simulation::own_cells() const {
  const Rank& rank = state_->rank();
  std::vector<space::Box> boxes;
  for (const CellId id : rank.tree.own_cells()) {
    const auto [low, high] = rank.tree[id].box.at(rank.now.since_rebuild);
    boxes.push_back({low * rank.given.units.length, high * rank.given.units.length});
  }
  return boxes;
}

DateRange Simulation::timeline() const {
  const Rank& rank = state_->rank();
  const auto [begin, end] = rank.timeline.dates();
  return {begin * rank.given.date_unit(), end * rank.given.date_unit()};
}

bool Simulation::finished() const {
  const Rank& rank = state_->rank();
  return rank.now.tick == time::last_tick && rank.timeline.dates().end == rank.given.time.end;
}

double Simulation::date() const { return state_->rank().date(); }

bool Simulation::is_due(double date) const {
  const time::Tick tick = state_->rank().tick_at(date);
  return state_->rank().now.tick == time::last_tick ? tick <= time::last_tick : tick < state_->next_tick();
}

io::SnapshotView Simulation::snapshot_view(double date) const {
  return make_snapshot_view(state_->rank(), date);
}

}  // namespace starling::engine
