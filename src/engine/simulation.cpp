#include "engine/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "comm/watchdog.hpp"
#include "engine/decomposition.hpp"
#include "engine/displacement.hpp"
#include "engine/frame.hpp"
#include "engine/stepper.hpp"
#include "numa/release.hpp"

namespace starling::engine {

namespace {

Rank starting_rank(Physics physics, const comm::World& world, tasks::Scheduler& scheduler) {
  // No angle bounds the error of expanding the truncated force.
  if (physics.has_mesh()) physics.gravity->geometric = false;
  const time::Timeline timeline(physics.time, physics.cosmology,
                                physics.hydro.value_or(HydroSettings{}).gamma);
  const time::Clock clock = timeline.clock(0, 0);
  std::uint64_t threads = scheduler.workers();
  world.sum({&threads, 1});
  return {.given = physics,
          .physics = physics.at(clock.scale_factor),
          .timeline = timeline,
          .world = world,
          .scheduler = scheduler,
          .crew = {world.size(), threads},
          .now = {.time = timeline.time_at(0), .before = clock, .after = clock}};
}

Rank resumed_rank(const Physics& physics, const SavedState& saved, const comm::World& world,
                  tasks::Scheduler& scheduler) {
  Rank rank = starting_rank(physics, world, scheduler);
  rank.now.time = saved.time;
  rank.now.longest = saved.longest;
  rank.timeline.cover(saved.longest);
  rank.stand_at(saved.present);
  return rank;
}

/// The message of the worst fault, on all ranks. It is thrown unless all faults are curable.
std::optional<std::string> share_fault(const Rank& rank, const News& news) {
  if (!news.culprit) return std::nullopt;
  std::vector<char> text;
  if (news.culprit->owner == rank.world.rank()) {
    const std::string& message = rank.cell(news.culprit->cell).fault->message;
    text.assign(message.begin(), message.end());
  }
  rank.world.broadcast(text, news.culprit->owner);
  std::string message(text.begin(), text.end());
  if (!news.ruined) return message;
  const bool starts_crowded = rank.now.tick == 0 && std::isinf(news.culprit->speed);
  throw comm::SharedError(message, starts_crowded ? 2 : 1);
}

double waited_seconds(const Rank& rank) { return rank.scheduler.idle_seconds() + comm::Waiting::seconds(); }

/// In open space, a handful of particles never add up to the wanted number of neighbours. Counted by mass,
/// neither may any number of light ones around a heavy one.
float largest_useful_h(const Rank& rank) {
  constexpr float unlimited = std::numeric_limits<float>::infinity();
  const std::optional<HydroSettings>& hydro = rank.given.hydro;
  const Summary& whole = rank.atlas.whole();
  if (!hydro || rank.physics.domain.periodic) return unlimited;
  const float most_weight = hydro->kernel.central_weight() * static_cast<float>(whole.gas_count);
  if (!hydro->mass_weighted && most_weight > hydro->kernel.wanted_weight(hydro->eta)) return unlimited;
  const double extent = std::max(whole.box.at(0).longest_side(), norm(rank.physics.domain.size));
  return std::max(static_cast<float>(extent), hydro->h_min);
}

Particles to_comoving(const Rank& rank, Particles particles) {
  if (!rank.physics.cosmology) return particles;
  const auto a = static_cast<float>(rank.now.before.scale_factor);
  for (std::size_t i = 0; i < particles.size(); ++i) particles[i].velocity = particles[i].velocity * a;
  if (rank.physics.hydro && !rank.physics.starts_from_entropy) {
    const float factor = std::pow(a, 3 * rank.physics.hydro->gamma - 3);
    for (GasParticle& gas : particles.gas) gas.energy *= factor;
  }
  return particles;
}

}  // namespace

class Simulation::State {
 public:
  State(const Physics& physics, Particles particles, const comm::World& world, tasks::Scheduler& scheduler,
        const Sharing& sharing)
      : rank_(starting_rank(physics, world, scheduler)),
        decomposition_(rank_, sharing.cut, to_comoving(rank_, std::move(particles))),
        stepper_(rank_) {
    adopt_first_cells(sharing);
    limit_kernels(largest_useful_h(rank_));
  }

  State(const Physics& physics, const SavedState& saved, io::CheckpointReader& file, const comm::World& world,
        tasks::Scheduler& scheduler, const Sharing& sharing)
      : rank_(resumed_rank(physics, saved, world, scheduler)),
        decomposition_(rank_, sharing.cut, saved, file),
        stepper_(rank_),
        steps_(saved.steps) {
    limit_kernels(saved.h_limit);
    stepper_.resume(saved);
    adopt_first_cells(sharing);
  }

  void save(io::CheckpointWriter& file) const {
    SavedState saved;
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
    if (rank_.logbook) rank_.logbook->open(rank_);
    io::StepRecord record{.step = steps_, .rebuilt = steps_ == 0};
    if (steps_ == 0) {
      stepper_.prepare();
    } else {
      record.dt = move_on();
    }
    if (rank_.now.ending_longest <= rank_.now.before.active) rank_.now.longest = choose_longest_bin(rank_);
    rank_.now.ample = rank_.timeline.ample_for(rank_.now.longest, rank_.now.before);
    record.time = rank_.now.time;
    record.scale_factor = rank_.now.before.scale_factor;
    record.solved_mesh = rank_.solves_mesh();
    record.lowest_bin = rank_.atlas.whole().lowest;
    record.highest_bin = rank_.now.before.active;

    rank_.now.tier = tier_of(rank_.atlas.whole().due.updates, rank_.atlas.whole().count);
    keep_cells_fit(record);

    const News news = stepper_.step([&] { return requests(steps_); });
    collapse_ = share_fault(rank_, news);
    decomposition_.count_loss(news.effort);
    record.gas_updates = news.gas_updates;
    if (rank_.physics.has_field()) record.gravity_updates = news.updates;
    ++steps_;
    record.wall_seconds = wall_seconds() - started;
    record.idle_seconds = waited_seconds(rank_) - idle_before;
    if (rank_.logbook) rank_.logbook->close(rank_, record);
    return {record, news.requests, news.effort, rank_.now.tier};
  }

