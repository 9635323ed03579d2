#include "run/restart/restart_settings.hpp"

#include <algorithm>
#include <system_error>

#include "io/files/row_router.hpp"

namespace starling::app {
namespace {

KeySection describe_restarts() {
  return KeySection{.note = "See [Checkpoints and faults](restarts.md).",
                    .unread = {"lustre_OST_*"},
                    .restart = Restart::may_change};
}
const Section restarts_section("Restarts", describe_restarts);
const Key restarts_enable_key("Restarts:enable", "1", "Write checkpoints at intervals");
const Key delta_hours_key("Restarts:delta_hours", "5", "The interval between checkpoints, by the wall clock",
                          non_negative);
const Key restart_folder_key("Restarts:subdir", "restart", "The folder of the checkpoints");
const Key restart_name_key("Restarts:basename", "swift", "The checkpoint is `BASENAME.hdf5`");
const Key keep_previous_key("Restarts:save", "1", "Keep the previous checkpoint as well");
const Key on_exit_key(
    "Restarts:onexit", "1",
    "Write a checkpoint when the run ends, from which it can be [extended](restarts.md#extending-a-run)");
const Key stop_steps_key("Restarts:stop_steps", "100", "Steps between looks for the file `stop`",
                         Limits::at_least(1));
const Key max_run_time_key("Restarts:max_run_time", optional,
                           "The hours by which the run is to have saved and [stopped](restarts.md#stopping)",
                           non_negative);
const Key in_pieces_key("Restarts:distributed", optional,
                        "Write a file for each rank. Otherwise that is done from 10⁸ particles on");
const Key restart_stripes_key(
    "Restarts:stripe_count", "0",
    "The [stripes](cluster.md#file-systems) of a single file; 0 chooses them from its size", {0, 2000});
const Key resubmit_key("Restarts:resubmit_on_exit", "0",
                       "After a stop for `max_run_time`, rank 0 runs a command in a shell");
const Key resubmit_command_key("Restarts:resubmit_command", required,
                               "With `resubmit_on_exit`: that command");

}  // namespace

RestartSettings RestartSettings::read(Parameters& parameters) {
  constexpr double hour = 3600;
  RestartSettings settings;
  const std::filesystem::path folder = parameters.text(restart_folder_key);
  settings.file = folder / (parameters.text(restart_name_key) + ".hdf5");
  settings.stop_file = folder / "stop";
  if (parameters.flag(restarts_enable_key)) {
    settings.interval = hour * parameters.real(delta_hours_key);
  }
  if (parameters.has(max_run_time_key)) {
    settings.longest_run = hour * parameters.real(max_run_time_key);
    // The run must learn in good time how long a checkpoint takes.
    settings.interval = std::min(settings.interval, settings.longest_run / 4);
  }
  if (parameters.has(in_pieces_key)) settings.in_pieces = parameters.flag(in_pieces_key);
  settings.stripes = parameters.integer(restart_stripes_key);
  settings.stop_steps = parameters.integer(stop_steps_key);
  settings.keeps_previous = parameters.flag(keep_previous_key);
  settings.on_exit = parameters.flag(on_exit_key);
  if (parameters.flag(resubmit_key)) {
    settings.resubmit_command = parameters.text(resubmit_command_key);
  }
  return settings;
}

io::CheckpointLayout RestartSettings::layout(std::uint64_t particles, int ranks) const {
  constexpr double bytes_per_particle = 100;
  return {in_pieces.value_or(ranks > 1 && particles >= 100'000'000),
          io::stripes_for(stripes, bytes_per_particle * static_cast<double>(particles), ranks)};
}

std::optional<std::filesystem::path> RestartSettings::latest() const {
  for (const std::filesystem::path& path : {file, io::previous_checkpoint(file)}) {
    if (std::error_code ignored; std::filesystem::exists(path, ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace starling::app
