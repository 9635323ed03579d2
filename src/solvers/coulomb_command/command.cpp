#include "solvers/coulomb_command/command.hpp"

#include <chrono>

#include "cli/failure.hpp"
#include "cli/parse.hpp"
#include "cli/placement_options.hpp"
#include "cli/placement_report.hpp"
#include "comm/session.hpp"
#include "io/files/atomic_file.hpp"
#include "io/files/set_aside.hpp"
#include "simd/targets.hpp"
#include "solvers/coulomb/solver.hpp"
#include "solvers/coulomb_command/files.hpp"

namespace starling::coulomb {
namespace {

struct Flags {
  std::string input, output;
  Coulomb::Options options;
  tasks::SchedulerOptions scheduler{.memory = {.huge_pages = true}};
  std::optional<std::string> help;
};

Flags parse_flags(int argc, char** argv) {
  CLI::App command("The potential, field and force of point charges, by the fast multipole method.",
                   "starling coulomb");
  command.option_defaults()->take_last();
  Flags flags;
  Coulomb::Octree octree{};
  command.add_option("input", flags.input, "An HDF5 file with /positions (N x 3) and /charges")->required();
  command.add_option("output", flags.output, "It gets /potential, /field and /force")->required();
  auto* tolerance = command.add_option("--tolerance", flags.options.tolerance,
                                       "The relative L2 error of the field, 1e-12 to 1e-2");
  auto* order =
      command.add_option("--order", octree.order, "Or use a uniform octree with expansions of this order");
  auto* depth = command.add_option("--depth", octree.depth, "Its depth");
  command.add_option("--separation", octree.separation, "How many of its boxes away the near field ends")
      ->capture_default_str()
      ->needs(order);
  tolerance->capture_default_str()->excludes(order);
  order->needs(depth);
  depth->needs(order);
  command.add_option("--box", flags.options.box, "The side of a periodic cube");
  cli::add_placement_options(command, flags.scheduler);
  flags.help = cli::parse(command, argc, argv);
  if (order->count() > 0) flags.options.octree = octree;
  return flags;
}

void check_output(const Flags& flags) {
  if (std::error_code ignored; std::filesystem::equivalent(flags.input, flags.output, ignored) ||
                               std::filesystem::is_directory(flags.output, ignored)) {
    throw InputError("The output {} is the input, or a folder. Name another file.", flags.output);
  }
  io::check_writable(flags.output);
}

void run(const Flags& flags, const comm::World& world) {
  tasks::Scheduler scheduler(cli::for_rank(flags.scheduler, world.rank()));
  Solver solver(flags.options, scheduler, world);
  Input input;
  world.together([&] {
    input = read_input(flags.input);
    if (world.rank() == 0) check_output(flags);
  });

  const std::size_t count = world.rank() == 0 ? input.charges.size() : 0;
  Output output{std::vector<double>(count), std::vector<double>(3 * count), std::vector<double>(3 * count)};
  const auto start = std::chrono::steady_clock::now();
  output.energy =
      solver.solve(input.positions, input.charges, {output.potential, output.field, output.force});
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  world.together([&] {
    if (world.rank() != 0) return;
    if (const std::filesystem::path earlier = flags.output; std::filesystem::is_regular_file(earlier))
      fmt::print("{}\n", io::set_aside({&earlier, 1}));
    write_output(flags.output, output);
    fmt::print(
        "{} charges at order {} in {} precision, on {} rank(s) x {} thread(s) with {}: {:.3g} s\n{}\nTotal "
        "energy: {}\n",
        count, solver.method().order, solver.method().single ? "single" : "double", world.size(),
        scheduler.workers(), simd::target_name(), elapsed.count(), cli::steals_line(scheduler.steals()),
        output.energy);
  });
}

}  // namespace

int command(int argc, char** argv) {
  const comm::Session session;
  const comm::World world;
  try {
    Flags flags;
    world.together([&] { flags = parse_flags(argc, argv); });
    if (!flags.help) run(flags, world);
    if (flags.help && world.rank() == 0) std::fputs(flags.help->c_str(), stdout);
    return 0;
  } catch (const comm::SharedError& error) {
    if (world.rank() == 0) cli::report(error);
    return error.status();
  } catch (const std::invalid_argument& error) {  // All ranks have the same input, and so the same complaint.
    if (world.rank() == 0) cli::report(error);
    return 2;
  }
}

}  // namespace starling::coulomb
