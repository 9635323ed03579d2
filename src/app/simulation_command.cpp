#include "app/simulation_command.hpp"

#include <cstdio>
#include <exception>

#include "app/options.hpp"
#include "app/run.hpp"
#include "cli/failure.hpp"
#include "comm/session.hpp"
#include "comm/world.hpp"
#include "io/selection.hpp"
#include "io/text_file.hpp"

namespace starling::app {

int simulation_command(int argc, char** argv) {
  const comm::Session session;
  const comm::World world;
  try {
    Options options;
    world.together([&] { options = parse_options(argc, argv); });
    if (options.answer) {
      if (world.rank() == 0) std::fputs(options.answer->c_str(), stdout);
    } else if (!options.selection_template.empty()) {
      world.together([&] {
        if (world.rank() == 0) io::TextFile(options.selection_template).append(io::selection_template());
      });
    } else {
      run(options, world);
    }
    return 0;
  } catch (const comm::SharedError& error) {
    if (world.rank() == 0) cli::report(error);
    return error.status();
  } catch (const std::exception& error) {
    // The other ranks know nothing of this one, and would wait for it for ever.
    cli::report(error);
    world.abort(cli::status_of(error));
  }
}

}  // namespace starling::app
