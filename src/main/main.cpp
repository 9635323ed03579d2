#include <exception>
#include <string_view>

#include "app/analysis_commands.hpp"
#include "app/model_command.hpp"
#include "app/simulation_command.hpp"
#include "cli/failure.hpp"
#include "cli/topology_command.hpp"
#include "solvers/coulomb_command/command.hpp"
#include "solvers/xs_command/command.hpp"

int main(int argc, char** argv) {
  using namespace starling;
  const std::string_view command = argc > 1 ? argv[1] : "";
  try {
    if (command == "topology") return cli::topology_command(argc - 1, argv + 1);
    if (command == "groups") return app::groups_command(argc - 1, argv + 1);
    if (command == "power") return app::power_command(argc - 1, argv + 1);
    if (command == "model") return app::model_command(argc - 1, argv + 1);
    if (command == "coulomb") return coulomb::command(argc - 1, argv + 1);
    if (command == "xs") return xs::command(argc - 1, argv + 1);
    return app::simulation_command(argc, argv);
  } catch (const std::exception& error) {
    cli::report(error);
    return cli::status_of(error);
  }
}
