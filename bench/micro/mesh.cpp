// From particles to the mesh and back, for one block with as many mesh points a particle as `clustered`.
#include <benchmark/benchmark.h>

#include <random>

#include "mesh/interpolation.hpp"

namespace starling {
namespace {

struct MeshBlock {
  static constexpr std::size_t count = 8192;
  static constexpr double points_per_length = 32;

  MeshBlock() {
    std::mt19937 engine(count);  // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution<double> unit;
    while (masses.size() < count) masses.push_back({{unit(engine), unit(engine), unit(engine)}, 1});
  }

  [[nodiscard]] std::vector<mesh::Place> locate() const {
    return mesh::locate(masses, patch, points_per_length);
  }

  std::vector<mesh::Mass> masses;
  mesh::Patch patch = mesh::patch_under({0, {Vec3d::all(0), Vec3d::all(1)}}, points_per_length);
};

void mesh_deposit(benchmark::State& state) {
  const MeshBlock block;
  std::vector<std::int64_t> values(block.patch.volume());
  while (state.KeepRunning()) mesh::deposit(block.masses, block.locate(), block.patch, 1e6, values);
  state.counters["particles"] = {MeshBlock::count, benchmark::Counter::kIsIterationInvariantRate};
}

void mesh_forces(benchmark::State& state) {
  const MeshBlock block;
  const mesh::Patch window = block.patch.widened(mesh::difference_reach);
  const std::vector<float> potential(window.volume(), 1);
  while (state.KeepRunning())
    benchmark::DoNotOptimize(mesh::interpolate(block.locate(), window, potential, {1, 1, 0}));
  state.counters["particles"] = {MeshBlock::count, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(mesh_deposit);
BENCHMARK(mesh_forces);

}  // namespace
}  // namespace starling
