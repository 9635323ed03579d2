#include "solvers/xs_command/command.hpp"

#include <unistd.h>

#include "cli/failure.hpp"
#include "cli/placement_options.hpp"
#include "cli/placement_report.hpp"
#include "comm/session.hpp"
#include "comm/world.hpp"
#include "numa/kernel_calls.hpp"
#include "simd/targets.hpp"
#include "solvers/xs/sorted_kernel.hpp"
#include "solvers/xs/unsorted_kernels.hpp"
#include "solvers/xs_command/flags.hpp"
#include "solvers/xs_command/reactor.hpp"
#include "solvers/xs_command/table_file.hpp"
#include "solvers/xs_command/verification.hpp"
#include "starling/version.hpp"

namespace starling::xs {
namespace {

std::string with_commas(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(digits.begin() + at, ',');
  return digits;
}

std::size_t ranks_on_this_host(const comm::World& world) {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return std::ranges::count(world.all_gather(std::vector{name}), name);
}

/// What one rank holds, in bytes.
struct Footprint {
  double index = 0, rest = 0;

  Footprint(const Flags& flags, std::span<const Material> materials, const tasks::Scheduler& scheduler) {
    const Problem& problem = flags.problem;
    const auto copies = static_cast<double>(scheduler.memory().copies(flags.scheduler.memory.policy));
    const auto points = static_cast<double>(problem.points);
    const auto nuclides = static_cast<double>(problem.nuclides);
    const double row = nuclides * sizeof(std::uint32_t);
    if (flags.search == "unionized") index = nuclides * points * (row + sizeof(double));
    if (flags.search == "hash") index = copies * row * static_cast<double>(flags.hash_bins + 1);

    const auto batch = static_cast<double>(std::min<std::uint64_t>(problem.particles, Kernel::largest_batch));
    const double being_loaded = std::min<double>(scheduler.workers(), nuclides);
    rest = (copies * nuclides + being_loaded) * points * sizeof(SweptPoint) +
           batch * (sizeof(Query) + sizeof(std::uint64_t));
    if (flags.kernel != Flags::Kernel::materials) return;
    for (const Material& material : materials) {
      rest += copies * points * material.size() * (sizeof(Point) + sizeof(std::uint32_t));
    }
    rest += nuclides * points * (sizeof(Point) + sizeof(double)) + Kernel::largest_batch * sizeof(Query);
  }

  [[nodiscard]] double total() const { return index + rest; }

