#include "run/outputs/outputs.hpp"

#include "analysis/groups/star_lengths.hpp"
#include "base/sort_unique.hpp"
#include "io/files/atomic_file.hpp"
#include "io/logs.hpp"
#include "io/snapshot/fields.hpp"
#include "io/statistics.hpp"
#include "run/outputs/earlier_outputs.hpp"
#include "run/shell.hpp"

namespace starling::app {

Outputs::Outputs(const Setup& setup, const Options& options, const engine::Simulation& simulation,
                 const comm::World& world, tasks::Scheduler& scheduler, Console& console)
    : setup_(setup),
      simulation_(simulation),
      world_(world),
      scheduler_(scheduler),
      console_(console),
      snapshot_times_(setup.snapshot_times),
      statistics_times_(setup.statistics_times),
      power_(setup.power) {
  std::int64_t first = 0;
  world.together([&] {
    if (world.rank() != 0) return;
    first = first_snapshot_number(setup, options);
    for (const std::string& log : setup.logs()) io::check_can_create(log);
    if (options.no_snapshots) return;
    for (const auto& [name, selection] : setup.snapshots.selections)
      io::check_writable(selection.path("0000"));
  });
  if (!options.no_snapshots) {
    snapshots_.emplace(setup.snapshots, setup.run, setup.initial.metadata_group, setup.origin.metadata, world,
                       scheduler);
    if (has_catalogues()) setup.groups->prepare(world);
  }
  world.together([&] {
    if (world.rank() == 0 && !options.no_snapshots) lock_series();
  });

  std::vector progress{setup.resumed ? setup.resumed->run.progress : Progress{first, first}};
  world.broadcast(progress);
  const auto is_past = [&](double date) { return setup.resumed && simulation.is_due(date); };
  snapshot_times_.resume(is_past, progress[0].snapshots);
  statistics_times_.resume(is_past, 0);
  if (power_) power_->resume(is_past, progress[0].spectra);
}

// Runs in different working directories may name the same folder for their snapshots or checkpoints.
void Outputs::lock_series() {
  std::vector<std::filesystem::path> locks = series_of(setup_);
  if (std::filesystem::exists(setup_.restarts.file.parent_path())) locks.push_back(setup_.restarts.file);
  for (std::filesystem::path& path : locks) {
    std::string stem = path.stem();
    std::erase(stem, '*');
    path = std::filesystem::weakly_canonical(path.replace_filename(fmt::format(".{}.lock", stem)));
  }
  sort_unique(locks);
  for (const std::filesystem::path& path : locks) locks_.emplace_back(path);
}

void Outputs::begin(const Options& options) {
  world_.together([&] {
    if (world_.rank() != 0) return;
    const std::string notice =
        set_earlier_outputs_aside(setup_, options, snapshot_times_, progress().spectra);
    if (!notice.empty()) console_.say(notice);
    write_parameter_lists(setup_, options);
    open_logs(options.scheduler.threads);
  });
}

void Outputs::open_logs(unsigned threads) {
  const auto open = [&](std::optional<io::TextFile>& log, const std::string& path,
                        const std::string& header) {
    if (setup_.resumed) {
      log = io::resume_log(path, setup_.resumed->run.step, header);
    } else {
      log.emplace(path).append(header);
    }
  };
  open(statistics_, setup_.statistics_file, io::statistics_header(setup_.run));
  open(timesteps_, setup_.timesteps_file, io::timesteps_header(setup_.run, world_.size(), threads));
  if (setup_.star_formation_file)
    open(star_formation_, *setup_.star_formation_file, io::star_formation_header(setup_.run));
  if (setup_.resumed)
    timesteps_->append(fmt::format("# Restarted. Ranks: {}, threads on each: {}\n", world_.size(), threads));
}

void Outputs::write_due(io::StepRecord& record) {
  const auto is_due = [&](const io::OutputTimes& times) {
    return !times.done() && simulation_.is_due(times.date());
  };

  for (; is_due(statistics_times_); statistics_times_.advance()) {
    const io::SnapshotView view = simulation_.snapshot_view(statistics_times_.date());
    const io::Totals totals = io::add_up(view, setup_.run, world_, scheduler_);
    if (statistics_) statistics_->append(io::statistics_row(record.step, view, totals));
    record.wrote_statistics = true;
    if (totals.outside_tables > 2 * outside_tables_) {
      outside_tables_ = totals.outside_tables;
      console_.say(
          fmt::format("At time {:g}, {} particle(s) lie outside the range of their material's table.",
                      view.time, outside_tables_));
    }
  }
  if (record.wrote_statistics) count_held_kernels();
  record.wrote_spectra = power_ && power_->write_due(simulation_, world_, scheduler_);
  for (; snapshots_ && is_due(snapshot_times_); snapshot_times_.advance()) {
    simulation_.make_room();
    write_snapshot(simulation_.snapshot_view(snapshot_times_.date()));
    simulation_.make_room();  // Or else the writer's buffers stay beside the next step's.
    record.wrote_snapshot = true;
    record.found_groups = record.found_groups || has_catalogues();
  }
}

void Outputs::log(const io::StepRecord& record) {
  if (!timesteps_) return;
  timesteps_->append(io::timesteps_row(record));
  if (star_formation_) star_formation_->append(io::star_formation_row(record));
  if (!record.wrote_checkpoint) return;
  if (star_formation_) star_formation_->flush_to_disk();
  timesteps_->flush_to_disk();
  statistics_->flush_to_disk();
}

Progress Outputs::progress() const {
  const std::int64_t earlier_spectra = setup_.resumed ? setup_.resumed->run.progress.spectra : 0;
  return {snapshot_times_.number(), power_ ? power_->number() : earlier_spectra};
}

void Outputs::count_held_kernels() {
  const engine::HeldKernels held = simulation_.held_kernels();
  const auto report = [&](std::uint64_t count, std::uint64_t& reported, std::string_view limit, double h) {
    if (count == 0 || count < 2 * reported) return;
    reported = count;
    console_.say(
        fmt::format("{} gas particle(s) are held at the smoothing length {:.4g}, the {}.", count, h, limit));
  };
  report(held.at_least, held_kernels_.at_least, "least that SPH:h_min_ratio allows", held.least);
  report(held.at_most, held_kernels_.at_most,
         held.box_sets_most ? "most that suits the box" : "most that SPH:h_max allows", held.most);
}

void Outputs::write_snapshot(const io::SnapshotView& view) {
  const Stopwatch stopwatch;
  const io::Selection& selection = setup_.snapshots.selections.at(snapshot_times_.selection());
  const std::string label = snapshot_times_.label();
  io::SnapshotView complete =
      has_catalogues()
          ? setup_.groups->write(view, label, setup_.run, setup_.snapshots.units, world_, scheduler_)
          : view;
  if (setup_.run.stars && selection.has(io::star_type, io::smoothing_lengths_name)) {
    complete = groups::with_star_lengths(std::move(complete), io::StarKernel::of(setup_.run),
                                         setup_.run.simulation_box, world_, scheduler_);
  }
  last_snapshot_ = selection.path(label);
  snapshots_->write(complete, selection, last_snapshot_);
  const std::string date = setup_.run.cosmology ? fmt::format("redshift {:.3f}", 1 / view.scale_factor - 1)
                                                : fmt::format("time {:.6g}", view.time);
  console_.say(
      fmt::format("Snapshot of {} in {} ({:.2f} s)", date, last_snapshot_.string(), stopwatch.seconds()));
  if (!setup_.dump_command || world_.rank() != 0) return;
  if (const auto warning = run_in_shell(*setup_.dump_command, {selection.basename, label}))
    console_.warn(*warning);
}

}  // namespace starling::app
