#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "run/options.hpp"
#include "run/restart/restart_settings.hpp"
#include "run/restart/saved_run.hpp"

namespace starling::app {

/// The checkpoint from which a run goes on.
struct Resumed {
  std::filesystem::path file;
  std::uint64_t salt = 0;
  SavedRun run;
  std::vector<std::string> edits{};  ///< A line for each key that has changed since.
};

/// Nothing, if the run is to start from its initial conditions. Throws an InputError if the flags ask for a
/// restart and there is no checkpoint, or for none while an earlier run is waiting for one.
std::optional<Resumed> find_checkpoint(const RestartSettings& settings, const Options& options,
                                       Warnings& warnings);

}  // namespace starling::app
