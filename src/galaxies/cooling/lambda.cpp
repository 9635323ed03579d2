// Cooling at a constant Lambda / n_H^2, in gas of hydrogen and helium that ionises at one temperature.
#include <algorithm>

#include "galaxies/cooling/model.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_lambda() {
  return {.note = "With `-C`: [cooling](galaxies.md#cooling) at a constant rate.",
          .keys = {{"lambda_nH2_cgs", required, "Λ / n_H², in erg cm³/s"},
                   {"cooling_tstep_mult", optional, "The longest step, in cooling times", positive},
                   {"rapid_cooling", "0", "Change the energy at once, and not through the kicks"}}};
}
const Section lambda_section("LambdaCooling", describe_lambda);

class LambdaCooling final : public CoolingModel {
 public:
  LambdaCooling(const Context& context, bool cools) : scales_(context.scales) {
    if (!cools) return;
    const SectionKeys keys = context.section("LambdaCooling");
    const double atoms = scales_.hydrogen_fraction / constants::proton_mass.in_cgs;
    rate_ = keys.real("lambda_nH2_cgs") * atoms * atoms;
    step_factor_ = keys.real_or("cooling_tstep_mult", 0);
    is_rapid_ = keys.flag("rapid_cooling");
  }

  [[nodiscard]] double temperature(const GasSample& /*gas*/, double energy) const override {
    const double own = energy / scales_.energy_in_cgs;
    return std::max(own / scales_.ionised_energy_per_kelvin,
                    std::min(own / scales_.neutral_energy_per_kelvin, scales_.ionisation_temperature));
  }

  // At this rate, 1.5 steps stay above the floor and 2.5 above zero.
  [[nodiscard]] Result cool(const GasSample& gas, const Step& step, double /*heat*/) const override {
    const double cooled = step.uncooled - rate_ * gas.density * step.dt;
    return {std::max({cooled, step.start + (step.floor - step.start) / 1.5, 0.6 * step.start}), is_rapid_};
  }

  [[nodiscard]] std::optional<double> longest_step(const GasSample& gas, const Step& step) const override {
    if (step_factor_ == 0 || rate_ == 0 || step.start <= 1.01 * step.floor) return std::nullopt;
    return step_factor_ * step.start / std::abs(rate_ * gas.density);
  }

 private:
  Scales scales_;
  double rate_ = 0;  ///< Per mass, at unit density.
  double step_factor_ = 0;
  bool is_rapid_ = false;
};

}  // namespace

std::shared_ptr<CoolingModel> make_lambda_cooling(const Context& context, bool cools) {
  return std::make_shared<LambdaCooling>(context, cools);
}

}  // namespace starling::galaxies