  void make_room() {
    if (!rank_.spares_memory() && !rank_.sweeps(rank_.atlas.whole().count)) return;
    stepper_.forget_predictions();
    numa::release_freed_memory();
  }

  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] numa::Census pages() const { return decomposition_.pages(); }
  [[nodiscard]] const std::optional<std::string>& collapse() const { return collapse_; }
  [[nodiscard]] time::Tick next_tick() const {
    return time::step_end(rank_.atlas.whole().lowest, rank_.now.tick);
  }

 private:
  void adopt_first_cells(const Sharing& sharing) {
    rank_.sharing = sharing;
    if (sharing.keeps_workload) rank_.logbook.emplace();
    stepper_.adopt_cells();
    if (!rank_.spares_memory()) numa::keep_freed_memory();
    if (sharing.keeps_workload) {
      // Many threads would share the trimming of the heap and the sorting of freed blocks. Charged to the one
      // task that meets them here, they would hold up all ranks of a model.
      numa::keep_whole_heap();
      rank_.scheduler.end_runs_with("allocator", numa::sort_freed_memory);
    }
    if (rank_.sweeps(rank_.atlas.whole().count / rank_.world.size())) numa::map_large_blocks();
  }

  void keep_cells_fit(io::StepRecord& record) {
    const bool is_full = rank_.atlas.whole().highest <= rank_.now.before.active;
    if (steps_ > 0 && !std::exchange(has_foreseen_, true)) foresee_work(rank_);
    // The first cells were made before any particle had a step.
    const bool rebuilds =
        decomposition_.rebuild_pays() || (steps_ == 1 && decomposition_.has_restless_cell());
    if (rebuilds || decomposition_.rebalance_pays()) {
      record.rebuilt = record.rebuilt || rebuilds;
      record.repartitioned = rebuilds ? decomposition_.rebuild() : decomposition_.rebalance();
      stepper_.adopt_cells();
    }
    if (!is_full) return;
    for (const CellId id : rank_.atlas.own_cells()) {
      for (float& seconds : rank_.cell(id).work) seconds /= 2;
    }
  }

  void limit_kernels(float h_limit) {
    h_limit_ = h_limit;
    if (auto& hydro = rank_.given.hydro) hydro->h_max = std::min(hydro->h_max, h_limit);
    rank_.physics = rank_.given.at(rank_.now.before.scale_factor);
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
        .before = rank_.timeline.clock(last, tick, rank_.atlas.whole().lowest),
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

Simulation::Simulation(const Physics& physics, Particles particles, const comm::World& world,
                       tasks::Scheduler& scheduler, const Sharing& sharing)
    : state_(std::make_unique<State>(physics, std::move(particles), world, scheduler, sharing)) {}

Simulation::Simulation(const Physics& physics, io::CheckpointReader& checkpoint, const comm::World& world,
                       tasks::Scheduler& scheduler, const Sharing& sharing)
    : state_(std::make_unique<State>(physics, SavedState::read(checkpoint, world), checkpoint, world,
                                     scheduler, sharing)) {}

Simulation::~Simulation() = default;

Simulation::Step Simulation::step(const Requests& requests) { return state_->step(requests); }

const Workload& Simulation::workload() const { return state_->rank().logbook->step; }

const std::optional<std::string>& Simulation::collapse() const { return state_->collapse(); }

void Simulation::save(io::CheckpointWriter& checkpoint) const { state_->save(checkpoint); }

void Simulation::make_room() const { state_->make_room(); }

numa::Census Simulation::pages() const { return state_->pages(); }

std::uint64_t Simulation::kernels_at_a_limit() const {
  const Rank& rank = state_->rank();
  std::uint64_t count = 0;
  if (!rank.physics.hydro) return count;
  constexpr float slack = 1.001F;
  const float least = rank.physics.hydro->h_min * slack, most = rank.physics.hydro->h_max / slack;
  for (const CellId id : rank.atlas.own_cells()) {
    for (const GasParticle& gas : rank.cell(id).particles.gas)
      count += gas.h <= least || gas.h >= most ? 1 : 0;
  }
  rank.world.sum({&count, 1});
  return count;
}

std::vector<space::Box> Simulation::own_cells() const {
  const Rank& rank = state_->rank();
  std::vector<space::Box> boxes;
  for (const CellId id : rank.atlas.own_cells())
    boxes.push_back(rank.atlas[id].box.at(rank.now.since_rebuild));
  return boxes;
}

bool Simulation::finished() const { return state_->rank().now.tick == time::last_tick; }

double Simulation::date() const { return state_->rank().timeline.date_at(state_->rank().now.tick); }

bool Simulation::is_due(double date) const {
  const time::Tick tick = state_->rank().timeline.tick_at(date);
  return finished() ? tick <= time::last_tick : tick < state_->next_tick();
}

io::Frame Simulation::frame(double date) const { return make_frame(state_->rank(), date); }

}  // namespace starling::engine
