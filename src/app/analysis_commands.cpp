#include "app/analysis_commands.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <ranges>

#include "analysis/groups/catalogue_file.hpp"
#include "analysis/power/files.hpp"
#include "app/exit_status.hpp"
#include "cli/parse.hpp"
#include "cli/placement_options.hpp"
#include "cli/placement_report.hpp"
#include "comm/session.hpp"
#include "io/files/atomic_file.hpp"
#include "io/initial/header.hpp"
#include "io/snapshot/reader.hpp"
#include "run/cpu_share.hpp"
#include "run/outputs/group_output.hpp"
#include "run/outputs/power_output.hpp"

namespace starling::app {
namespace {

namespace fs = std::filesystem;

struct AnalysisOptions {
  fs::path snapshot, output;
  std::vector<std::string> overrides;
  tasks::SchedulerOptions scheduler;
  std::optional<std::string> help;
};

/// What one of the commands works with.
struct Analysis {
  const io::StoredSnapshot& snapshot;
  Parameters& parameters;
  const fs::path& output;
  const comm::World& world;
  tasks::Scheduler& scheduler;
};

struct AnalysisCommand {
  const char *name, *summary, *section, *ending;

  /// Of every key that the command reads. The snapshot's run, and then -P, may have set others.
  ParameterList (*defaults)(const io::StoredSnapshot&);
  std::string (*analyse)(const Analysis&);
};

AnalysisOptions parse(const AnalysisCommand& analysis, int argc, char** argv, unsigned threads) {
  CLI::App command(analysis.summary, fmt::format("starling {}", analysis.name));
  AnalysisOptions options;
  options.scheduler.threads = threads;
  command.add_option("snapshot", options.snapshot, "A snapshot of Starling's or SWIFT's")->required();
  command.add_option(
      "-o,--output", options.output,
      fmt::format("Where to write (default: {}_of_SNAPSHOT{})", analysis.name, analysis.ending));
  command
      .add_option("-P,--param", options.overrides,
                  fmt::format("Set {}:name:value; may be repeated", analysis.section))
      ->allow_extra_args(false);
  cli::add_placement_options(command, options.scheduler);
  options.help = cli::parse(command, argc, argv);
  if (!options.help && options.output.empty()) {
    const fs::path name =
        (options.snapshot.has_filename() ? options.snapshot : options.snapshot.parent_path()).stem();
    options.output = fmt::format("{}_of_{}{}", analysis.name, name.string(), analysis.ending);
  }
  return options;
}

Parameters parameters_for(const AnalysisCommand& analysis, const AnalysisOptions& options,
                          const io::StoredSnapshot& snapshot) {
  Parameters parameters("", fmt::format("starling {}", analysis.name));
  const ParameterList defaults = analysis.defaults(snapshot);
  for (const auto& [key, value] : defaults)
    parameters.set(
        {key, io::text_in(snapshot.file, "Parameters", key).value_or(value), snapshot.file.name()});
  for (const std::string& text : options.overrides) {
    const Setting setting = parse_override(text);
    if (parameters.given(setting.key) == nullptr) {
      throw InputError("starling {} has no key {}. It has {}.", analysis.name, excerpt(setting.key),
                       fmt::join(defaults | std::views::keys, ", "));
    }
    // The length would win over the ratio.
    constexpr const char* length_key = "FOF:absolute_linking_length";
    if (lower(setting.key) == "fof:linking_length_ratio" && parameters.given(length_key)->origin != "-P")
      parameters.set({length_key, "-1", setting.key});
    parameters.set(setting);
  }
  return parameters;
}

int run_analysis(const AnalysisCommand& analysis, int argc, char** argv) {
  if (std::ranges::any_of(std::span(argv, argc),
                          [](std::string_view word) { return word == "-h" || word == "--help"; })) {
    if (comm::is_first_launched())
      std::fputs(parse(analysis, argc, argv, 1).help.value_or("").c_str(), stdout);
    return 0;
  }
  const comm::Session session;
  const comm::World world;
  return status_after(world, [&] {
    const unsigned threads = CpuShare::measure(world).threads();
    AnalysisOptions options;
    std::optional<io::StoredSnapshot> snapshot;
    std::optional<Parameters> parameters;
    world.together([&] {
      options = parse(analysis, argc, argv, threads);
      snapshot.emplace(options.snapshot);
      parameters = parameters_for(analysis, options, *snapshot);
      if (world.rank() != 0) return;
      if (fs::exists(options.output))
        throw InputError("{} exists. Remove it, or name another with -o.", options.output.string());
      io::check_can_create(options.output.has_filename() ? options.output : options.output.parent_path());
    });
    tasks::Scheduler scheduler(cli::for_rank(options.scheduler, world.rank()));
    const std::string outcome = analysis.analyse({*snapshot, *parameters, options.output, world, scheduler});
    if (world.rank() == 0) fmt::print("{} in {}\n", outcome, options.output.string());
  });
}

ParameterList group_defaults(const io::StoredSnapshot& snapshot) {
  const bool has_dark_matter = snapshot.counts[io::dark_type] > 0;
  return {{"FOF:min_group_size", "32"},
          {"FOF:linking_length_ratio", "0.2"},
          {"FOF:absolute_linking_length", "-1"},
          {"FOF:linking_types", has_dark_matter ? "[0, 1, 0, 0, 0, 0, 0]" : "[1, 0, 0, 0, 1, 1, 0]"},
          {"FOF:attaching_types", has_dark_matter ? "[1, 0, 0, 0, 1, 1, 0]" : "[0, 0, 0, 0, 0, 0, 0]"},
          {"FOF:group_id_offset", "1"}};
}

std::string find_groups(const Analysis& job) {
  const io::RunInfo& run = job.snapshot.run;
  std::optional<GroupOutput> finder;
  job.world.together([&] {
    for (const std::size_t type : io::simulated_types) {
      if (job.snapshot.counts.at(type) > 0 && !job.snapshot.file.open(io::group_of(type)).has("Velocities"))
        throw InputError("{} has no {}/Velocities.", job.snapshot.file.name(), io::group_of(type));
    }
    job.parameters.set({"FOF:basename", "groups", "-o"});
    Warnings none;
    finder = GroupOutput::read(job.parameters, true, false, run, none);
  });
  const groups::Found found =
      finder->find_haloes(job.snapshot.read(job.world), run, job.world, job.scheduler);
  groups::write_catalogue(job.output, found.catalogue, job.snapshot.file, run.units, run.units, job.world);
  return fmt::format("{} group(s)", found.catalogue.total);
}

ParameterList power_defaults(const io::StoredSnapshot& snapshot) {
  // On a multiple of the particles' lattice, aliases add to the early power.
  const auto particles = static_cast<double>(std::ranges::max(snapshot.counts));
  const long side = std::clamp(2 * std::lround(1.25 * std::cbrt(particles)), 16L, 1024L);
  return {{"PowerSpectrum:requested_spectra", "[matter-matter]"},
          {"PowerSpectrum:grid_side_length", fmt::to_string(side)},
          {"PowerSpectrum:num_folds", "1"},
          {"PowerSpectrum:fold_factor", "4"},
          {"PowerSpectrum:window_order", "3"},
          {"PowerSpectrum:shift_centre_small_k_bins", "1"}};
}

std::string measure_power(const Analysis& job) {
  const io::RunInfo& run = job.snapshot.run;
  power::Settings settings;
  power::Volume volume;
  job.world.together([&] {
    settings = power::Settings::read(job.parameters);
    volume = volume_of(run);
  });
  const std::vector<power::Spectrum> spectra =
      power::measure(settings, volume, job.snapshot.read(job.world), job.world, job.scheduler);
  job.world.together([&] {
    if (job.world.rank() != 0) return;
    power::make_folders(job.output);
    for (const power::Spectrum& spectrum : spectra)
      power::write_files(spectrum, settings, run.units, 1 / job.snapshot.scale_factor - 1, "0000",
                         job.output);
  });
  return "Power spectra";
}

}  // namespace

int groups_command(int argc, char** argv) {
  return run_analysis(
      {"groups", "Find the friends-of-friends groups in a snapshot, and measure their haloes.", "FOF",
       ".hdf5", group_defaults, find_groups},
      argc, argv);
}

int power_command(int argc, char** argv) {
  return run_analysis({"power", "Measure the power spectra of a snapshot.", "PowerSpectrum", "",
                       power_defaults, measure_power},
                      argc, argv);
}

}  // namespace starling::app
