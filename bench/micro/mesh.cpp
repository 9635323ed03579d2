// From particles to the mesh and back, for one top leaf with as many mesh points a particle as `clustered`.
#include <benchmark/benchmark.h>

#include <random>

#include "mesh/interpolation.hpp"

namespace starling {
namespace {

struct MeshTopLeaf {
  static constexpr std::size_t count = 8192;
  static constexpr double points_per_length = 32;

  MeshTopLeaf() {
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
  const MeshTopLeaf top_leaf;
  std::vector<std::int64_t> values(top_leaf.patch.volume());
  while (state.KeepRunning()) mesh::deposit(top_leaf.masses, top_leaf.locate(), top_leaf.patch, 1e6, values);
  state.counters["particles"] = {MeshTopLeaf::count, benchmark::Counter::kIsIterationInvariantRate};
}

void mesh_forces(benchmark::State& state) {
  const MeshTopLeaf top_leaf;
  const mesh::Patch window = top_leaf.patch.widened(mesh::difference_reach);
  const std::vector<float> potential(window.volume(), 1);
  while (state.KeepRunning())
    benchmark::DoNotOptimize(mesh::interpolate(top_leaf.locate(), window, potential, {1, 1, 0}));
  state.counters["particles"] = {MeshTopLeaf::count, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(mesh_deposit);
BENCHMARK(mesh_forces);

}  // namespace
}  // namespace starling
