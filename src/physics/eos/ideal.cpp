#include <algorithm>
#include <cmath>

#include "physics/eos/eos.hpp"

namespace starling::eos {
namespace {

/// P = (gamma - 1) rho u.
struct IdealGas {
  float gamma;

  static IdealGas read(Parameters& /*parameters*/, const Units& /*units*/, float gamma) { return {gamma}; }
  static Traits traits() { return {.title = "Ideal gas", .is_ideal = true}; }
  [[nodiscard]] IdealGas in(const WorkingUnits& /*units*/, int /*dimension*/) const { return *this; }

  void evaluate(std::span<const Sample> samples, std::span<State> states, Detail /*detail*/) const {
    std::ranges::transform(samples, states.begin(), [&](const Sample& gas) {
      return State{(gamma - 1) * gas.energy, std::sqrt(gamma * (gamma - 1) * gas.energy), gas.energy};
    });
  }
};

}  // namespace

extern constexpr Kind ideal{
    .name = "ideal-gas", .is_asked_for = [](Parameters&) { return true; }, .read = Modelled<IdealGas>::read};

Shared ideal_gas(float gamma) { return std::make_shared<Modelled<IdealGas>>(IdealGas{gamma}); }

}  // namespace starling::eos
