#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>

#include "io/files/checkpoint.hpp"
#include "params/parameters.hpp"

namespace starling::app {

/// The section Restarts. Times are seconds on the wall clock.
struct RestartSettings {
  static constexpr double never = std::numeric_limits<double>::infinity();

  std::filesystem::path file, stop_file;
  double interval = never, longest_run = never;
  int stop_steps = 100;
  bool keeps_previous = true, on_exit = true;
  std::optional<std::string> resubmit_command;
  std::optional<bool> in_pieces;  ///< Empty if the size is to decide.
  int stripes = 0;

  static RestartSettings read(Parameters& parameters);

  [[nodiscard]] io::CheckpointLayout layout(std::uint64_t particles, int ranks) const;

  /// The newest checkpoint that is there.
  [[nodiscard]] std::optional<std::filesystem::path> latest() const;
};

}  // namespace starling::app
