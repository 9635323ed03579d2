#include "run/batch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "cli/placement_report.hpp"
#include "comm/watchdog.hpp"
#include "io/initial/particles.hpp"
#include "model/recorder.hpp"
#include "model/workload_file.hpp"
#include "run/console.hpp"
#include "run/cpu_share.hpp"
#include "run/outputs/earlier_outputs.hpp"
#include "run/outputs/load_report.hpp"
#include "run/outputs/outputs.hpp"
#include "run/outputs/trace.hpp"
#include "run/restart/checkpoints.hpp"
#include "run/run.hpp"
#include "run/setup/memory_estimate.hpp"
#include "run/setup/setup.hpp"
#include "simd/targets.hpp"

namespace starling::app {
namespace {

/// Wall-clock seconds on this rank.
struct Phases {
  double input = 0, steps = 0, output = 0;
  double in_collectives = 0;  ///< Of the steps.
};

std::string describe(const io::TypeCounts& counts) {
  constexpr io::ByType<std::string_view> names{"gas", "dark matter", "background", "", "star", "black hole"};
  std::vector<std::string> parts;
  for (const std::size_t type : io::simulated_types) {
    if (counts.at(type) > 0) parts.push_back(fmt::format("{} {}", counts.at(type), names.at(type)));
  }
  return fmt::format("{} particles", fmt::join(parts, " + "));
}

io::InitialParticles read_initial(const Setup& setup, const comm::World& world) {
  return io::read_particles(setup.initial, setup.initial_files, setup.run, world);
}

void raise_with_particles_faults(const Setup& setup, const comm::World& world) {
  Faults faults = setup.faults;
  try {
    read_initial(setup, world);
  } catch (const comm::SharedError& error) {
    if (error.status() == 2) faults.add(error.what());
  }
  world.together([&] { faults.raise(); });
}

Setup prepare(const Options& options, const std::optional<std::string>& crowding, const comm::World& world,
              Console& console) {
  Setup setup = read_setup(options, world);
  if (!setup.faults.empty()) raise_with_particles_faults(setup, world);

  console.say(fmt::format("Starling {}: {} in {}D, on {} rank(s) x {} thread(s) with {}", version,
                          describe(setup.origin.counts), setup.run.simulation_box.dimension, world.size(),
                          options.scheduler.threads, simd::target_name()));
  for (const std::string& warning : setup.warnings) console.warn(warning);
  if (crowding) console.warn(*crowding);
  if (const auto& resumed = setup.resumed) {
    console.say(fmt::format("Restarting after step {}, from {}", resumed->run.step, resumed->file.string()));
    for (const std::string& edit : resumed->edits) console.say(edit);
  }
  return setup;
}

void dry_run(const Options& options, const Setup& setup, const comm::World& world, Console& console) {
  world.together([&] {
    if (world.rank() != 0) return;
    first_snapshot_number(setup, options);
    write_parameter_lists(setup, options);
  });
  const auto [usual, clustered] = bytes_per_rank(setup, options, world.size());
  console.say(fmt::format("The run needs about {:.0f} MB on each of {} rank(s).", usual / 1e6, world.size()));
  if (clustered > usual)
    console.say(fmt::format("If its gas gathers in dense haloes, allow {:.0f} MB.", clustered / 1e6));
  if (setup.resumed) {
    Options on_one_thread = options;
    on_one_thread.scheduler = {};
    Run(on_one_thread, setup, world).resume();
  } else {
    read_initial(setup, world);
  }
  console.say("The parameters and the particles are in order.");
}

void report_times(const Phases& phases, const tasks::Scheduler& scheduler, Console& console) {
  const double total = phases.input + phases.steps + phases.output;
  const auto row = [&](std::string_view name, double seconds) {
    console.say(fmt::format("  {:<28}{:10.2f} s {:5.1f}%", name, seconds, 100 * seconds / total));
  };
  console.say("Time on rank 0:");
  row("input", phases.input);
  row("steps", phases.steps);

  std::vector<tasks::KindTime> kinds = scheduler.times();
  std::ranges::sort(kinds, std::greater{}, &tasks::KindTime::seconds);
  double between = phases.steps - scheduler.idle_seconds() - phases.in_collectives, minor = 0;
  for (const tasks::KindTime& kind : kinds) {
    const double seconds = kind.seconds / scheduler.workers();
    between -= seconds;
    if (seconds < 0.01 * phases.steps) {
      minor += seconds;
    } else {
      row(fmt::format("  {}", kind.kind), seconds);
    }
  }
  row("  other tasks", minor);
  row("  waiting for tasks", scheduler.idle_seconds());
  if (phases.in_collectives > 0) row("  waiting for all ranks", phases.in_collectives);
  row("  between task graphs", std::max(between, 0.0));
  row("output", phases.output);
}

void report_hardware(Run& run, numa::EnergyMeter& meter, Console& console) {
  console.say(cli::pages_line("particles", run.simulation().pages()));
  console.say(cli::steals_line(run.scheduler().steals()));
  console.say(cli::energy_line(meter.read()));
}

void report_snapshots(const Setup& setup, const Outputs& outputs, Console& console) {
  if (outputs.last_snapshot().empty()) return;
  const std::filesystem::path last = std::filesystem::absolute(outputs.last_snapshot());
  console.say(fmt::format("{} snapshot(s) in {}; the last is {}", count_snapshots(setup),
                          last.parent_path().string(), last.filename().string()));
}

}  // namespace

std::optional<std::string> run_batch(const Options& options, const comm::World& world) {
  Stopwatch stopwatch;
  Console console(world.rank() == 0, options.verbosity > 0);
  const std::optional<std::string> crowding = CpuShare::measure(world).crowding(options.scheduler);
  Setup prepared = prepare(options, crowding, world, console);
  if (options.dry_run) {
    dry_run(options, prepared, world, console);
    return std::nullopt;
  }

  numa::EnergyMeter meter;
  model::Recorder recorder(*options.parallel.allocator);
  Run run(options, std::move(prepared), world, crowding.has_value(), options.records ? &recorder : nullptr);
  const Setup& setup = run.setup();
  tasks::Scheduler& scheduler = run.scheduler();
  scheduler.set_counting(false);  // The closing table divides up the steps alone.
  Checkpoints checkpoints(setup, options, world, stopwatch, console);
  setup.resumed ? run.resume() : run.begin(run.read_start());
  const engine::Simulation& simulation = run.simulation();
  const auto ends_with = [&](std::int64_t step) {
    return simulation.finished() || (options.last_step && step >= *options.last_step);
  };
  if (setup.resumed && ends_with(setup.resumed->run.step)) {
    console.say(simulation.finished()
                    ? fmt::format("The run is done: it is already at its end. To extend it, give a later {}.",
                                  options.cosmology ? "Cosmology:a_end" : "TimeIntegration:time_end")
                    : "The run has already taken the steps that --steps allows.");
    return std::nullopt;
  }
  Outputs outputs(setup, options, simulation, world, scheduler, console);
  Trace trace(setup.run.units);
  LoadReport load_stats(world.size(), options.verbosity > 1, console);
  std::optional<model::WorkloadWriter> workload;
  Phases phases{.input = stopwatch.lap()};
  std::optional<std::string> resubmission;

  for (bool first = true, last = false; !last; first = false) {
    const double waited = comm::Waiting::seconds();
    scheduler.set_counting(true);
    engine::Simulation::Step step =
        run.step([&](std::int64_t number) { return checkpoints.requests(number); });
    scheduler.set_counting(false);
    io::StepRecord& record = step.record;
    if (options.scheduler.trace) trace.mark(simulation, record);
    phases.steps += stopwatch.lap();
    phases.in_collectives += comm::Waiting::seconds() - waited;
    load_stats.add(step);
    if (first) {
      options.catch_interruptions();  // Before this, there is nothing to lose.
      outputs.begin(options);
      if (options.records) world.together([&] { workload.emplace(world.rank()); });
    }
    run.follow_up(record);
    if (workload) world.together([&] { workload->append(recorder.step()); });
    outputs.write_due(record);
    if (record.wrote_snapshot || record.wrote_spectra) step.requests |= checkpoints.poll(record.step);
    const auto [save, stop, awaits_restart] =
        checkpoints.judge(simulation, step.requests, ends_with(record.step));
    last = ends_with(record.step) || stop != Stop::no;
    record.wrote_checkpoint = save;
    outputs.log(record);
    console.progress(record, setup.run, options.last_step, last);
    if (save) checkpoints.save(simulation, run.saved(outputs.progress(), awaits_restart));
    if (simulation.collapse()) throw comm::SharedError(*simulation.collapse(), 1);
    resubmission = checkpoints.stop(stop);
    phases.output += stopwatch.lap();
  }

  if (options.scheduler.trace) trace.write(scheduler, world);
  report_times(phases, scheduler, console);
  load_stats.conclude();
  if (world.rank() == 0) {
    if (options.verbosity > 0) report_hardware(run, meter, console);
    report_snapshots(setup, outputs, console);
  }
  if (const auto drift = run.conservation().conclude()) console.say(*drift);
  return resubmission;
}

}  // namespace starling::app
