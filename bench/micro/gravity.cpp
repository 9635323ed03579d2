// The FMM on a uniform cube. In open space its two halves each count the pairs of particles that they
// account for, which add up to N^2.
#include "physics/gravity/gravity.hpp"

#include <benchmark/benchmark.h>

#include <random>

#include "physics/gravity/near_field.hpp"

namespace starling {
namespace {

class Cube {
 public:
  static constexpr std::uint32_t count = 16384;

  explicit Cube(bool periodic = false)
      : truncation_(gravity::truncation(settings, {.size = Vec3d::all(1), .periodic = periodic})) {
    std::mt19937 engine(count);  // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution<double> unit;
    std::vector<space::NamedPoint> points;
    for (std::uint32_t id = 0; id < count; ++id) {
      Body& body = particles_.collisionless().emplace_back();
      body.position = {unit(engine), unit(engine), unit(engine)};
      body.mass = 1;
      points.push_back({body.position, id});
    }
    order_ = space::kd_order(points);
    space::CellTree tree(1);
    tree.graft(0, {0}, tree.make_room(1));
    forest_.reset(tree);
    forest_.plant(0, count);
    multipoles();
    far_field();
  }

  void multipoles() {
    gravity::fill_sources(settings, particles_, order_, clock_, 0, forest_.sources(0));
    forest_.build(0);
  }

  void far_field() {
    const gravity::Accuracy accuracy(settings, true);
    targets_ = {};
    gravity::choose_targets(accuracy, particles_, order_, clock_, targets_);
    fmm::compute_far_field(forest_, {.sealed = {}, .open = {0}}, {accuracy.theta(), 0, truncation_}, targets_,
                           far_);
  }

  /// As the adaptive criterion does, here for accelerations of G M / L^2.
  void give_tolerance() {
    std::ranges::fill(targets_.tolerance, gravity::Accuracy({}, true).tolerance(count));
  }

  void near_field() { gravity::add_near_field(forest_, targets_, near_); }

  [[nodiscard]] double direct_pairs() const {
    double pairs = 0;
    for (const auto& [members, near] : targets_.leaves) {
      for (std::uint32_t k = near.begin; k < near.end; ++k)
        pairs += members.size() * double{forest_.nodes()[targets_.near[k]].count};
    }
    return pairs;
  }

 private:
  static constexpr GravitySettings settings{
      .geometric = true, .theta = 0.5F, .dark_softening = 1e-3F, .mesh_side = 32};

  std::optional<fmm::Truncation> truncation_;
  Particles particles_;
  std::vector<std::uint32_t> order_;
  time::Clock clock_;
  fmm::Forest forest_;
  fmm::Targets targets_;
  fmm::TraversalScratch far_;
  gravity::NearScratch near_;
};

void near_field(benchmark::State& state, bool periodic) {
  Cube cube(periodic);
  cube.give_tolerance();
  while (state.KeepRunning()) cube.near_field();
  state.counters["pairs"] = {cube.direct_pairs(), benchmark::Counter::kIsIterationInvariantRate};
}

void far_field(benchmark::State& state) {
  Cube cube;
  while (state.KeepRunning()) cube.far_field();
  state.counters["pairs"] = {double{Cube::count} * Cube::count - cube.direct_pairs(),
                             benchmark::Counter::kIsIterationInvariantRate};
}

void multipoles(benchmark::State& state) {
  Cube cube;
  while (state.KeepRunning()) cube.multipoles();
  state.counters["particles"] = {Cube::count, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK_CAPTURE(near_field, open, false);
BENCHMARK_CAPTURE(near_field, periodic, true);
BENCHMARK(far_field);
BENCHMARK(multipoles);

}  // namespace
}  // namespace starling
