#include "run/restart/restart_settings.hpp"

#include <system_error>

#include "io/files/checkpoint.hpp"

namespace starling::app {

RestartSettings RestartSettings::read(Parameters& parameters) {
  constexpr double hour = 3600;
  RestartSettings settings;
  const std::filesystem::path folder = parameters.text("Restarts:subdir");
  settings.file = folder / (parameters.text("Restarts:basename") + ".hdf5");
  settings.stop_file = folder / "stop";
  if (parameters.flag("Restarts:enable")) {
    settings.interval = hour * parameters.real("Restarts:delta_hours", non_negative);
  }
  if (parameters.has("Restarts:max_run_time")) {
    settings.longest_run = hour * parameters.real("Restarts:max_run_time", non_negative);
  }
  settings.stop_steps = parameters.integer("Restarts:stop_steps", Limits::at_least(1));
  settings.keeps_previous = parameters.flag("Restarts:save");
  settings.on_exit = parameters.flag("Restarts:onexit");
  if (parameters.flag("Restarts:resubmit_on_exit")) {
    settings.resubmit_command = parameters.text("Restarts:resubmit_command");
  }
  return settings;
}

std::optional<std::filesystem::path> RestartSettings::latest() const {
  for (const std::filesystem::path& path : {file, io::previous_checkpoint(file)}) {
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace starling::app
