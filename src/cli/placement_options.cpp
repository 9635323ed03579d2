#include "cli/placement_options.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace starling::cli {
namespace {

/// Far above any host, yet it turns a slip of the finger into a message instead of exhausted memory.
constexpr int most_threads = 4096;

template <class Policy>
using Names = std::vector<std::pair<std::string, Policy>>;

const Names<numa::Pinning> pinning_names = {
    {"equal", numa::Pinning::equal}, {"compact", numa::Pinning::compact}, {"none", numa::Pinning::none}};

const Names<tasks::Stealing> stealing_names = {{"prefer-local", tasks::Stealing::prefer_local},
                                               {"local-and-remote", tasks::Stealing::local_and_remote},
                                               {"local-only", tasks::Stealing::local_only}};

template <class Policy>
std::string name_in(const Names<Policy>& names, Policy policy) {
  return std::ranges::find(names, policy, &std::pair<std::string, Policy>::second)->first;
}

template <class Policy>
void add_choice(CLI::App& command, const std::string& flag, Policy& policy, const Names<Policy>& names,
                const std::string& help) {
  const auto choose = [&policy, &names](const std::string& name) {
    policy = std::ranges::find(names, name, &std::pair<std::string, Policy>::first)->second;
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember(names))
      ->default_str(name_in(names, policy));
}

}  // namespace

void add_placement_options(CLI::App& command, tasks::SchedulerOptions& options) {
  command.add_option("-t,--threads", options.threads, "Threads on each rank")
      ->check(CLI::Range(1, most_threads))
      ->capture_default_str();
  add_choice(command, "--pinning", options.pinning, pinning_names, "How threads are bound to cores");
  add_choice(command, "--stealing", options.stealing, stealing_names,
             "Whether idle threads take tasks from other NUMA nodes");
}

std::string name_of(numa::Pinning pinning) { return name_in(pinning_names, pinning); }
std::string name_of(tasks::Stealing stealing) { return name_in(stealing_names, stealing); }

}  // namespace starling::cli
