#include "app/outputs.hpp"

#include "io/logs.hpp"
#include "io/statistics.hpp"

namespace starling::app {

Outputs::Outputs(const Setup& setup, const Options& options, const comm::World& world)
    : setup_(setup),
      world_(world),
      snapshot_times_(setup.snapshot_times),
      statistics_times_(setup.statistics_times) {
  if (!options.no_snapshots) snapshots_.emplace(setup.snapshots, setup.run, setup.initial, world);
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
  for (; snapshots_ && is_due(snapshot_times_); snapshot_times_.advance()) {
    snapshots_->write(simulation.frame(snapshot_times_.date()), snapshot_times_.label());
    last_snapshot_ = setup_.snapshots.path(snapshot_times_.label());
    ++snapshots_written_;
    record.wrote_snapshot = true;
  }
  if (timesteps_) timesteps_->append(io::timesteps_row(record));
}

}  // namespace starling::app
