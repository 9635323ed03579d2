#include "run/run.hpp"

#include <utility>

#include "cli/placement_report.hpp"
#include "io/initial/particles.hpp"

namespace starling::app {

Run::Run(const Options& options, Setup setup, const comm::World& world, bool shares_cores,
         engine::Observer* observer)
    : setup_(std::move(setup)),
      world_(world),
      flags_(physics_flags(options)),
      parallel_(options.parallel),
      observer_(observer),
      scheduler_(cli::for_rank(options.scheduler, world.rank())),
      source_terms_(setup_.run, setup_.snapshots.units) {
  parallel_.shares_cores = shares_cores;
  for (const SourceTerm& term : options.extension.source_terms) add(term);
}

engine::Start Run::read_start() {
  auto [particles, units] = io::read_particles(setup_.initial, setup_.initial_files, setup_.run, world_);
  setup_.initial.memory.reset();
  return {std::move(particles), units, setup_.initial_files.form, setup_.run.time.begin};
}

void Run::begin(engine::Start start) {
  const double first_date = start.date;
  simulation_.emplace(setup_.physics(), std::move(start), host());
  conservation_.emplace(setup_.run, *simulation_, world_, scheduler_, std::nullopt);
  if (setup_.groups && setup_.groups->seeding())
    seeding_.emplace(setup_, [&](double date) { return date <= first_date; });
}

void Run::resume() {
  const SavedRun& saved = setup_.resumed->run;
  std::optional<io::CheckpointReader> file;
  world_.together([&] { file.emplace(setup_.resumed->file); });
  simulation_.emplace(setup_.physics(), saved.timeline, *file, host());
  conservation_.emplace(setup_.run, *simulation_, world_, scheduler_, saved.at_start);
  if (setup_.groups && setup_.groups->seeding())
    seeding_.emplace(setup_, [&](double date) { return simulation_->is_due(date); });
  last_step_ = saved.step;
}

void Run::add(SourceTerm term) {
  world_.together([&] { source_terms_.add(std::move(term)); });
  setup_.run.has_sources = true;
}

void Run::refuse_to_drop_source_terms() const {
  if (!setup_.resumed || setup_.initial.waived.contains("sourceterms")) return;
  if (const std::uint64_t had = setup_.resumed->run.source_terms; source_terms_.size() < had) {
    throw comm::SharedError(
        fmt::format(
            "The run that wrote {} had {} function(s) for heating or acceleration, and this one has {}. Add "
            "them again, or add SourceTerms to Physics:run_without.",
            setup_.resumed->file.string(), had, source_terms_.size()),
        2);
  }
}

engine::Simulation::Step Run::step(const engine::Simulation::Requests& requests) {
  refuse_to_drop_source_terms();
  engine::Simulation::Step step = simulation_->step(requests);
  last_step_ = step.record.step;
  return step;
}

void Run::follow_up(io::StepRecord& record) {
  if (seeding_) record.found_groups = seeding_->seed_if_due(*simulation_, world_, scheduler_);
  if (!simulation_->collapse()) conservation_->watch(record);
}

SavedRun Run::saved(const Progress& progress, bool awaits_restart) const {
  refuse_to_drop_source_terms();
  return {.step = last_step_,
          .collapsed = simulation_->collapse().has_value(),
          .awaits_restart = awaits_restart,
          .timeline = simulation_->timeline(),
          .at_start = conservation_->at_start(),
          .flags = flags_,
          .used = setup_.run.used,
          .unused = setup_.run.unused,
          .origin = setup_.origin,
          .progress = progress,
          .source_terms = source_terms_.size()};
}

}  // namespace starling::app
