#include "run/restart/resumption.hpp"

#include "base/error.hpp"
#include "time/timeline.hpp"

namespace starling::app {
namespace {

bool awaits_restart(const std::filesystem::path& checkpoint) {
  try {
    io::CheckpointReader file(checkpoint);
    time::Tick tick = 0;
    file("Time/Tick", tick);
    return SavedRun::read(file).awaits_restart && (file.version() > 2 || tick < time::last_tick);
  } catch (const InputError&) {
    return true;
  }
}

}  // namespace

std::optional<Resumed> find_checkpoint(const RestartSettings& settings, const Options& options,
                                       Warnings& warnings) {
  const std::optional<std::filesystem::path> found =
      options.steered ? options.steered->checkpoint : settings.latest();
  if (!found && options.restart) {
    throw InputError(
        "There is no checkpoint {} to restart from. Check the working directory and Restarts:subdir. "
        "SWIFT's .rst files cannot be resumed.",
        settings.file.string());
  }
  if (!found) return std::nullopt;
  if (!options.restart && !options.restart_or_start) {
    if (!awaits_restart(*found)) return std::nullopt;
    throw InputError(
        "{} is the checkpoint of an unfinished run. Give --restart to go on with that run. For a new "
        "one, remove its checkpoints or use another directory.",
        found->string());
  }
  if (*found != settings.file && !options.steered)
    warnings.push_back(fmt::format("{} is not there, but the one before it is.", settings.file.string()));
  io::CheckpointReader file(*found);
  Resumed resumed{*found, file.salt(), SavedRun::read(file)};
  resumed.run.check_flags(options);
  return resumed;
}

}  // namespace starling::app
