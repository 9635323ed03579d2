#include "physics/modules/list.hpp"

#include <array>

#include "base/listed.hpp"

namespace starling::modules {

std::span<const Module* const> built_in() {
  static const std::array all{
      STARLING_LISTED(Module, boundary_particles),  //
      STARLING_LISTED(Module, tracers),             //
  };
  return all;
}

}  // namespace starling::modules
