#include "run/outputs/power_output.hpp"

#include <string>
#include <utility>

#include "analysis/power/files.hpp"
#include "base/error.hpp"

namespace starling::app {
namespace {

const Key invoke_ps_key("Snapshots:invoke_ps", "0",
                        "Measure power spectra with each snapshot. Needs `--power`");

}  // namespace

power::Volume volume_of(const io::RunInfo& run) {
  const SimulationBox& simulation_box = run.simulation_box;
  if (!simulation_box.periodic || simulation_box.dimension != 3 ||
      simulation_box.size != Vec3d::all(simulation_box.size.x)) {
    throw InputError("Power spectra need a periodic, cubic box in three dimensions.");
  }
  power::Volume volume{simulation_box.size.x};
  if (const auto& cosmology = run.cosmology) {
    volume.mean_density = (cosmology->cdm + cosmology->baryons) * cosmology->critical_density;
  }
  return volume;
}

PowerOutput::PowerOutput(Parameters& parameters, const io::RunInfo& run,
                         const io::OutputTimes& snapshot_times, Warnings& warnings)
    : settings_(power::Settings::read(parameters)), volume_(volume_of(run)), units_(run.units) {
  if (parameters.flag(invoke_ps_key)) schedules_.push_back(snapshot_times);

  const bool listed = parameters.flag("PowerSpectrum:output_list_on");
  if (schedules_.empty() || listed || parameters.has("PowerSpectrum:delta_time")) {
    schedules_.push_back(io::OutputTimes::read(parameters, "PowerSpectrum", run, warnings));
  }
}

bool PowerOutput::write_due(const engine::Simulation& simulation, const comm::World& world,
                            tasks::Scheduler& scheduler) {
  if (!std::exchange(has_folders_, true)) {
    world.together([&] {
      if (world.rank() == 0) power::make_folders();
    });
  }
  const std::int64_t before = written_;
  for (auto date = next_date(); date && simulation.is_due(*date); date = next_date()) {
    write(simulation.snapshot_view(*date), world, scheduler);
    for (io::OutputTimes& times : schedules_) {
      if (!times.done() && times.date() == *date) times.advance();
    }
  }
  return written_ > before;
}

void PowerOutput::resume(const std::function<bool(double)>& is_past, std::int64_t number) {
  for (io::OutputTimes& times : schedules_) times.resume(is_past, 0);
  written_ = number;
}

std::optional<double> PowerOutput::next_date() const {
  std::optional<double> next;
  for (const io::OutputTimes& times : schedules_) {
    if (!times.done() && (!next || times.date() < *next)) next = times.date();
  }
  return next;
}

void PowerOutput::write(const io::SnapshotView& view, const comm::World& world, tasks::Scheduler& scheduler) {
  const std::vector<power::Spectrum> spectra = power::measure(settings_, volume_, view, world, scheduler);
  const std::string label = fmt::format("{:04}", written_++);
  world.together([&] {
    if (world.rank() != 0) return;
    for (const power::Spectrum& spectrum : spectra) {
      power::write_files(spectrum, settings_, units_, 1 / view.scale_factor - 1, label);
    }
  });
}

}  // namespace starling::app
