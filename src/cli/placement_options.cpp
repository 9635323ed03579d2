#include "cli/placement_options.hpp"

#include "cli/choice.hpp"
#include "numa/machine.hpp"

namespace starling::cli {
namespace {

/// Far above any host, yet it turns a slip of the finger into a message instead of exhausted memory.
constexpr int most_threads = 4096;

constexpr Names<numa::Pinning, 3> pinning_names{
    {{"equal", numa::Pinning::equal}, {"compact", numa::Pinning::compact}, {"none", numa::Pinning::none}}};

constexpr Names<tasks::Stealing, 3> stealing_names{{{"prefer-local", tasks::Stealing::prefer_local},
                                                    {"local-and-remote", tasks::Stealing::local_and_remote},
                                                    {"local-only", tasks::Stealing::local_only}}};

constexpr Names<numa::Policy, 4> memory_names{{{"local", numa::Policy::local},
                                               {"first-touch", numa::Policy::first_touch},
                                               {"interleave", numa::Policy::interleave},
                                               {"replicate", numa::Policy::replicate}}};

/// Such a team loses nothing by being pinned, even if other ranks share its mask.
bool fills_several_nodes(unsigned threads) {
  if (threads == 1) return false;
  const numa::Machine machine;
  return machine.topology().numa_nodes() > 1 && threads >= machine.topology().cores();
}

}  // namespace

void add_placement_options(CLI::App& command, tasks::SchedulerOptions& options) {
  command.add_option("-t,--threads", options.threads, "Threads on each rank")
      ->check(CLI::Range(1, most_threads))
      ->capture_default_str();
  add_choice(command, "--pinning", options.pinning, pinning_names, "How threads are bound to cores");
  add_choice(command, "--stealing", options.stealing, stealing_names,
             "Whether idle threads take tasks from other NUMA nodes");
  add_choice(command, "--memory", options.memory.policy, memory_names, "On which NUMA nodes the data lies");
  command.add_flag("--huge-pages,!--no-huge-pages", options.memory.huge_pages,
                   options.memory.huge_pages ? "Put the data on 2 MiB pages (the default)"
                                             : "Put the data on 2 MiB pages");
  command.final_callback([&command, &options] {
    if (command.count("--pinning") == 0 && fills_several_nodes(options.threads)) {
      options.pinning = numa::Pinning::equal;
    }
  });
}

std::string name_of(numa::Pinning pinning) { return name_in(pinning_names, pinning); }
std::string name_of(tasks::Stealing stealing) { return name_in(stealing_names, stealing); }
std::string name_of(numa::Policy policy) { return name_in(memory_names, policy); }

}  // namespace starling::cli
