#include <array>

#include "base/listed.hpp"
#include "physics/hydro/scheme.hpp"

namespace starling::sph {

std::span<const Scheme* const> schemes() noexcept {
  static const std::array all{
      STARLING_LISTED(Scheme, sphenix),          //
      STARLING_LISTED(Scheme, gadget2),          //
      STARLING_LISTED(Scheme, minimal),          //
      STARLING_LISTED(Scheme, pressure_energy),  //
      STARLING_LISTED(Scheme, planetary),        //
      STARLING_LISTED(Scheme, remix),            //
  };
  return all;
}

}  // namespace starling::sph
