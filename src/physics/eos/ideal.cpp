#include <cmath>

#include "physics/eos/eos.hpp"

namespace starling::eos {
namespace {

/// P = (gamma - 1) rho u.
struct IdealGas {
  static constexpr std::string_view title = "Ideal gas";
  static constexpr bool is_ideal = true;

  float gamma;

  static IdealGas read(Parameters& /*parameters*/, float gamma) { return {gamma}; }
  [[nodiscard]] IdealGas in(const WorkingUnits& /*units*/) const { return *this; }
  [[nodiscard]] static std::optional<double> fixed_energy() { return std::nullopt; }

  [[nodiscard]] State at(float /*density*/, float energy) const {
    return {(gamma - 1) * energy, std::sqrt(gamma * (gamma - 1) * energy)};
  }
};

}  // namespace

extern constexpr Kind ideal{.name = "ideal-gas", .telling_key = {}, .read = Modelled<IdealGas>::read};

Shared ideal_gas(float gamma) { return std::make_shared<Modelled<IdealGas>>(IdealGas{gamma}); }

}  // namespace starling::eos
