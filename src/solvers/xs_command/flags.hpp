#pragma once

#include <optional>
#include <string>

#include "solvers/xs_command/problem.hpp"
#include "tasks/scheduler.hpp"

namespace starling::xs {

/// The command line of `starling xs`. Choices are spelled as in its help.
struct Flags {
  enum class Kernel : std::uint8_t { plain, sorted, materials };

  Problem problem;
  std::string size = "large", search = "hash", file_mode;
  std::uint64_t hash_bins = 10'000;
  Kernel kernel = Kernel::sorted;
  bool verify_all = false;
  tasks::SchedulerOptions scheduler{.memory = {numa::Policy::replicate, true}};

  std::optional<std::string> help;  ///< If it was asked for. Nothing is then to be run.
};

/// Throws an InputError.
Flags parse_flags(int argc, char** argv);

}  // namespace starling::xs
