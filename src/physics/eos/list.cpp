#include <array>

#include "base/listed.hpp"
#include "physics/eos/eos.hpp"

namespace starling::eos {

std::span<const Kind* const> kinds() noexcept {
  static const std::array all{
      STARLING_LISTED(Kind, ideal),       //
      STARLING_LISTED(Kind, isothermal),  //
      STARLING_LISTED(Kind, planetary),   //
  };
  return all;
}

}  // namespace starling::eos
