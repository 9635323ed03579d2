#include <cmath>

#include "physics/eos/eos.hpp"

namespace starling::eos {
namespace {

constexpr std::string_view energy_name = "EoS:isothermal_internal_energy";

const Key energy_key(energy_name, optional, "Makes the gas isothermal, with this thermal energy per mass",
                     positive);

/// P = (gamma - 1) rho u with a constant u, so the speed of sound is sqrt(P / rho).
struct IsothermalGas {
  static constexpr std::string_view title = "Isothermal";
  static constexpr bool is_ideal = false;

  float gamma;
  double energy;

  static IsothermalGas read(Parameters& parameters, float gamma) {
    return {gamma, parameters.real(energy_key)};
  }
  [[nodiscard]] IsothermalGas in(const WorkingUnits& units) const {
    return {gamma, energy / units.specific_energy()};
  }
  [[nodiscard]] std::optional<double> fixed_energy() const { return energy; }

  [[nodiscard]] State at(float /*density*/, float /*energy*/) const {
    const auto squared_speed = static_cast<float>((gamma - 1) * energy);
    return {squared_speed, std::sqrt(squared_speed)};
  }
};

}  // namespace

extern constexpr Kind isothermal{
    .name = "isothermal-gas", .telling_key = energy_name, .read = Modelled<IsothermalGas>::read};

}  // namespace starling::eos
