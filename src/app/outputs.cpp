#include "app/outputs.hpp"

#include "io/logs.hpp"
#include "io/statistics.hpp"

namespace starling::app {

Outputs::Outputs(const Setup& setup, const Options& options, const comm::World& world,
                 tasks::Scheduler& scheduler, Console& console)
    : setup_(setup),
      world_(world),
      scheduler_(scheduler),
      console_(console),
      snapshot_times_(setup.snapshot_times),
      statistics_times_(setup.statistics_times),
      power_(setup.power) {
  if (!options.no_snapshots) snapshots_.emplace(setup.snapshots, setup.run, setup.initial, world);
  if (snapshots_ && setup.groups) setup.groups->prepare(world);
  world.together([&] {
    if (world.rank() != 0) return;
    statistics_.emplace(setup.statistics_file).append(io::statistics_header(setup.run));
    timesteps_.emplace(setup.timesteps_file)
        .append(io::timesteps_header(setup.run, world.size(), options.scheduler.threads));
  });
}

void Outputs::after_step(const engine::Simulation& simulation, io::StepRecord record) {
  const auto is_due = [&](const io::OutputTimes& times) {
    return !times.done() && simulation.is_due(times.date());
  };

  for (; is_due(statistics_times_); statistics_times_.advance()) {
    const io::Frame frame = simulation.frame(statistics_times_.date());
    const io::Totals totals = io::add_up(frame, setup_.run, world_);
    if (statistics_) statistics_->append(io::statistics_row(record.step, frame, totals));
    record.wrote_statistics = true;
  }
  record.wrote_spectra = power_ && power_->write_due(simulation, world_, scheduler_);
  for (; snapshots_ && is_due(snapshot_times_); snapshot_times_.advance()) {
    simulation.make_room();
    write_snapshot(simulation.frame(snapshot_times_.date()));
    record.wrote_snapshot = true;
    record.found_groups = setup_.groups.has_value();
  }
  if (timesteps_) timesteps_->append(io::timesteps_row(record));
}

void Outputs::write_snapshot(const io::Frame& frame) {
  const io::Selection& selection = setup_.snapshots.selections.at(snapshot_times_.selection());
  const std::string label = snapshot_times_.label();
  const io::Frame complete = setup_.groups ? setup_.groups->write(frame, label, setup_.run,
                                                                  setup_.snapshots.units, world_, scheduler_)
                                           : frame;
  snapshots_->write(complete, selection, label);
  last_snapshot_ = selection.path(label);
  ++snapshots_written_;
  if (!setup_.dump_command || world_.rank() != 0) return;
  if (const auto warning = setup_.dump_command->run(selection.basename, label)) console_.warn(*warning);
}

}  // namespace starling::app
