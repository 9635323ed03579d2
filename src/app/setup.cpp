#include "app/setup.hpp"

#include "app/cosmology_keys.hpp"
#include "app/foreign_keys.hpp"
#include "app/physics_keys.hpp"

namespace starling::app {
namespace {

io::Parameters read_parameters(const Options& options) {
  io::Parameters parameters(io::read_text(options.parameter_file, "parameter file"), options.parameter_file);
  for (const std::string& text : options.overrides) parameters.set(io::parse_override(text));
  return parameters;
}

/// The initial conditions are surveyed on the way: what they hold decides which gravity keys are required.
void read_model(io::Parameters& parameters, const Options& options, Setup& setup) {
  io::RunInfo& run = setup.run;
  setup.initial = io::InitialSettings::read(parameters);
  setup.initial.wanted = {options.hydro, options.self_gravity};

  if (options.hydro) {
    const HydroKeys keys = read_hydro(parameters, run.units);
    run.hydro = keys.settings;
    run.hydro->limiter = options.limiter;
    setup.initial.energy = keys.initial_energy;
    setup.initial.gamma = keys.settings.gamma;
  } else {
    parameters.ignore("SPH");
  }

  setup.initial_files = io::InitialFiles::survey(setup.initial, run.units, setup.warnings);
  run.domain = setup.initial_files.domain;
  if (run.hydro) run.hydro->kernel = make_kernel(run.hydro->kernel.name, run.domain.dimension);
  run.shift = setup.initial.shift;

  if (options.self_gravity) {
    run.gravity = read_gravity(parameters, run, setup.initial_files.totals);
  } else {
    parameters.ignore("Gravity");
  }
}

void read_outputs(io::Parameters& parameters, Setup& setup) {
  setup.snapshots = io::SnapshotSettings::read(parameters, setup.run.units);
  setup.snapshot_times = io::OutputTimes::read(parameters, "Snapshots", setup.run, setup.warnings);
  setup.statistics_times = io::OutputTimes::read(parameters, "Statistics", setup.run, setup.warnings);
  setup.statistics_file = parameters.text("Statistics:energy_file_name", "statistics") + ".txt";
  setup.timesteps_file = parameters.text("Statistics:timestep_file_name", "timesteps") + ".txt";
  if (setup.statistics_file == setup.timesteps_file) {
    parameters.refuse("Statistics:energy_file_name", "It must differ from Statistics:timestep_file_name.");
  }
  setup.expects_checkpoints = parameters.flag("Restarts:enable", true);
}

}  // namespace

engine::Physics Setup::physics() const {
  return {.domain = run.domain,
          .time = run.time,
          .hydro = run.hydro,
          .gravity = run.gravity,
          .starts_from_entropy = initial_files.holds_entropy,
          .cosmology = run.cosmology};
}

Setup read_setup(const Options& options) {
  io::Parameters parameters = read_parameters(options);
  accept_hints(parameters);
  refuse_missing_features(parameters, options);

  Setup setup;
  io::RunInfo& run = setup.run;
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
  read_outputs(parameters, setup);
  read_model(parameters, options, setup);

  run.used = parameters.used();
  run.unused = parameters.unused();
  for (std::string& warning : parameters.unknown_keys()) setup.warnings.push_back(std::move(warning));
  return setup;
}

}  // namespace starling::app
