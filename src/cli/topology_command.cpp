#include "cli/topology_command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <vector>

#include "cli/parse.hpp"
#include "cli/placement_options.hpp"
#include "numa/machine.hpp"
#include "numa/pinning.hpp"

namespace starling::cli {
namespace {

void print_table(const numa::Topology& topology, const tasks::SchedulerOptions& options) {
  fmt::print("NUMA nodes: {}, cores: {}, hardware threads: {}\n", topology.numa_nodes(), topology.cores(),
             topology.pus());
  fmt::print("Workers: {}, pinning: {}, stealing: {}\n", options.threads, name_of(options.pinning),
             name_of(options.stealing));
  const std::vector<numa::Place> places = numa::place_threads(topology, options.pinning, options.threads);
  if (places.empty()) return;

  fmt::print("\nworker  NUMA node  core    PU\n");
  for (unsigned worker = 0; worker < options.threads; ++worker) {
    const auto [node, core, pu] = places[worker];
    fmt::print("{:6}  {:9}  {:4}  {:4}\n", worker, node, core, pu);
  }
}

void print_json(const numa::Topology& topology, const tasks::SchedulerOptions& options) {
  fmt::print(R"({{"numa_nodes": {}, "cores": {}, "pus": {}, "pinning": "{}", "stealing": "{}", "workers": [)",
             topology.numa_nodes(), topology.cores(), topology.pus(), name_of(options.pinning),
             name_of(options.stealing));
  const std::vector<numa::Place> places = numa::place_threads(topology, options.pinning, options.threads);
  for (unsigned worker = 0; worker < options.threads; ++worker) {
    fmt::print("{}\n  ", worker == 0 ? "" : ",");
    if (places.empty()) {
      fmt::print(R"({{"numa_node": null, "core": null, "pu": null}})");
    } else {
      const auto [node, core, pu] = places[worker];
      fmt::print(R"({{"numa_node": {}, "core": {}, "pu": {}}})", node, core, pu);
    }
  }
  fmt::print("\n]}}\n");
}

}  // namespace

int topology_command(int argc, char** argv) {
  CLI::App command("Show the processors that this process may use, and where its threads would run.",
                   "starling topology");
  const numa::Machine machine;
  tasks::SchedulerOptions options{.threads = machine.topology().cores(), .pinning = numa::Pinning::equal};
  bool json = false;
  add_placement_options(command, options);
  command.add_flag("--json", json, "Print JSON");
  if (const auto help = parse(command, argc, argv)) {
    fmt::print("{}", *help);
  } else {
    (json ? print_json : print_table)(machine.topology(), options);
  }
  return 0;
}

}  // namespace starling::cli
