#include "app/flags.hpp"

#include <CLI/CLI.hpp>
#include <array>
#include <limits>
#include <utility>

#include "about/versions.hpp"
#include "app/cut_option.hpp"
#include "base/error.hpp"
#include "cli/parse.hpp"
#include "cli/placement_options.hpp"
#include "params/keys.hpp"
#include "params/text.hpp"

namespace starling::app {
namespace {

/// SWIFT's flags that would change what a run computes or writes, and what each asks for.
constexpr auto missing_features = std::to_array<std::pair<const char*, const char*>>({
    {"-k,--sinks", "sink particles"},
    {"-R,--radiation", "radiative transfer"},
    {"-x,--velociraptor", "structure finding"},
    {"--lightcone", "light cones"},
    {"--line-of-sight", "lines of sight"},
    {"--csds", "a continuous particle log"},
    {"--flamingo", "a sub-grid model"},
    {"--gear", "a sub-grid model"},
    {"--agora", "a sub-grid model"},
    {"--quick-lyman-alpha", "a sub-grid model"},
});

/// SWIFT's flags that change only its speed or its diagnostics.
void accept_hint_flags(CLI::App& command) {
  for (const char* flag : {"-a,--pin", "--nointerleave", "--interleave", "-D,--drift-all",
                           "-M,--multipole-reconstruction", "-e,--fpe", "--sync"}) {
    command.add_flag(flag)->group("");
  }
  for (const char* flag : {"--pool-threads", "-f,--cpu-frequency", "-T,--timers", "-y,--task-dumps",
                           "-Y,--threadpool-dumps", "--cell-dumps", "--dump-tasks-threshold"}) {
    command.add_option(flag)->check(CLI::Number)->group("");
  }
}

void refuse_missing_flags(CLI::App& command, Faults& faults) {
  for (const auto& [flag, feature] : missing_features) {
    const auto refuse = [&faults, names = std::string(flag), what = feature] {
      faults.add(
          fmt::format("{} asks for {}, which Starling does not have.", names.substr(names.find("--")), what));
    };
    command.add_flag_callback(flag, refuse)->group("");
  }
}

/// CLI11 stops at the first bad value, so the other flags are then taken one by one.
void parse_all(CLI::App& command, int argc, char** argv, Options& options) {
  command.allow_extras();
  try {
    if (auto answer = cli::parse(command, argc, argv)) options.answer = std::move(answer);
  } catch (const InputError& error) {
    options.faults.add(error.what());
    for (CLI::Option* flag : command.get_options()) {
      try {
        if (flag->count() > 0 && !flag->get_callback_run()) flag->run_callback();
      } catch (const CLI::ParseError& other) {
        options.faults.add(cli::explain(other, command).what());
      }
    }
  }
  for (const std::string& word : command.remaining())
    options.faults.add(fmt::format("{} is not one of Starling's flags. See starling --help.", excerpt(word)));
}

void check_simulation(Options& options) {
  const bool has_field = options.self_gravity || options.external_gravity;
  if (options.parameter_file.empty())
    options.faults.add("A parameter file is required. See starling --help.");
  if (!options.hydro && !has_field) {
    options.faults.add("There is no physics to run. Give --hydro, --self-gravity or --external-gravity.");
  }
  if (options.stars && !has_field) options.faults.add("--stars needs --self-gravity or --external-gravity.");
  const galaxies::Switches& galaxies = options.galaxies;
  if (galaxies.any() && !options.hydro)
    options.faults.add("Cooling, star formation, feedback and black holes need --hydro.");
  if ((galaxies.star_formation || galaxies.feedback) && !options.stars)
    options.faults.add("--star-formation and --feedback need --stars.");
  if (galaxies.black_holes && !has_field)
    options.faults.add("--black-holes needs --self-gravity or --external-gravity.");
}

}  // namespace

Options parse_options(int argc, char** argv, unsigned threads, Extension extension) {
  CLI::App command("Hydrodynamics and self-gravity with particles, from SWIFT's input files.", "starling");
  command.footer(
      "Other commands, each with its own --help:\n"
      "  starling groups:    Find the groups and haloes in a snapshot\n"
      "  starling power:     Measure the power spectra of a snapshot\n"
      "  starling topology:  Show where threads would run\n"
      "  starling model:     Predict the time of a recorded run on other numbers of cores\n"
      "  starling coulomb:   Compute the electrostatic field of point charges\n"
      "  starling xs:        Look up cross sections, with XSBench's flags\n"
      "  starling-tools:     Make initial conditions, plots and timelines");
  command.option_defaults()->take_last();
  Options options;
  options.scheduler.threads = threads;
  std::int64_t steps = -1;
  command.add_option("parameters", options.parameter_file, "The parameter file");
  command.add_flag("-s,--hydro", options.hydro, "Run the gas, with SPH");
  command.add_flag("-G,--self-gravity", options.self_gravity,
                   "Run with self-gravity, and with the dark matter");
  command.add_flag("-g,--external-gravity", options.external_gravity,
                   "Run in the potential that the parameter file gives, and with the dark matter");
  command.add_flag("-S,--stars", options.stars, "Run the stars");
  galaxies::Switches& galaxies = options.galaxies;
  command.add_flag("-C,--cooling", galaxies.cooling, "Let the gas cool");
  command.add_flag("--temperature", galaxies.temperature,
                   "Give the gas the temperatures of a cooling model, without cooling it");
  command.add_flag("-F,--star-formation", galaxies.star_formation, "Let the gas form stars");
  command.add_flag("-b,--feedback", galaxies.feedback, "Let the stars enrich and heat the gas");
  command.add_flag("-B,--black-holes", galaxies.black_holes,
                   "Run the black holes, which grow and heat the gas");
  bool is_eagle = false;
  command.add_flag("--eagle", is_eagle, "Form galaxies: the same as -s -G -S -C -F -b -B -u");
  command.add_flag("-c,--cosmology", options.cosmology, "Run in an expanding universe");
  command.add_flag("--limiter,!--no-limiter", options.limiter,
                   "Wake particles whose neighbours take much shorter steps; on by default");
  command.add_flag("-u,--fof", options.groups, "Find friends-of-friends groups with each snapshot");
  command.add_flag("--power", options.power, "Measure power spectra");
  command
      .add_option("-P,--param", options.overrides, "Set Section:name:value over the file's; may be repeated")
      ->allow_extra_args(false)
      ->take_all();
  command.add_option("-n,--steps", steps, "Stop after N + 1 steps, as SWIFT does")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
  command.add_flag("-d,--dry-run", options.dry_run,
                   "Check the parameters and the particles, and predict the memory");
  command.add_option("-o,--output-params", options.selection_template,
                     "Write a select-output file with every field, and stop");
  command.add_flag("--no-io", options.no_snapshots, "Write no snapshots and no checkpoints");
  command.add_flag("-r,--restart", options.restart, "Go on from the last checkpoint, perhaps to a later end");
  command.add_flag("--restart-or-start", options.restart_or_start,
                   "The same, but start anew if there is none");
  command
      .add_option("--watchdog", options.watchdog_seconds,
                  "Fail if a rank is silent for so many seconds; 0 for never")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->capture_default_str();
  command
      .add_option("-v,--verbose", options.verbosity,
                  "1 prints every step and the use of the hardware, and 2 the balance too")
      ->check(CLI::Range(0, 2));
  cli::add_placement_options(command, options.scheduler);
  // The number is not known until MPI has started, which --help does not wait for.
  command.get_option("--threads")
      ->default_str("")
      ->description("Threads on each rank. By default, one for each of its cores");
  add_cut_option(command, options.parallel.cut);
  command
      .add_option("--sweep-above", options.parallel.sweep_above,
                  "Save memory in steps that update more particles a thread. No result depends on it")
      ->capture_default_str();
  command.add_flag("--record", options.records,
                   "Write the work of each step to workload_RANK.bin, for starling model");
  command.add_flag("--trace", options.scheduler.trace, "Write the tasks of each rank to trace_RANK.json");
  command.add_flag_callback(
      "--keys", [&] { options.answer = key_reference(); }, "List the keys of the parameter file");
  command.set_version_flag("--version", about::versions,
                           "Print the version, the instruction set and the libraries");
  accept_hint_flags(command);
  refuse_missing_flags(command, options.faults);

  parse_all(command, argc, argv, options);
  if (is_eagle) {
    options.hydro = options.self_gravity = options.stars = options.groups = true;
    galaxies.cooling = galaxies.star_formation = galaxies.feedback = galaxies.black_holes = true;
  }
  if (extension.field) options.external_gravity = true;
  options.extension = std::move(extension);
  if (steps >= 0) options.last_step = steps + 1;
  const bool simulates = !options.answer && options.selection_template.empty();
  if (simulates) check_simulation(options);
  if (!simulates || options.parameter_file.empty()) options.faults.raise();
  return options;
}

}  // namespace starling::app
