#include "app/simulation_command.hpp"

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "app/exit_status.hpp"
#include "app/flags.hpp"
#include "app/glibc_allocator.hpp"
#include "app/signals.hpp"
#include "comm/session.hpp"
#include "comm/watchdog.hpp"
#include "comm/world.hpp"
#include "io/files/file_lock.hpp"
#include "io/files/text_file.hpp"
#include "io/snapshot/selection.hpp"
#include "run/batch.hpp"
#include "run/console.hpp"
#include "run/cpu_share.hpp"
#include "run/shell.hpp"

namespace starling::app {

namespace {

void write_selection_template(const std::string& path) {
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > 0) {
    throw InputError("--output-params would replace {}. Name a file that is not there yet.", path);
  }
  io::TextFile(path).append(io::selection_template());
}

/// The help, the version or the keys. They need no MPI, which may not start in a shell under srun.
std::optional<std::string> answer_to(int argc, char** argv) {
  try {
    return parse_options(argc, argv, 1, {}).answer;
  } catch (const InputError&) {
    return std::nullopt;  // The fault is reported once, when the ranks have met.
  }
}

}  // namespace

int simulation_command(int argc, char** argv, const Extension& extension) {
  if (const auto answer = answer_to(argc, argv)) {
    if (comm::is_first_launched()) std::fputs(answer->c_str(), stdout);
    return 0;
  }
  catch_warning_signal();
  std::signal(SIGXFSZ, [](int) {});  // A file past `ulimit -f` is then a failed write, with its message.
  const comm::Session session;
  const comm::World world;
  const GlibcAllocator allocator;
  std::optional<io::FileLock> lock;
  std::optional<comm::Watchdog> watchdog;

  const auto work = [&] {
    const unsigned threads = CpuShare::measure(world).threads();
    Options options;
    world.together([&] { options = parse_options(argc, argv, threads, extension); });
    options.parallel.allocator = &allocator;
    options.catch_interruptions = catch_interruptions;
    options.caught_signal = caught_signal;
    if (!options.selection_template.empty()) {
      world.together([&] {
        if (world.rank() == 0) write_selection_template(options.selection_template);
      });
    } else if (options.dry_run) {
      run_batch(options, world);
    } else {
      Console console(world.rank() == 0, false);
      world.together([&] {
        if (world.rank() == 0 && !lock.emplace(".starling-lock").is_held())
          console.warn("This file system has no locks, so a second run in this folder cannot be refused.");
      });
      if (watchdog.emplace(world, comm::Watchdog::Seconds(options.watchdog_seconds)).is_blind())
        console.warn("The watchdog is off: the ranks share no working directory that they can write to.");
      const std::optional<std::string> resubmission = run_batch(options, world);
      world.together([] {});

      // The next job may start at once, and needs the folder.
      watchdog.reset();
      world.together([&] { lock.reset(); });
      if (resubmission && world.rank() == 0) {
        if (const auto warning = run_in_shell(*resubmission)) console.warn(*warning);
      }
    }
  };
  return status_after(world, work, [&] {
    if (watchdog) watchdog->await_turn_to_report();
  });
}

}  // namespace starling::app
