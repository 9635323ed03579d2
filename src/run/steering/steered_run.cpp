#include "run/steering/steered_run.hpp"

#include <algorithm>
#include <utility>

#include "analysis/groups/star_lengths.hpp"
#include "cli/failure.hpp"
#include "io/snapshot/fields.hpp"
#include "run/console.hpp"
#include "run/cpu_share.hpp"
#include "run/steering/field_edit.hpp"

namespace starling::app {
namespace {

void check_writable_on_rank_0(const std::filesystem::path& path, const comm::World& world) {
  world.together([&] {
    if (world.rank() == 0) io::check_writable(path);
  });
}

}  // namespace

template <class Work>
auto SteeredRun::guarded(const Work& work) {
  if (failure_) throw RunError("This simulation has failed, and cannot go on. {}", *failure_);
  try {
    return work();
  } catch (const comm::SharedError& error) {
    if (error.status() != 2 || !has_begun_) failure_ = error.what();
    throw;
  } catch (const std::exception& error) {
    failure_ = error.what();
    if (world_.size() == 1) throw;
    cli::report(error);
    world_.abort(cli::status_of(error));
  }
}

SteeredRun::SteeredRun(const Options& options, comm::World world)
    : world_(std::move(world)),
      run_(options, read_setup(options, world_), world_,
           CpuShare::measure(world_).crowding(options.scheduler).has_value()) {
  guarded([&] {
    if (const auto& resumed = setup().resumed) {
      run_.resume();
      has_begun_ = true;
      date_ = resumed->run.date.value_or(run_.simulation().date());
    } else {
      start_ = run_.read_start();
      date_ = start_->date;
    }
  });
}

double SteeredRun::to_shown_date() const {
  return setup().run.cosmology ? 1 : setup().run.units.to(setup().snapshots.units, dimensions::time);
}

const engine::Simulation& SteeredRun::ready() {
  if (!has_begun_) {
    run_.begin(*start_);
    io::StepRecord record = run_.step([](std::int64_t) { return 0U; }).record;
    run_.follow_up(record);
    has_begun_ = true;
  }
  return run_.simulation();
}

bool SteeredRun::take_step(const std::function<bool()>& wants_pause) {
  const engine::Simulation& simulation = run_.simulation();
  if (simulation.collapse()) return true;
  start_.reset();
  engine::Simulation::Step step = run_.step([&](std::int64_t) { return wants_pause() ? 1U : 0U; });
  run_.follow_up(step.record);
  date_ = simulation.finished() ? setup().run.time.end : std::max(date_, simulation.date());
  return step.requests != 0 || simulation.collapse();
}

void SteeredRun::step() {
  if (is_at_end()) throw InputError("The run is at its end, {}.", end());
  guarded([&] {
    ready();
    const double before = date_;
    for (bool collapsed = false; !collapsed && date_ == before;) collapsed = take_step([] { return false; });
  });
  if (const auto& collapse = run_.simulation().collapse()) throw RunError(*collapse);
}

bool SteeredRun::advance_to(double date, double seconds) {
  // A date that differs from the present or the end by rounding alone is the same.
  const TimeSettings& time = setup().run.time;
  const double slack = 1e-12 * std::max(std::abs(time.begin), std::abs(time.end)),
               wanted = date / to_shown_date();
  if (std::isnan(wanted) || wanted < date_ - slack || wanted > time.end + slack) {
    throw InputError("The run is at {}, and can be advanced up to its {}, which is {}. It cannot go to {}.",
                     this->date(), setup().run.cosmology ? "Cosmology:a_end" : "TimeIntegration:time_end",
                     end(), date);
  }
  const double target = wanted >= time.end - slack ? time.end : std::max(wanted, date_);
  const Stopwatch stopwatch;
  const bool is_there = guarded([&] {
    const engine::Simulation& simulation = ready();
    for (bool pauses = false; !pauses && !simulation.is_due(target);)
      pauses = take_step([&] { return stopwatch.seconds() >= seconds; });
    return simulation.is_due(target);
  });
  if (const auto& collapse = run_.simulation().collapse()) throw RunError(*collapse);
  if (is_there && target > date_) {
    date_ = target;
    start_.reset();
  }
  return is_there;
}

io::SnapshotView SteeredRun::view(bool with_groups, bool with_star_lengths) {
  const io::RunInfo& run = setup().run;
  io::SnapshotView particles = ready().snapshot_view(date_);
  if (with_groups && setup().groups)
    particles = setup().groups->find(particles, run, world_, run_.scheduler()).view;
  if (!with_star_lengths || !run.stars) return particles;
  return groups::with_star_lengths(std::move(particles), io::StarKernel::of(run), run.simulation_box, world_,
                                   run_.scheduler());
}

io::FieldArray SteeredRun::read(std::size_t type, const std::string& name) {
  return guarded([&] {
    const bool is_star_length = type == io::star_type && name == io::smoothing_lengths_name;
    const io::ParticleArrays arrays(view(name == "FOFGroupIDs", is_star_length), type, setup().run,
                                    setup().snapshots.units, run_.scheduler());
    io::FieldArray array{};
    world_.together([&] { array = arrays.array(name); });
    if (world_.size() == 1) return array;
    const auto [room, parts] = world_.gather_parts(array.bytes);
    array.bytes.clear();
    for (const std::span<const std::byte> part : parts)
      array.bytes.insert(array.bytes.end(), part.begin(), part.end());
    return array;
  });
}

engine::Start& SteeredRun::reopen() {
  if (!start_) start_ = run_.simulation().start_at(date_);
  has_begun_ = false;
  return *start_;
}

void SteeredRun::write(std::size_t type, const std::string& name, std::span<const std::uint64_t> ids,
                       std::span<const double> values) {
  if (is_at_end())
    throw InputError("The run is at its end, so its particles cannot be changed. Give it a later end.");
  run_.refuse_to_drop_source_terms();
  guarded([&] {
    const WorkingUnits working = ready().snapshot_view(date_).stored_units;
    std::optional<FieldEdit> edit;
    world_.together([&] {
      edit.emplace(type, name, ids, values, setup().run, setup().snapshots.units, working, scale_factor());
    });
    edit->apply(reopen());
  });
}

void SteeredRun::add(SourceTerm term) {
  run_.source_terms().check(term);
  guarded([&] {
    // A checkpoint's steps were chosen with its terms.
    const bool is_restored = setup().resumed &&
                             run_.source_terms().size() < setup().resumed->run.source_terms &&
                             date_ == setup().resumed->run.date.value_or(date_);
    if (!is_restored && !is_at_end()) reopen();
    run_.add(std::move(term));
  });
}

void SteeredRun::write_snapshot(const std::filesystem::path& path) {
  guarded([&] {
    const io::SnapshotView particles = view(true, true);
    const auto lock = io::hdf5::lock_library();
    check_writable_on_rank_0(path, world_);
    io::SnapshotWriter(setup().snapshots, setup().run, setup().initial.metadata_group,
                       setup().origin.metadata, world_, run_.scheduler())
        .write(particles, setup().snapshots.selections.begin()->second, path);
    world_.together([] {});
  });
}

void SteeredRun::save(const std::filesystem::path& path) {
  guarded([&] {
    const engine::Simulation& simulation = ready();
    SavedRun saved =
        run_.saved(setup().resumed ? setup().resumed->run.progress : Progress{}, !simulation.finished());
    saved.date = date_;
    const auto lock = io::hdf5::lock_library();
    check_writable_on_rank_0(path, world_);
    io::CheckpointWriter file(path, world_, setup().checkpoint_layout(world_.size()));
    saved.write(file);
    simulation.save(file);
    file.publish(false);
  });
}

}  // namespace starling::app
