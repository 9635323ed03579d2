#include "sph/view.hpp"

#include <cmath>

#include "support/moving_gas.hpp"
#include "support/targets.hpp"

namespace starling::sph {
namespace {

void expect_predicted(const GasParticle& gas, const HydroSettings& hydro, const time::Clock& clock,
                      const View& view, std::size_t i) {
  const double drift = clock.elapsed[gas.bin].drift;
  const double stretch = std::exp(gas.h_rate * drift), density = gas.density / std::pow(stretch, 3);
  const double per_evolved =
      hydro.scheme == Scheme::gadget2 ? std::pow(density, hydro.gamma - 1) / (hydro.gamma - 1) : 1;
  EXPECT_LT(norm(view.points.position[i] - time::predict_position(gas, clock)), 1e-6);
  EXPECT_LT(norm(view.motion[i].velocity - time::predict_velocity(gas, clock)), 1e-6);
  EXPECT_EQ(view.motion[i].mass, gas.mass);
  EXPECT_NEAR(view.support[i] / (hydro.kernel.support_ratio * gas.h * stretch), 1, 1e-6);
  EXPECT_EQ(view.points.reach[i] > view.support[i], clock.is_active(gas));
  EXPECT_NEAR(view.thermal[i].density / density, 1, 2e-6);
  EXPECT_NEAR(view.thermal[i].energy / (per_evolved * (gas.energy + gas.energy_rate * drift)), 1, 2e-6);
  EXPECT_EQ(view.thermal[i].bin, gas.bin);
  EXPECT_EQ(view.switches[i].balsara, gas.balsara);
  if (hydro.scheme != Scheme::sphenix) return;
  EXPECT_NEAR(view.outlook[i].volume * density / gas.mass, 1, 2e-6);
  EXPECT_EQ(view.outlook[i].viscosity, gas.viscosity);
}

TEST(View, HoldsEachParticlesOwnPredictionInCellsOfAnySize) {
  test::Random random(1);
  const time::Clock clock = test::expanding_clock();
  for (const Scheme scheme : {Scheme::sphenix, Scheme::gadget2}) {
    for (const std::size_t count : {0, 1, 15, 16, 17, 100}) {
      const HydroSettings hydro{.scheme = scheme};
      const std::vector<GasParticle> gas = test::moving_gas(random, count);
      test::on_each_target([&] {
        View view;
        drift(gas, hydro, clock, 100, view);
        ASSERT_EQ(view.points.count, count);
        for (std::size_t i = 0; i < count; ++i) expect_predicted(gas[i], hydro, clock, view, i);
      });
    }
  }
}

}  // namespace
}  // namespace starling::sph
