// The two SPH loops, over one periodic cell of a jittered lattice. A pair is useful if it lies within the
// target's kernel.
#include <benchmark/benchmark.h>

#include <random>

#include "physics/hydro/evolve.hpp"
#include "space/periodic.hpp"

namespace starling {
namespace {

class GasCell {
 public:
  GasCell() {
    std::mt19937 engine(side);  // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution<double> jitter(0.3, 0.7);
    std::vector<space::NamedPoint> points;
    for (int x = 0; x < side; ++x) {
      for (int y = 0; y < side; ++y) {
        for (int z = 0; z < side; ++z)
          points.push_back({{x + jitter(engine), y + jitter(engine), z + jitter(engine)}, points.size()});
      }
    }
    for (const std::uint32_t i : space::kd_order(points)) {
      GasParticle& particle = gas_.emplace_back();
      particle.position = points[i].position;
      particle.mass = particle.energy = 1;
    }
    sph::prepare(hydro_, gas_, 1);
    for (GasParticle& gas : gas_) gas.viscosity = hydro_.viscosity;
    start();
    density();
    sph::keep_density(hydro_, work_, gas_);
  }

  void start() {
    sph::drift(gas_, hydro_, clock_, max_support, predicted_);
    work_ = {};
    work_.gas = gas_;
    work_.predicted = &predicted_;
    work_.max_support = max_support;
    const space::Box& box = predicted_.points.whole.box;
    space::for_each_image({.size = Vec3d::all(side), .periodic = true}, box, box.widened(max_support),
                          [&](const Vec3d& shift) { work_.neighbours.push_back({0, &predicted_, shift}); });
  }

  void density() { sph::compute_density(hydro_, clock_, work_, scratch_); }
  void force() {
    sph::compute_forces(
        hydro_, clock_, [](const sph::Update&, const sph::Force&) { return Bin{1}; }, work_, scratch_);
  }

  [[nodiscard]] double useful_pairs() const {
    double pairs = 0;
    for (const sph::Neighbour& image : work_.neighbours) {
      for (std::size_t i = 0; i < gas_.size(); ++i) {
        for (const GasParticle& other : gas_)
          pairs += norm(other.position + image.shift - gas_[i].position) < predicted_.support[i] ? 1 : 0;
      }
    }
    return pairs;
  }

 private:
  static constexpr int side = 8;
  static constexpr float max_support = 4;

  HydroSettings hydro_;
  time::Clock clock_;
  std::vector<GasParticle> gas_;
  sph::PredictedGas predicted_;
  sph::HydroWork work_;
  sph::Scratch scratch_;
};

void sph_loop(benchmark::State& state, void (GasCell::*loop)()) {
  GasCell cell;
  while (state.KeepRunning()) {
    state.PauseTiming();
    cell.start();
    if (loop != &GasCell::density) cell.density();
    state.ResumeTiming();
    (cell.*loop)();
  }
  state.counters["pairs"] = {cell.useful_pairs(), benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK_CAPTURE(sph_loop, search_and_density, &GasCell::density);
BENCHMARK_CAPTURE(sph_loop, force, &GasCell::force);

}  // namespace
}  // namespace starling
