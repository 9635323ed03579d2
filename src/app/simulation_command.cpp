#include "app/simulation_command.hpp"

#include <csignal>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <new>
#include <optional>

#include "app/flags.hpp"
#include "app/glibc_allocator.hpp"
#include "app/signals.hpp"
#include "cli/failure.hpp"
#include "comm/session.hpp"
#include "comm/watchdog.hpp"
#include "comm/world.hpp"
#include "io/files/file_lock.hpp"
#include "io/files/text_file.hpp"
#include "io/snapshot/selection.hpp"
#include "run/console.hpp"
#include "run/cpu_share.hpp"
#include "run/run.hpp"
#include "run/shell.hpp"

namespace starling::app {

namespace {

void write_selection_template(const std::string& path) {
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > 0) {
    throw InputError("--output-params would replace {}. Name a file that is not there yet.", path);
  }
  io::TextFile(path).append(io::selection_template());
}

}  // namespace

int simulation_command(int argc, char** argv, const Extension& extension) {
  catch_warning_signal();
  std::signal(SIGXFSZ, [](int) {});  // A file past `ulimit -f` is then a failed write, with its message.
  const comm::Session session;
  const comm::World world;
  const GlibcAllocator allocator;
  std::optional<io::FileLock> lock;
  std::optional<comm::Watchdog> watchdog;

  // The other ranks know nothing of this fault, and would wait for ever.
  const auto abort = [&](const std::exception& error) {
    if (watchdog) watchdog->await_turn_to_report();
    cli::report(error);
    world.abort(cli::status_of(error));
  };

  try {
    const unsigned threads = CpuShare::measure(world).threads();
    Options options;
    world.together([&] { options = parse_options(argc, argv, threads, extension); });
    options.parallel.allocator = &allocator;
    options.catch_interruptions = catch_interruptions;
    options.caught_signal = caught_signal;
    if (options.answer) {
      if (world.rank() == 0) std::fputs(options.answer->c_str(), stdout);
    } else if (!options.selection_template.empty()) {
      world.together([&] {
        if (world.rank() == 0) write_selection_template(options.selection_template);
      });
    } else if (options.dry_run) {
      run(options, world);
    } else {
      Console console(world.rank() == 0, false);
      world.together([&] {
        if (world.rank() == 0 && !lock.emplace(".starling-lock").is_held())
          console.warn("This file system has no locks, so a second run in this folder cannot be refused.");
      });
      if (watchdog.emplace(world, comm::Watchdog::Seconds(options.watchdog_seconds)).is_blind())
        console.warn("The watchdog is off: the ranks share no working directory that they can write to.");
      const std::optional<std::string> resubmission = run(options, world);
      world.together([] {});

      // The next job may start at once, and needs the folder.
      watchdog.reset();
      world.together([&] { lock.reset(); });
      if (resubmission && world.rank() == 0) {
        if (const auto warning = run_in_shell(*resubmission)) console.warn(*warning);
      }
    }
  } catch (const comm::SharedError& error) {
    if (world.rank() == 0) cli::report(error);
    return error.status();
  } catch (const std::bad_alloc&) {
    abort(world.out_of_memory());
  } catch (const std::exception& error) {
    abort(error);
  }
  return 0;
}

}  // namespace starling::app
