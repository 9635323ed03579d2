#include <algorithm>
#include <cmath>

#include "physics/eos/eos.hpp"

namespace starling::eos {
namespace {

const Key energy_key("EoS:isothermal_internal_energy", optional,
                     "Makes the gas isothermal, with this thermal energy per mass", positive);

/// P = (gamma - 1) rho u with a constant u, so the speed of sound is sqrt(P / rho).
struct IsothermalGas {
  float gamma;
  double energy;

  static IsothermalGas read(Parameters& parameters, const Units& /*units*/, float gamma) {
    return {gamma, parameters.real(energy_key)};
  }
  [[nodiscard]] Traits traits() const {
    return {.title = "Isothermal", .holds_energy = true, .fixed_energy = energy};
  }
  [[nodiscard]] IsothermalGas in(const WorkingUnits& units, int /*dimension*/) const {
    return {gamma, energy / units.specific_energy()};
  }

  void evaluate(std::span<const Sample> /*samples*/, std::span<State> states, Detail /*detail*/) const {
    const auto squared_speed = static_cast<float>((gamma - 1) * energy);
    std::ranges::fill(states, State{squared_speed, std::sqrt(squared_speed), static_cast<float>(energy)});
  }
};

}  // namespace

extern constexpr Kind isothermal{
    .name = "isothermal-gas",
    .is_asked_for = [](Parameters& parameters) { return parameters.has(energy_key); },
    .read = Modelled<IsothermalGas>::read};

}  // namespace starling::eos
