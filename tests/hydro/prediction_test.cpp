#include "physics/hydro/predicted_gas.hpp"

#include <cmath>

#include "hydro/scene.hpp"
#include "support/moving_gas.hpp"
#include "support/targets.hpp"

namespace starling::sph {
namespace {

void expect_predicted(const GasParticle& gas, const HydroSettings& hydro, const time::Clock& clock,
                      const PredictedGas& predicted, std::size_t i) {
  const double drift = clock.elapsed[gas.bin].drift;
  const double stretch = std::exp(gas.h_rate * drift), density = gas.density / std::pow(stretch, 3);
  const double per_evolved = hydro.scheme == test::scheme_named("gadget2")
                                 ? std::pow(density, hydro.gamma - 1) / (hydro.gamma - 1)
                                 : 1;
  EXPECT_LT(norm(predicted.points.position[i] - time::predict_position(gas, clock)), 1e-6);
  EXPECT_LT(norm(predicted.motion[i].velocity - time::predict_velocity(gas, clock)), 1e-6);
  EXPECT_EQ(predicted.motion[i].mass, gas.mass);
  EXPECT_NEAR(predicted.support[i] / (hydro.kernel.support_ratio * gas.h * stretch), 1, 1e-6);
  EXPECT_EQ(predicted.points.reach[i] > predicted.support[i], clock.is_active(gas));
  EXPECT_NEAR(predicted.thermal[i].density / density, 1, 2e-6);
  EXPECT_NEAR(predicted.thermal[i].energy / (per_evolved * (gas.energy + gas.energy_rate * drift)), 1, 2e-6);
  EXPECT_EQ(predicted.thermal[i].bin, gas.bin);
  EXPECT_EQ(predicted.switches[i].balsara, gas.balsara);
  if (hydro.scheme != test::scheme_named("sphenix")) return;
  EXPECT_NEAR(predicted.gradient[i].volume * density / gas.mass, 1, 2e-6);
  EXPECT_EQ(predicted.gradient[i].viscosity, gas.viscosity);
}

TEST(PredictedGas, HoldsEachParticlesOwnPredictionInCellsOfAnySize) {
  test::Random random(1);
  const time::Clock clock = test::expanding_clock();
  for (const Scheme* scheme : {test::scheme_named("sphenix"), test::scheme_named("gadget2")}) {
    for (const std::size_t count : {0, 1, 15, 16, 17, 100}) {
      const HydroSettings hydro{.scheme = scheme};
      const std::vector<GasParticle> gas = test::moving_gas(random, count);
      test::on_each_target([&] {
        PredictedGas predicted;
        drift(gas, hydro, clock, 100, predicted);
        ASSERT_EQ(predicted.points.count, count);
        for (std::size_t i = 0; i < count; ++i) expect_predicted(gas[i], hydro, clock, predicted, i);
      });
    }
  }
}

}  // namespace
}  // namespace starling::sph
