#include "hydro/loops.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "hydro/twin.hpp"
#include "support/random.hpp"
#include "support/targets.hpp"

namespace starling::test {
namespace {

/// Disordered gas of unequal masses. Bins rise along x, so that there are active, mixed and inactive parts.
Scene disordered(const sph::Scheme* scheme, std::size_t count, const SimulationBox& simulation_box) {
  Scene scene{.hydro = {}, .simulation_box = simulation_box, .gas = std::vector<GasParticle>(count)};
  HydroSettings& hydro = scene.hydro;
  hydro.scheme = scheme;
  hydro.limiter = true;
  hydro.gamma = 1.4F;
  hydro.eos = eos::ideal_gas(hydro.gamma);
  hydro.viscosity = 0.8F;
  hydro.viscosity_min = 0.1F;
  hydro.viscosity_length = 0.25F;
  hydro.conduction_min = 0.05F;
  hydro.conduction_beta = 0.7F;
  const double volume =
      simulation_box.size.x * simulation_box.size.y * simulation_box.size.z / static_cast<double>(count);
  const double h = hydro.eta * std::cbrt(volume);
  scene.max_support = static_cast<float>(8 * h);

  Random random(count);
  for (std::size_t i = 0; i < count; ++i) {
    GasParticle& gas = scene.gas[i];
    gas.id = i;
    gas.position = random.in_box(simulation_box.size);
    gas.bin = static_cast<Bin>(43 + 5 * gas.position.x / simulation_box.size.x + random.real(0, 3));
    gas.velocity = random.in_ball(2).as<float>();
    gas.gravity = random.in_ball(20).as<float>();
    gas.acceleration = random.in_ball(20).as<float>();
    gas.mass = random.single(0.5 * volume, 2 * volume);
    gas.h = random.single(0.9 * h, 1.1 * h);
    gas.h_rate = random.single(-10, 10);
    gas.energy = random.single(1, 4);
    gas.energy_rate = random.single(-50, 50);
    gas.density = random.single(1, 2);
    gas.grad_h = random.single(-0.2 * volume, 0.2 * volume);
    gas.balsara = random.single(0, 1);
    gas.viscosity = scheme == scheme_named("sphenix") ? random.single(0, 1) : hydro.viscosity;
    gas.auxiliary = random.single(0, 0.7);
    gas.divergence = random.single(-3, 3);
  }
  return scene;
}

const SimulationBox periodic_bar{.size = {2, 1, 1}, .periodic = true};
const SimulationBox open_bar{.size = {2, 1, 1}, .periodic = false};

/// Sums cancel, so an error counts against the field's median size as well as the particle's own value.
template <class Field>
void expect_close(const char* name, Field Outcome::* field, const Loops& loops, const Twin& twin,
                  double tolerance) {
  const auto size = [](const Field& value) {
    if constexpr (std::is_same_v<Field, Vec3d>) {
      return norm(value);
    } else {
      return std::abs(value);
    }
  };
  std::vector<double> sizes;
  sizes.reserve(twin.active.size());
  for (const std::size_t i : twin.active) sizes.push_back(size(twin.outcomes[i].*field));
  std::ranges::sort(sizes);
  for (std::size_t i = 0; i < twin.outcomes.size(); ++i) {
    const Field& expected = twin.outcomes[i].*field;
    ASSERT_LE(size(loops.outcomes[i].*field - expected),
              tolerance * (size(expected) + sizes.at(sizes.size() / 2)))
        << name << " of particle " << i;
  }
}

void expect_solved_supports(const HydroSettings& hydro, const Twin& twin) {
  for (const std::size_t i : twin.active) {
    const double support = twin.outcomes[i].support, h = support / Twin::support_ratio;
    const double slack = 1.1 * hydro.h_tolerance;
    ASSERT_LE(h, hydro.h_max * (1 + 1e-6));
    ASSERT_GE(h, hydro.h_min * (1 - 1e-6));
    ASSERT_TRUE(h > hydro.h_max * (1 - slack) || twin.eta(i, support * (1 + slack)) > hydro.eta) << i;
    ASSERT_TRUE(h < hydro.h_min * (1 + slack) || twin.eta(i, support * (1 - slack)) < hydro.eta) << i;
  }
}

void expect_like_twin(const Scene& scene) {
  on_each_target([&] {
    const Loops loops(scene);
    ASSERT_FALSE(loops.overflowed);
    ASSERT_FALSE(loops.crowded);
    const Twin twin(scene, loops.outcomes);
    expect_solved_supports(scene.hydro, twin);
    expect_close("support", &Outcome::support, loops, twin, 1e-6);
    expect_close("density", &Outcome::density, loops, twin, 1e-5);
    expect_close("energy", &Outcome::energy, loops, twin, 1e-5);
    expect_close("divergence", &Outcome::divergence, loops, twin, 1e-4);
    expect_close("Balsara factor", &Outcome::balsara, loops, twin, 1e-4);
    expect_close("Laplacian", &Outcome::laplacian, loops, twin, 3e-4);
    expect_close("viscosity", &Outcome::viscosity, loops, twin, 1e-4);
    expect_close("conduction", &Outcome::conduction, loops, twin, 1e-5);
    expect_close("signal speed", &Outcome::signal_speed, loops, twin, 1e-5);
    expect_close("acceleration", &Outcome::acceleration, loops, twin, 1e-4);
    expect_close("heating", &Outcome::heating, loops, twin, 1e-4);
    expect_close("rate of h", &Outcome::h_rate, loops, twin, 1e-4);
    expect_close("bin", &Outcome::bin, loops, twin, 0);
    expect_close("bin after waking", &Outcome::woken_bin, loops, twin, 0);
  });
}

class Schemes : public testing::TestWithParam<const sph::Scheme*> {};

TEST_P(Schemes, MatchTheirTwinInAPeriodicBox) { expect_like_twin(disordered(GetParam(), 700, periodic_bar)); }

TEST_P(Schemes, MatchTheirTwinInOpenSpace) { expect_like_twin(disordered(GetParam(), 1500, open_bar)); }

TEST_P(Schemes, MatchTheirTwinInABoxThinnerThanAKernel) {
  expect_like_twin(disordered(GetParam(), 50, {.size = {2, 0.3, 0.1}, .periodic = true}));
}

TEST_P(Schemes, MatchTheirTwinWhenKernelsOutgrowTheirLists) {
  Scene scene = disordered(GetParam(), 900, open_bar);
  for (GasParticle& gas : scene.gas) gas.h *= Scene::is_active(gas) && gas.id % 5 == 0 ? 0.01F : 0.5F;
  EXPECT_GT(Loops(scene).growth, 50);
  expect_like_twin(scene);
}

TEST_P(Schemes, MatchTheirTwinWhenOneKernelGrowsOverSettledOnes) {
  Scene scene = disordered(GetParam(), 900, open_bar);
  scene.max_support = 5;
  scene.gas[0].position = {-0.7, 0.5, 0.5};
  scene.gas[0].bin = 41;
  const Loops first(scene);
  for (GasParticle& gas : std::span(scene.gas).subspan(1)) {
    gas.h = static_cast<float>(first.outcomes[gas.id].support / Twin::support_ratio);
    gas.h_rate = 0;
  }
  expect_like_twin(scene);
}

TEST_P(Schemes, MatchTheirTwinAroundADenseClump) {
  Scene scene = disordered(GetParam(), 800, open_bar);
  Random random(1);
  for (GasParticle& gas : std::span(scene.gas).first(200)) {
    gas.position = Vec3d{0.66, 0.5, 0.5} + random.in_ball(0.02);
    gas.bin = 43;
    gas.h /= 25;
    gas.density *= 25 * 25 * 25;
  }
  expect_like_twin(scene);
}

TEST_P(Schemes, MatchTheirTwinWithHHeldAtItsLimits) {
  Scene scene = disordered(GetParam(), 600, open_bar);
  scene.hydro.h_min = 0.18F;
  scene.hydro.h_max = 0.21F;
  expect_like_twin(scene);
}

TEST_P(Schemes, MatchTheirTwinWithPairsAtOnePoint) {
  Scene scene = disordered(GetParam(), 400, open_bar);
  for (std::size_t i = 0; i < 40; i += 2) {
    scene.gas[i + 1] = scene.gas[i];
    scene.gas[i + 1].id = i + 1;
    scene.gas[i + 1].energy *= 2;
  }
  expect_like_twin(scene);
}

TEST_P(Schemes, ConserveMomentumAndEnergy) {
  Scene scene = disordered(GetParam(), 500, periodic_bar);
  for (GasParticle& gas : scene.gas) {
    gas.bin = 45;
    gas.gravity = gas.acceleration = {};
  }
  const Loops loops(scene);
  Vec3d force;
  double power = 0, scale = 0;
  for (const GasParticle& gas : scene.gas) {
    const Outcome& out = loops.outcomes[gas.id];
    force += double{gas.mass} * out.acceleration;
    power += gas.mass * (dot(gas.velocity.as<double>(), out.acceleration) + out.heating);
    scale += gas.mass * norm(out.acceleration);
  }
  EXPECT_LT(norm(force), 1e-6 * scale);
  // Gadget-2's heating leaves out the work of compression, which its entropy implies.
  EXPECT_TRUE(GetParam() == scheme_named("gadget2") || std::abs(power) < 1e-6 * scale) << power / scale;
}

TEST_P(Schemes, GiveTheSameBitsHoweverTheListsAreKept) {
  on_each_target([&] {
    Scene scene = disordered(GetParam(), 3000, periodic_bar);
    const Loops plain(scene);
    for (bool* thrift : {&scene.spares_memory, &scene.waits_long}) {
      *thrift = true;
      EXPECT_TRUE(Loops(scene).outcomes == plain.outcomes);
    }
  });
}

std::string scheme_name(const testing::TestParamInfo<const sph::Scheme*>& scheme) {
  std::string name(scheme.param->name);
  std::erase(name, '-');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Sph, Schemes,
                         testing::Values(scheme_named("sphenix"), scheme_named("gadget2"),
                                         scheme_named("minimal"), scheme_named("pressure-energy"),
                                         scheme_named("planetary")),
                         scheme_name);

TEST(Sph, WakesNeighboursOnlyWithTheLimiter) {
  Scene scene = disordered(scheme_named("sphenix"), 500, open_bar);
  const auto is_woken = [](const Outcome& out) { return out.woken_bin < out.bin; };
  EXPECT_GT(std::ranges::count_if(Loops(scene).outcomes, is_woken), 50);
  scene.hydro.limiter = false;
  EXPECT_EQ(std::ranges::count_if(Loops(scene).outcomes, is_woken), 0);
}

TEST(Sph, ReportsAKernelThatNeedsMoreThanTheMaximumSupport) {
  Scene scene = disordered(scheme_named("sphenix"), 300, open_bar);
  const Loops roomy(scene);
  double needed = 0;
  for (const GasParticle& gas : scene.gas) {
    if (Scene::is_active(gas)) needed = std::max(needed, roomy.outcomes[gas.id].support);
  }
  on_each_target([&] {
    scene.max_support = static_cast<float>(1.001 * needed);
    EXPECT_FALSE(Loops(scene).overflowed);
    scene.max_support = static_cast<float>(0.999 * needed);
    EXPECT_TRUE(Loops(scene).overflowed);
  });
}

TEST(Sph, NamesOneOfTooManyParticlesAtOnePoint) {
  Scene scene = disordered(scheme_named("sphenix"), 300, open_bar);
  scene.gas[0].bin = 45;
  for (std::size_t i = 1; i < 10; ++i) {
    scene.gas[i] = scene.gas[0];
    scene.gas[i].id = i;
  }
  on_each_target([&] { EXPECT_LT(Loops(scene).crowded.value_or(10), 10); });
  scene.hydro.h_min = 0.01F;
  EXPECT_FALSE(Loops(scene).crowded);
}

}  // namespace
}  // namespace starling::test
