#include "solvers/xs_command/reactor.hpp"

#include <limits>

#include "solvers/xs_command/problem.hpp"

namespace starling::xs {
namespace {

using List = std::vector<std::uint32_t>;

constexpr std::uint32_t material_count = 12;
constexpr std::uint64_t first_table_state = 42, first_concentration_state = first_particle * first_particle;

/// A draw picks the first material from 1 on whose threshold exceeds it. Past the last comes fuel, number 0.
constexpr auto thresholds = [] {
  constexpr std::array<double, material_count> weights{0,     0.052, 0.275, 0.134, 0.154, 0.064,
                                                       0.066, 0.055, 0.008, 0.015, 0.025, 0.013};
  std::array<double, material_count + 1> sums{};
  for (std::size_t m = 1; m < material_count; ++m) {
    for (std::size_t j = m; j > 0; --j) sums[m] += weights[j];  // The order decides the last bit.
  }
  sums.back() = std::numeric_limits<double>::infinity();
  return sums;
}();

/// The pick at the start of each slice of the draws. A slice is too thin to hold two thresholds.
constexpr int slices = 256;
constexpr auto pick_in_slice = [] {
  std::array<std::uint8_t, slices + 1> picks{};
  for (int slice = 0; slice <= slices; ++slice) {
    while (thresholds[picks[slice]] * slices <= slice) ++picks[slice];
  }
  return picks;
}();

List join(std::initializer_list<List> parts) {
  List all;
  for (const List& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

void generate_nuclide(std::size_t nuclide, std::span<Point> points) {
  Stream stream{Skip::of((1 + channels) * points.size() * nuclide).from(first_table_state)};
  for (Point& point : points) {
    point.energy = stream.draw();
    for (double& sigma : point.sigma) sigma = stream.draw();
  }
  std::ranges::sort(points, {}, &Point::energy);
}

std::vector<Material> reactor_materials(std::size_t nuclides) {
  List fuel{58, 59, 60, 61, 40, 42, 43, 44, 45, 46, 1,  2,  3,  7,  8,  9,  10,
            29, 57, 47, 48, 0,  62, 15, 33, 34, 52, 53, 54, 55, 56, 18, 23, 41};
  for (std::uint32_t n = Problem::small_nuclides; n < nuclides; ++n) fuel.push_back(n);
  const List water{24, 41, 4, 5};
  const List cladding{63, 64, 65, 66, 67};
  const List steel{19, 20, 21, 22, 35, 36, 37, 38, 39, 25};
  const List alloy{49, 50, 51, 11, 12, 13, 14};
  const List vessel = join({steel, {27, 28, 29, 30, 31, 32, 26}, alloy, {6, 16, 17}});
  const List plate = join({water, steel, alloy});
  const List end = join({water, cladding});

  std::vector<Material> materials;
  Stream stream{first_concentration_state};
  for (const List& list :
       {fuel, cladding, water, water, vessel, plate, plate, plate, plate, plate, end, end}) {
    Material& material = materials.emplace_back();
    for (const std::uint32_t nuclide : list) material.push_back({nuclide, stream.draw()});
  }
  return materials;
}

void sample(std::span<Query> queries) {
  for (Query& query : queries) {
    Stream stream{query.tag};
    query.energy = stream.draw();
    const double u = stream.draw();
    const std::uint32_t pick = pick_in_slice[static_cast<int>(u * slices)];
    query.material = (pick + static_cast<std::uint32_t>(u >= thresholds[pick])) % material_count;
    query.tag = stream.state;
  }
}

}  // namespace starling::xs
