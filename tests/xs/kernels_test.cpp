#include <cmath>
#include <random>

#include "solvers/xs/sorted_kernel.hpp"
#include "solvers/xs/unsorted_kernels.hpp"
#include "solvers/xs_command/reactor.hpp"
#include "solvers/xs_command/verification.hpp"
#include "starling/cross_sections.hpp"
#include "support/targets.hpp"

namespace starling::xs {
namespace {

using Points = std::vector<Point>;

/// By a linear search, in extended precision.
void expect_right(const Sigmas& sums, double energy, const Material& material,
                  std::span<const Points> nuclides) {
  std::array<long double, channels> truth{};
  long double size = 0;
  for (const auto [n, concentration] : material) {
    const Point* low = nuclides[n].data();
    while (low + 2 <= &nuclides[n].back() && low[1].energy <= energy) ++low;
    const long double t = (1.0L * energy - low->energy) / (1.0L * low[1].energy - low->energy);
    for (std::size_t k = 0; k < channels; ++k) {
      truth[k] += concentration * (low->sigma[k] + t * (1.0L * low[1].sigma[k] - low->sigma[k]));
    }
  }
  for (const long double sum : truth) size = std::max(size, std::abs(sum));
  for (std::size_t k = 0; k < channels; ++k) ASSERT_NEAR(sums[k], truth[k], 1e-12 * size) << "at " << energy;
}

class Reactor : public testing::Test {
 protected:
  Tables tables(Layout layout, const Search& search = {.bins = 50}) {
    return {scheduler, std::vector<std::size_t>(68, 100), generate_nuclide, layout, search};
  }

  const Problem problem{.nuclides = 68, .points = 100, .particles = 1000};
  const std::vector<Material> materials = reactor_materials(68);
  tasks::Scheduler scheduler{{.threads = 2}};
};

TEST_F(Reactor, TheFirstEventHasTheSumsThatAnotherProgramFound) {
  const Tables data = tables(Layout::swept);
  SortedKernel kernel(scheduler, data, materials);
  const Answer first =
      transport({.history = false, .particles = 1, .steps = 1}, kernel, scheduler).witnesses.at(0);
  EXPECT_NEAR(first.query.energy, 0.545872186911167, 1e-15);
  EXPECT_EQ(first.query.material, 1);
  const Sigmas known{1.345610889, 1.430004948, 1.199025040, 1.022734321, 1.118592602};
  for (std::size_t k = 0; k < channels; ++k) EXPECT_NEAR(first.sums[k], known[k], 1e-9);
}

TEST_F(Reactor, EveryKernelAndSearchGivesTheChecksumAndTheSums) {
  std::vector<Points> nuclides(68, Points(100));
  for (std::size_t n = 0; n < nuclides.size(); ++n) generate_nuclide(n, nuclides[n]);
  const auto check = [&](Kernel&& kernel) {
    const Tally tally = transport(problem, kernel, scheduler);
    EXPECT_EQ(tally.checksum(), 96858);
    EXPECT_GT(tally.witnesses.size(), 1000);
    for (const auto& [query, sums] : tally.witnesses) {
      ASSERT_NO_FATAL_FAILURE(expect_right(sums, query.energy, materials[query.material], nuclides));
    }
  };
  for (const Search& search :
       {Search{.unionized = true}, Search{.bins = 1}, Search{.bins = 7}, Search{.bins = 999}}) {
    check(PlainKernel(scheduler, tables(Layout::plain, search), materials));
    const Tables data = tables(Layout::swept, search);
    check(MaterialKernel(scheduler, data, materials));
    test::on_each_target([&] { check(SortedKernel(scheduler, data, materials)); });
  }
}

TEST_F(Reactor, VerificationNoticesAWrongScoreSumOrCount) {
  const Tables data = tables(Layout::swept);
  SortedKernel kernel(scheduler, data, materials);
  const Tally right = transport(problem, kernel, scheduler);
  const auto valid_after = [&](void (*change)(Tally&)) {
    Tally tally = right;
    change(tally);
    return verify(tally, problem, data, materials, scheduler, false).valid;
  };
  EXPECT_TRUE(valid_after([](Tally&) {}));
  EXPECT_FALSE(valid_after([](Tally& tally) { ++tally.scores; }));
  EXPECT_FALSE(valid_after([](Tally& tally) { --tally.lookups; }));
  EXPECT_FALSE(valid_after([](Tally& tally) {
    for (double& sum : tally.witnesses.back().sums) sum *= 1 + 1e-11;
  }));
  EXPECT_FALSE(valid_after([](Tally& tally) { tally.witnesses.back().sums[3] = NAN; }));
}

/// Grids over twelve decades, shorter and longer than a window, with jumps.
class OwnTables : public testing::Test {
 protected:
  void SetUp() override {
    for (const std::size_t length : {2, 3, 5, 8, 9, 10, 17, 40, 700}) {
      Points& points = nuclides.emplace_back(length);
      for (Point& point : points) point = {any_energy(), {any(), any(), any(), any(), any()}};
      std::ranges::sort(points, {}, &Point::energy);
      for (std::size_t i = 2; i + 1 < length; i += 7) points[i].energy = points[i - 1].energy;
    }
  }

