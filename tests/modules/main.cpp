#include "app/simulation_command.hpp"
#include "base/listed.hpp"
#include "physics/modules/list.hpp"

namespace starling::modules {

std::vector<const Module*> for_tests() {
  return {STARLING_LISTED(Module, relaxation), STARLING_LISTED(Module, exercise)};
}

}  // namespace starling::modules

int main(int argc, char** argv) {
  return starling::app::simulation_command(argc, argv, {.modules = starling::modules::for_tests()});
}
