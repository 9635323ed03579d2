#include <cstdio>
#include <exception>
#include <string_view>

#include "app/options.hpp"
#include "app/run.hpp"
#include "app/topology_command.hpp"
#include "base/error.hpp"
#include "comm/session.hpp"
#include "comm/world.hpp"
#include "io/selection.hpp"
#include "io/text_file.hpp"

namespace starling::app {
namespace {

void report(const std::exception& error) { std::fprintf(stderr, "starling: error: %s\n", error.what()); }

int status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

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
    if (world.rank() == 0) report(error);
    return error.status();
  } catch (const std::exception& error) {
    // The other ranks know nothing of this one, and would wait for it for ever.
    report(error);
    world.abort(status_of(error));
  }
}

}  // namespace
}  // namespace starling::app

int main(int argc, char** argv) {
  using namespace starling::app;
  try {
    if (argc > 1 && std::string_view(argv[1]) == "topology") return topology_command(argc - 1, argv + 1);
    return simulation_command(argc, argv);
  } catch (const std::exception& error) {
    report(error);
    return status_of(error);
  }
}