  void check_fit(std::size_t ranks) const {
    const auto available = static_cast<double>(numa::kernel::available_bytes());
    if (total() * ranks <= available) return;
    throw InputError("The run needs {} MB for {} rank(s) on this host, and {} MB are available. {}",
                     with_commas(total() * ranks / 1e6), ranks, with_commas(available / 1e6),
                     rest * ranks < available
                         ? "The index takes most: use -G hash with at most -h 10000, or -G nuclide."
                         : "Lower -s or -g, or use threads in place of ranks.");
  }
};

std::string describe(const Flags& flags, const Footprint& footprint, int ranks) {
  constexpr std::array kernels{"one lookup at a time", "sorted batches",
                               "material tables, which do not visit the nuclides"};
  const Problem& problem = flags.problem;
  return fmt::format(
      "Starling {}: {} mode, on {} nuclides of {} points\nKernel:      {} ({} search, {})\n"
      "Threads:     {} (pinning {})\nMPI ranks:   {}\nEst. Memory Usage (MB): {}\n",
      version, problem.history ? "history" : "event", problem.nuclides, with_commas(problem.points),
      kernels.at(static_cast<std::size_t>(flags.kernel)), flags.search, simd::target_name(),
      flags.scheduler.threads, cli::name_of(flags.scheduler.pinning), ranks,
      with_commas(footprint.total() / 1e6));
}

Tables make_tables(const Flags& flags, tasks::Scheduler& scheduler) {
  return {scheduler,
          std::vector<std::size_t>(flags.problem.nuclides, flags.problem.points),
          flags.file_mode == "read" ? read_tables(flags.problem) : generate_nuclide,
          flags.kernel == Flags::Kernel::plain ? Layout::plain : Layout::swept,
          {.unionized = flags.search == "unionized",
           .bins = static_cast<std::uint32_t>(flags.search == "hash" ? flags.hash_bins : 1)}};
}

std::unique_ptr<Kernel> make_kernel(Flags::Kernel kind, tasks::Scheduler& scheduler, const Tables& tables,
                                    std::span<const Material> materials) {
  if (kind == Flags::Kernel::plain) return std::make_unique<PlainKernel>(scheduler, tables, materials);
  if (kind == Flags::Kernel::sorted) return std::make_unique<SortedKernel>(scheduler, tables, materials);
  return std::make_unique<MaterialKernel>(scheduler, tables, materials);
}

/// One rank's.
struct Result {
  double seconds = 0;
  std::uint64_t checksum = 0, witnesses = 0;
  Verdict verdict;
};

/// Every rank has run the whole problem, and their rates add up. Returns whether all are right.
bool report(const Problem& problem, std::span<const Result> results, bool speaks) {
  const auto lookups = static_cast<double>(problem.lookups());
  double rate = 0;
  double seconds = 0;
  Result shown = results[0];
  for (const Result& result : results) {
    rate += lookups / result.seconds;
    seconds = std::max(seconds, result.seconds);
    if (!result.verdict.valid || result.checksum != results[0].checksum) {
      shown = result;
      shown.verdict.valid = false;
    }
  }
  if (!speaks) return shown.verdict.valid;

  fmt::print("Runtime:     {:.3f} seconds\nLookups:     {}\nLookups/s:   {}\n", seconds, with_commas(lookups),
             with_commas(rate));
  if (results.size() > 1) {
    fmt::print("Total Lookups/s:            {}\nAvg Lookups/s per MPI rank: {}\n", with_commas(rate),
               with_commas(rate / results.size()));
  }
  constexpr std::array checks{"the checksum against XSBench's", "the checksum against the reference's",
                              "not the checksum, which takes --verify-all"};
  fmt::print("Checked:     {} lookups against the reference (largest error {:.1e}); {}\n",
             with_commas(shown.witnesses), shown.verdict.largest_error,
             checks.at(static_cast<std::size_t>(shown.verdict.checksum)));
  fmt::print("Verification checksum: {} ({})\n", shown.checksum,
             shown.verdict.valid ? "Valid" : "WARNING - INVALID CHECKSUM!");
  return shown.verdict.valid;
}

bool run(const Flags& flags, const comm::World& world) {
  const bool speaks = world.rank() == 0;
  const std::size_t neighbours = ranks_on_this_host(world);
  const std::vector<Material> materials = reactor_materials(flags.problem.nuclides);
  std::optional<tasks::Scheduler> scheduler;
  world.together([&] {
    const Footprint footprint(flags, materials,
                              scheduler.emplace(cli::for_rank(flags.scheduler, world.rank())));
    footprint.check_fit(neighbours);
    if (speaks) fmt::print("{}", describe(flags, footprint, world.size()));
    std::fflush(stdout);
  });

  std::optional<Tables> tables;
  std::unique_ptr<Kernel> kernel;
  world.together([&] {
    tables.emplace(make_tables(flags, *scheduler));
    if (speaks && flags.file_mode == "write") write_tables(tables->grids(0));
    kernel = make_kernel(flags.kernel, *scheduler, *tables, materials);
  });

  Result result;
  world.together([&] {
    const tasks::Steals before = scheduler->steals();
    numa::EnergyMeter meter;
    const auto start = std::chrono::steady_clock::now();
    const Tally tally = transport(flags.problem, *kernel, *scheduler);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (speaks) {
      const std::string energy = cli::energy_line(meter.read());
      const tasks::Steals after = scheduler->steals();
      fmt::print("{}\n{}\n{}\n{}\n", cli::pages_line("tables", scheduler->memory().census(tables->copies())),
                 cli::pages_line("index", scheduler->memory().census(tables->index().copies())),
                 cli::steals_line({after.local - before.local, after.remote - before.remote}), energy);
    }
    result = {elapsed.count(), tally.checksum(), tally.witnesses.size(),
              verify(tally, flags.problem, *tables, materials, *scheduler, flags.verify_all)};
  });
  return report(flags.problem, world.all_gather(std::vector{result}), speaks);
}

}  // namespace

int command(int argc, char** argv) {
  const comm::Session session;
  const comm::World world;
  try {
    Flags flags;
    world.together([&] { flags = parse_flags(argc, argv); });
    if (!flags.help) return run(flags, world) ? 0 : 1;
    if (world.rank() == 0) std::fputs(flags.help->c_str(), stdout);
    return 0;
  } catch (const comm::SharedError& error) {
    if (world.rank() == 0) cli::report(error);
    return error.status();
  }
}

}  // namespace starling::xs
