#include "app/setup.hpp"

#include "app/cosmology_keys.hpp"
#include "app/foreign_keys.hpp"
#include "app/physics_keys.hpp"
#include "app/potential_keys.hpp"

namespace starling::app {
namespace {

io::Parameters read_parameters(const Options& options) {
  io::Parameters parameters(io::read_text(options.parameter_file, "parameter file"), options.parameter_file);
  for (const std::string& text : options.overrides) parameters.set(io::parse_override(text));
  return parameters;
}

/// What the rest is measured in and against.
io::RunInfo read_background(io::Parameters& parameters, const Options& options) {
  io::RunInfo run;
  run.name = parameters.text("MetaData:run_name", "Untitled simulation");
  run.units = io::read_units(parameters, "InternalUnitSystem");
  run.newton = parameters.real("PhysicalConstants:G", io::positive, io::constants::newton.in(run.units));
  run.time = read_time(parameters, options.cosmology);
  if (options.cosmology) {
    run.cosmology = read_cosmology(parameters, run.units, run.newton);
    check_expansion(parameters, *run.cosmology, run.time.end);
  } else {
    parameters.ignore("Cosmology");
  }
  run.external_gravity = options.external_gravity;
  run.stars = options.stars;
  return run;
}

/// The initial conditions are surveyed on the way: what they hold decides which gravity keys are required.
void read_model(io::Parameters& parameters, const Options& options, Setup& setup) {
  io::RunInfo& run = setup.run;
  std::optional<float> initial_energy;
  if (options.hydro) {
    const HydroKeys keys = read_hydro(parameters, run.units);
    run.hydro = keys.settings;
    run.hydro->limiter = options.limiter;
    initial_energy = keys.initial_energy;
  } else {
    parameters.ignore("SPH");
  }

  const bool has_field = options.self_gravity || options.external_gravity;
  setup.initial = io::InitialSettings::read(parameters, run, initial_energy, setup.warnings);
  setup.initial.wanted = {options.hydro, has_field, has_field, false, options.stars};
  setup.initial_files = io::InitialFiles::survey(setup.initial, run, setup.warnings);
  run.domain = setup.initial_files.domain;
  run.shift = setup.initial.shift;
  if (run.hydro) run.hydro->kernel = make_kernel(run.hydro->kernel.name, run.domain.dimension);

  if (options.self_gravity) {
    run.gravity = read_gravity(parameters, run, setup.initial_files.at_start);
  } else {
    parameters.ignore("Gravity");
  }
  if (options.external_gravity)
    setup.potential = read_potential(parameters, run.units, run.newton, run.domain);
}

void read_outputs(io::Parameters& parameters, Setup& setup) {
  setup.snapshot_times = io::OutputTimes::read(parameters, "Snapshots", setup.run, setup.warnings);
  setup.snapshots = io::SnapshotSettings::read(parameters, setup.run, setup.snapshot_times, setup.warnings);
  setup.dump_command = DumpCommand::read(parameters);
  setup.statistics_times = io::OutputTimes::read(parameters, "Statistics", setup.run, setup.warnings);
  setup.statistics_file = parameters.text("Statistics:energy_file_name", "statistics") + ".txt";
  setup.timesteps_file = parameters.text("Statistics:timestep_file_name", "timesteps") + ".txt";
  if (setup.statistics_file == setup.timesteps_file) {
    parameters.refuse("Statistics:energy_file_name", "It must differ from Statistics:timestep_file_name.");
  }
  setup.expects_checkpoints = parameters.flag("Restarts:enable", true);
}

void read_analysis(io::Parameters& parameters, const Options& options, Setup& setup) {
  setup.groups =
      GroupOutput::read(parameters, options.groups, options.hydro, setup.run.cosmology, setup.warnings);
  if (options.power) {
    setup.power.emplace(parameters, setup.run, setup.snapshot_times, setup.warnings);
  } else if (parameters.flag("Snapshots:invoke_ps", false)) {
    parameters.refuse("Snapshots:invoke_ps", "That needs --power.");
  }
}

}  // namespace

engine::Physics Setup::physics() const {
  return {.domain = run.domain,
          .time = run.time,
          .hydro = run.hydro,
          .gravity = run.gravity,
          .starts_from_entropy = initial_files.holds_entropy,
          .cosmology = run.cosmology,
          .potential = potential};
}

Setup read_setup(const Options& options) {
  io::Parameters parameters = read_parameters(options);
  accept_hints(parameters);
  refuse_missing_features(parameters, options);

  Setup setup;
  setup.run = read_background(parameters, options);
  read_model(parameters, options, setup);
  read_outputs(parameters, setup);
  read_analysis(parameters, options, setup);

  setup.run.used = parameters.used();
  setup.run.unused = parameters.unused();
  for (std::string& warning : parameters.unknown_keys()) setup.warnings.push_back(std::move(warning));
  return setup;
}

}  // namespace starling::app
