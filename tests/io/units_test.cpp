#include "params/units.hpp"

#include <gmock/gmock.h>

#include "io/species.hpp"
#include "refusal.hpp"

namespace starling::io {
namespace {

/// 10^10 solar masses, megaparsecs and kilometres a second.
Parameters galactic() {
  return {
      "Internal:\n UnitMass_in_cgs: 1.98841e43\n UnitLength_in_cgs: 3.08567758149e24\n"
      " UnitVelocity_in_cgs: 1e5\n UnitCurrent_in_cgs: 1\n UnitTemp_in_cgs: 1\n"
      "Kiloparsecs:\n UnitLength_in_cgs: 3.08567758149e21\n",
      "p.yml"};
}

TEST(Units, NewtonsConstantHasItsFamiliarValue) {
  Parameters parameters = galactic();
  EXPECT_NEAR(constants::newton.in(read_units(parameters, "Internal")), 43.0092, 1e-4);
}

TEST(Units, ASectionMayChangeSomeUnitsOrNone) {
  Parameters parameters = galactic();
  const Units internal = read_units(parameters, "Internal");
  const Units other = read_units(parameters, "Kiloparsecs", internal);
  EXPECT_DOUBLE_EQ(internal.to(other, dimensions::length), 1000);
  EXPECT_DOUBLE_EQ(internal.to(other, dimensions::velocity), 1);
  EXPECT_EQ(internal.to(read_units(parameters, "Absent", internal), dimensions::entropy(1.4)), 1);
  EXPECT_THAT([&] { read_units(parameters, "Kiloparsecs"); }, is_refused_with("UnitMass_in_cgs is required"));
}

TEST(Units, TemperatureBecomesEnergyWithTheRightMolecularWeight) {
  const PrimordialGas hydrogen{.gamma = 5.0 / 3.0, .hydrogen_fraction = 1, .ionisation_temperature = 1e4};
  constexpr double per_kelvin = 1.5 * 8.2543998e7;  // 3 k / 2 m_p, in erg / (g K)
  EXPECT_NEAR(hydrogen.energy_at(100, cgs) / (100 * per_kelvin), 1, 1e-6);
  EXPECT_NEAR(hydrogen.energy_at(1e6, cgs) / (1e6 * per_kelvin), 2, 1e-6);
  EXPECT_NEAR(hydrogen.energy_at(100, {.length = 1e5}) / hydrogen.energy_at(100, cgs), 1e-10, 1e-20);
}

TEST(Positions, WrapIntoAPeriodicBoxOnly) {
  EXPECT_EQ(space::wrap({Vec3d::all(2), true}, {2, -1e-17, -4.5}), (Vec3d{0, 0, 1.5}));
  EXPECT_EQ(space::wrap({Vec3d::all(2), false}, {2, -1e-17, -4.5}), (Vec3d{2, -1e-17, -4.5}));
}

}  // namespace
}  // namespace starling::io
