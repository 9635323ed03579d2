#include "solvers/xs_command/flags.hpp"

#include <CLI/CLI.hpp>
#include <charconv>

#include "base/error.hpp"
#include "cli/parse.hpp"
#include "cli/placement_options.hpp"
#include "numa/machine.hpp"

namespace starling::xs {
namespace {

constexpr std::uint64_t most_entries = 1'000'000'000, most_lookups = 1'000'000'000'000'000;

using Words = std::vector<std::string>;

/// In decimal. CLI11's own numbers take 010 for 8.
void add_count(CLI::App& command, const char* flag, std::uint64_t& count, std::uint64_t least,
               std::uint64_t most, const char* help) {
  const auto read = [=, &count](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc{} && *end == '\0' && count >= least && count <= most) return;
    throw InputError("{} takes a whole number from {} to {}, in plain digits, and not \"{}\".", flag, least,
                     most, text);
  };
  command.add_option_function<std::string>(flag, read, help)->type_name("N");
}

void add_word(CLI::App& command, const char* flag, std::string& word, const Words& words, const char* help) {
  command.add_option(flag, word, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case))
      ->capture_default_str();
}

/// Counts of 0 were not given.
Problem problem_of(const std::string& size, bool history, std::uint64_t points, std::uint64_t particles,
                   std::uint64_t lookups) {
  Problem problem{.history = history};
  if (size == "small") problem.nuclides = Problem::small_nuclides;
  if (size == "XL") problem.points = 238'847;
  if (size == "XXL") problem.points = 501'578;
  if (points > 0) problem.points = points;
  if (history) {
    if (particles > 0) problem.particles = particles;
    if (lookups > 0) problem.steps = lookups;
  } else {
    problem.particles = lookups > 0 ? lookups : Problem::usual_events;
    problem.steps = 1;
  }
  if (problem.steps > most_lookups / problem.particles) {
    throw InputError("-p times -l is more than 10^15 lookups. In history mode, -l is for each particle.");
  }
  return problem;
}

}  // namespace

Flags parse_flags(int argc, char** argv) {
  CLI::App command("Look up macroscopic cross sections in XSBench's synthetic reactor.", "starling xs");
  command.set_help_flag("--help", "Print this help");
  command.option_defaults()->take_last();
  Flags flags;
  flags.scheduler.threads = numa::Machine().topology().pus();
  std::string mode = "history";
  std::string kernel = "1";
  std::uint64_t points = 0;
  std::uint64_t particles = 0;
  std::uint64_t lookups = 0;
  add_word(command, "-m", mode, {"history", "event"}, "Chains of lookups, or independent ones");
  add_word(command, "-s", flags.size, {"small", "large", "XL", "XXL"}, "The size of the tables");
  add_count(command, "-g", points, 2, most_entries, "Points of each nuclide, in place of the size's");
  add_count(command, "-p", particles, 1, most_lookups, "Particles, in history mode (500000)");
  add_count(command, "-l", lookups, 1, most_lookups, "Lookups of each particle (34), or events (17000000)");
  add_word(command, "-G", flags.search, {"hash", "unionized", "nuclide"}, "The search method");
  add_count(command, "-h", flags.hash_bins, 1, most_entries, "Bins of the hash (10000)");
  add_word(command, "-k", kernel, {"0", "1", "2"},
           "The kernel: one lookup at a time, sorted batches, or a table for each material");
  add_word(command, "-b", flags.file_mode, {"read", "write"},
           "Load the tables from XS_data.dat, or save them");
  command.add_flag("--verify-all", flags.verify_all,
                   "Recompute a custom problem's checksum with the reference, however long that takes");
  cli::add_placement_options(command, flags.scheduler);

  flags.help = cli::parse(command, argc, argv);
  flags.kernel = static_cast<Flags::Kernel>(std::stoi(kernel));
  flags.problem = problem_of(flags.size, mode == "history", points, particles, lookups);
  return flags;
}

}  // namespace starling::xs
