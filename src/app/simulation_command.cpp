#include "app/simulation_command.hpp"

#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <optional>

#include "app/checkpoints.hpp"
#include "app/cpu_share.hpp"
#include "app/options.hpp"
#include "app/run.hpp"
#include "cli/failure.hpp"
#include "comm/session.hpp"
#include "comm/watchdog.hpp"
#include "comm/world.hpp"
#include "io/selection.hpp"
#include "io/text_file.hpp"

namespace starling::app {

int simulation_command(int argc, char** argv, const Extension& field) {
  catch_stop_signal();
  std::signal(SIGXFSZ, [](int) {});  // A file past `ulimit -f` is then a failed write, with its message.
  const comm::Session session;
  const comm::World world;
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
    world.together([&] { options = parse_options(argc, argv, threads, field); });
    if (options.answer) {
      if (world.rank() == 0) std::fputs(options.answer->c_str(), stdout);
    } else if (!options.selection_template.empty()) {
      world.together([&] {
        if (world.rank() == 0) io::TextFile(options.selection_template).append(io::selection_template());
      });
    } else {
      if (watchdog.emplace(world, comm::Watchdog::Seconds(options.watchdog_seconds)).is_blind()) {
        Console(world.rank() == 0, false)
            .warn("The watchdog is off: the ranks share no working directory that they can write to.");
      }
      run(options, world);
      world.together([] {});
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