  CrossSections library(unsigned threads) {
    std::vector<std::vector<double>> columns(2 * nuclides.size());
    std::vector<CrossSections::Nuclide> tables;
    for (std::size_t n = 0; n < nuclides.size(); ++n) {
      for (const auto& [energy, sigma] : nuclides[n]) {
        columns[2 * n].push_back(energy);
        columns[2 * n + 1].insert(columns[2 * n + 1].end(), sigma.begin(), sigma.end());
      }
      tables.push_back({columns[2 * n], columns[2 * n + 1]});
    }
    std::vector<CrossSections::Material> mixtures(materials.size());
    for (std::size_t m = 0; m < materials.size(); ++m) {
      for (const auto [n, concentration] : materials[m]) mixtures[m].push_back({n, concentration});
    }
    return {tables, mixtures, {.threads = threads}};
  }

  double any() { return std::uniform_real_distribution(0.0, 1.0)(random); }
  double any_energy() { return std::pow(10, 12 * any() - 5); }

  std::mt19937_64 random{8};  // NOLINT(bugprone-random-generator-seed)
  std::vector<Points> nuclides;
  const std::vector<Material> materials{
      {}, {{0, 1}}, {{1, 2}, {2, 3}}, {{3, 1}, {4, 1}, {5, 1}}, {{6, 1}, {7, 0.5}, {6, 2}}, {{8, 1e-3}}};
};

TEST_F(OwnTables, ALookupIsRightAndHasTheSameBitsInAnyBatch) {
  std::vector<double> energies{0, -1, 1e9};
  for (const Points& points : nuclides) {
    for (const Point& point : points) energies.insert(energies.end(), 6, point.energy);
  }
  while (energies.size() < 20'000) energies.push_back(any_energy());
  std::vector<std::int64_t> within(energies.size());
  for (std::size_t i = 0; i < within.size(); ++i) within[i] = static_cast<std::int64_t>(i % materials.size());

  const CrossSections one = library(1);
  const CrossSections three = library(3);
  test::on_each_target([&] {
    std::vector<double> whole(channels * energies.size());
    three.look_up(energies, within, whole);
    for (std::size_t i = 0; i < energies.size(); ++i) {
      Sigmas sums{};
      std::copy_n(&whole[channels * i], channels, sums.begin());
      ASSERT_NO_FATAL_FAILURE(expect_right(sums, energies[i], materials[within[i]], nuclides));
    }
    std::vector<double> pieces(whole.size());
    for (std::size_t first = 0, count = 0; first < energies.size(); first += count) {
      count = std::min(count + 1, energies.size() - first);
      one.look_up({&energies[first], count}, {&within[first], count},
                  {&pieces[channels * first], channels * count});
    }
    EXPECT_TRUE(pieces == whole);
  });
}

TEST_F(OwnTables, SpansOfTheWrongLengthAreRefused) {
  std::vector<double> room(9);
  const std::array<std::int64_t, 2> within{};
  EXPECT_THROW(library(1).look_up(std::array{1.0, 2.0}, within, room), std::invalid_argument);
  EXPECT_THROW(library(1).look_up(std::array{1.0}, within, {room.data(), 5}), std::invalid_argument);
  const std::array energies{1.0, 2.0};
  EXPECT_THROW(CrossSections(std::array{CrossSections::Nuclide{energies, room}}, {}), std::invalid_argument);
}

}  // namespace
}  // namespace starling::xs
