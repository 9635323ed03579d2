#include "analysis/power/spectrum.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <complex>
#include <numbers>
#include <random>

namespace starling::power {
namespace {

using std::numbers::pi;
using Bodies = std::vector<io::BodyOutput>;

constexpr double box_size = 3, volume = box_size * box_size * box_size;

/// Made before MPI starts, when the world is one rank.

std::vector<Spectrum> spectra_of(const Bodies& bodies, const Settings& settings,
                                 const comm::World& world = {}, unsigned threads = 1,
                                 std::optional<double> mean_density = {}) {
  constexpr std::size_t cell_size = 10;
  io::SnapshotView view;
  for (std::uint32_t cell = world.rank(); cell * cell_size < bodies.size(); cell += world.size()) {
    view.cells.push_back(cell);
  }
  view.fill = [&](std::uint32_t cell, io::CellOutput& out) {
    out = {};
    for (std::size_t i = cell * cell_size; i < std::min((cell + 1) * cell_size, bodies.size()); ++i) {
      if (bodies[i].type == 0) {
        out.gas.push_back({bodies[i]});
      } else {
        out.collisionless.push_back(bodies[i]);
      }
    }
  };
  tasks::Scheduler scheduler({.threads = threads});
  return measure(settings, {box_size, mean_density}, view, world, scheduler);
}

/// Gas and both kinds of dark matter, at random in and around the box.
Bodies scattered(int count) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto uniform = [&](double low, double high) { return low + (high - low) * random() * 0x1p-32; };
  Bodies bodies(count);
  for (io::BodyOutput& body : bodies) {
    for (int axis = 0; axis < 3; ++axis) body.position[axis] = uniform(-box_size, 2 * box_size);
    body.mass = static_cast<float>(uniform(1, 2));
    body.type = random() % 3;
  }
  return bodies;
}

/// The mean over one shell of the product of two fields' modes, summed particle by particle.
double direct_power(const Bodies& bodies, const Request& request, double period, int shell) {
  double sum = 0, modes = 0;
  const int width = 2 * shell + 1;
  for (int i = 0; i < width * width * width; ++i) {
    const Vec3<int> waves =
        Vec3<int>{i / width / width, i / width % width, i % width} - Vec3<int>::all(shell);
    if (std::lround(norm(waves)) != shell) continue;
    std::complex<double> first, second;
    for (const io::BodyOutput& body : bodies) {
      const auto term =
          std::polar<double>(body.mass, 2 * pi / period * dot(waves.as<double>(), body.position));
      if (request.first.holds(body.type)) first += term;
      if (request.second.holds(body.type)) second += term;
    }
    sum += (first * std::conj(second)).real();
    ++modes;
  }
  return sum / modes / volume;
}

TEST(Spectrum, RecoversAWave) {
  constexpr int side = 16;
  constexpr double amplitude = 0.25;
  Bodies bodies(side * side * side);
  for (int i = 0; i < std::ssize(bodies); ++i) {
    const Vec3d at = Vec3<int>{i / side / side, i / side % side, i % side}.as<double>() * (1.0 / side);
    bodies[i].position = at * box_size;
    bodies[i].mass = static_cast<float>(1 + amplitude * std::cos(2 * pi * (at.x - at.z)));
  }
  const Spectrum found = spectra_of(bodies, {.side = 64, .requests = {{matter, matter}}})[0];

  // Two of the 18 modes of the first shell each have half of the amplitude.
  const Folding& shells = found.foldings[0];
  EXPECT_NEAR(shells[0].power / (volume * amplitude * amplitude / 4 * 2 / 18), 1, 1e-4);
  for (int i = 1; i < 12; ++i) EXPECT_LT(shells[i].power, 1e-9 * shells[0].power) << i;
  EXPECT_DOUBLE_EQ(shells[0].middle_k, 2 * pi / box_size);
  EXPECT_NEAR(shells[0].mean_k / shells[0].middle_k, (6 + 12 * std::sqrt(2)) / 18, 1e-12);
  EXPECT_NEAR(found.shot_noise * bodies.size() / volume, 1 + amplitude * amplitude / 2, 1e-6);
}

TEST(Spectrum, MatchesDirectSumsInEveryFoldingWithEveryWindow) {
  const Bodies bodies = scattered(300);
  const double noise = 300 * 7 / 3.0 / volume;
  for (const auto& [order, tolerance] : {std::pair{1, 0.1}, {2, 5e-3}, {3, 5e-4}}) {
    const Settings settings{.side = 32,
                            .foldings = 3,
                            .fold_factor = 3,
                            .window_order = order,
                            .requests = {{matter, matter}, {cdm, gas}, {gas, matter}}};
    for (const Spectrum& found : spectra_of(bodies, settings, {}, 1, 1.0)) {
      for (int folding = 0; folding < 3; ++folding) {
        for (int shell = 1; shell <= 3; ++shell) {
          EXPECT_NEAR(found.foldings[folding][shell - 1].power,
                      direct_power(bodies, found.request, box_size / std::pow(3, folding), shell),
                      tolerance * noise)
              << found.request.name() << " order " << order << " folding " << folding << " shell " << shell;
        }
      }
    }
  }
}

TEST(Spectrum, HasShotNoiseOnlyFromParticlesInBothFields) {
  const auto found =
      spectra_of(scattered(100), {.side = 8, .requests = {{gas, gas}, {gas, matter}, {gas, cdm}}});
  EXPECT_GT(found[0].shot_noise, 0);
  EXPECT_EQ(found[1].shot_noise, found[0].shot_noise);
  EXPECT_EQ(found[2].shot_noise, 0);
}

TEST(Spectrum, OfAComponentWithoutParticlesIsZero) {
  const Settings settings{.side = 8, .requests = {{stars, matter}, {matter, stars}}};
  for (const Spectrum& found : spectra_of(scattered(100), settings))
    EXPECT_THAT(found.foldings[0], testing::Each(testing::Field(&Shell::power, 0)));
}

TEST(Spectrum, DoesNotDependOnRanksOrThreads) {
  // Of 5 ranks, some have no cell in the first case, and a slab thinner than a cloud in both.
  for (const auto& [count, side] : {std::pair{25, 8}, {2000, 9}}) {
    const Bodies bodies = scattered(count);
    const Settings settings{.side = side, .foldings = 2, .requests = {{matter, cdm}}};
    const Spectrum expected = spectra_of(bodies, settings, comm::World::alone())[0];
    const Spectrum found = spectra_of(bodies, settings, {}, 3)[0];
    EXPECT_EQ(found.shot_noise, expected.shot_noise);
    for (int folding = 0; folding < 2; ++folding) {
      EXPECT_TRUE(std::ranges::equal(found.foldings[folding], expected.foldings[folding], {}, &Shell::power,
                                     &Shell::power));
    }
  }
}

TEST(Spectrum, CombinesFoldingsInOrderOfWaveNumber) {
  const Settings settings{.side = 32, .foldings = 2, .requests = {{matter, matter}}};
  std::vector<long> waves;
  for (const Shell& shell : combine(spectra_of(scattered(10), settings)[0], settings)) {
    waves.push_back(std::lround(shell.middle_k * box_size / (2 * pi)));
  }
  EXPECT_THAT(
      waves, testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48));
}

Settings read_with(std::string_view spectra) {
  Parameters parameters(fmt::format("PowerSpectrum:\n  num_folds: 2\n  requested_spectra: {}\n", spectra),
                        "params.yml");
  return Settings::read(parameters);
}

TEST(Settings, NameFilesAfterTheSpectra) {
  const Settings settings = read_with(R"(["matter-matter", 'CDM-starbh'])");
  ASSERT_EQ(settings.requests.size(), 2);
  EXPECT_EQ(settings.requests[0].name(), "matter");
  EXPECT_EQ(settings.requests[1].name(), "cdm-starBH");
}

TEST(Settings, RefuseSpectraByName) {
  for (const auto& [spectra, reason] : {std::pair{"[matter-pressure]", "no electron pressure"},
                                        {"[neutrino0-neutrino1]", "no neutrinos"},
                                        {"[gas-dust]", "'dust' is not"},
                                        {"[matter]", "two names"},
                                        {"[]", "at least one"}}) {
    EXPECT_THAT([list = spectra] { read_with(list); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace starling::power
