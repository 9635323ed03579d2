#include "io/initial/geometry.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.hpp"

namespace starling::io {
namespace {

using hdf5::Node;

constexpr std::string_view axis_names = "xyz";

/// Fewer particles may well lie in a plane, or far apart, on purpose.
constexpr std::uint64_t least_telling_count = 20;

/// Stands in for the box that a file lacks, since snapshots need one: twice the distance from the origin
/// within which nine in ten of the first particles lie.
double side_around(const InitialSettings& settings, const InitialFiles& survey) {
  std::vector<double> reaches, values;
  for (std::size_t type = 0; type < type_names.size(); ++type) {
    const auto file =
        std::ranges::find_if(survey.files, [&](const auto& one) { return one.counts.at(type) > 0; });
    if (file == survey.files.end()) continue;
    const Node positions = settings.open(file->path).open(group_of(type)).open("Coordinates");
    const std::uint64_t count = std::min<std::uint64_t>(file->counts.at(type), 1024);
    positions.read({0, positions.shape().size() == 1 ? 3 * count : count}, values);
    for (std::size_t i = 0; i < values.size(); i += 3) {
      const double reach = std::max({std::abs(values[i]), std::abs(values[i + 1]), std::abs(values[i + 2])});
      if (reach > 0 && std::isfinite(reach)) reaches.push_back(reach * survey.factors.at(type).length);
    }
  }
  std::ranges::sort(reaches);
  return reaches.empty() ? 1 : 2 * reaches[reaches.size() * 9 / 10];
}

void check_flatness(const Particles& particles, double length_unit, const InitialSettings& settings,
                    const InitialFiles& files, const comm::World& world, Faults& faults) {
  if (files.has_dimension || !settings.reads_gas() || files.totals[gas_type] < least_telling_count) return;
  std::array<double, 6> bounds{};
  bounds.fill(std::numeric_limits<double>::lowest());
  for (const GasParticle& p : particles.gas()) {
    for (int axis = 0; axis < 3; ++axis) {
      bounds.at(axis) = std::max(bounds.at(axis), p.position[axis]);
      bounds.at(axis + 3) = std::max(bounds.at(axis + 3), -p.position[axis]);
    }
  }
  world.max(bounds);
  const Vec3d sides{bounds[0] + bounds[3], bounds[1] + bounds[4], bounds[2] + bounds[5]};

  // A thickness far below the separation within a plane, or within rounding of the length of a line.
  std::array sorted{sides.x, sides.y, sides.z};
  std::ranges::sort(sorted);
  const double noise = std::max(0.01 * sorted[1] / std::sqrt(static_cast<double>(files.totals[gas_type])),
                                1e-6 * std::min(sorted[2], files.tile.x / length_unit));
  std::string flat;
  for (int axis = 0; axis < 3; ++axis) {
    if (sides[axis] <= noise) flat += axis_names[axis];
  }
  if (flat.empty() || flat.size() == 3) return;
  faults.add(
      fmt::format("{}: all the gas has the same {}, but the header gives no Dimension. Set "
                  "InitialConditions:dimension to {}{}, "
                  "or to 3 if it is meant to be so thin.",
                  settings.file.string(), fmt::join(flat, " and "), 3 - flat.size(),
                  axis_names.ends_with(flat) ? "" : ", with the gas along the first axes"));
}

/// A few strays and a body that lies beside the box are wrapped. What counts is the span of the middle 90%.
void check_extent(const Particles& particles, double length_unit, const InitialSettings& settings,
                  const InitialFiles& files, const comm::World& world, Faults& faults) {
  const std::uint64_t total = std::reduce(files.totals.begin(), files.totals.end());
  if (!settings.periodic || !settings.box.empty() || total < least_telling_count) return;

  // Chosen by a hash of the ID, the sample is the same on any number of ranks.
  const std::uint64_t highest = std::numeric_limits<std::uint64_t>::max() / (1 + total / 4096);
  std::vector<Vec3d> sample;
  particles.for_each([&](const Body& p) {
    if (p.id * 0x9E3779B97F4A7C15 <= highest) sample.push_back(p.position);
  });
  sample = world.all_gather(sample);
  for (int axis = 0; axis < files.simulation_box.dimension && sample.size() >= least_telling_count; ++axis) {
    std::ranges::sort(sample, {}, [&](const Vec3d& x) { return x[axis]; });
    const std::size_t tail = sample.size() / 20;
    const double span = (sample[sample.size() - 1 - tail][axis] - sample[tail][axis]) * length_unit;
    if (span <= 1.05 * files.tile[axis]) continue;
    faults.add(
        fmt::format("{}: BoxSize makes the periodic box {:g} long in {}, but nine in ten of the particles "
                    "span {:g}, and would "
                    "be folded on each other. Set InitialConditions:box_size to the box that is meant.",
                    settings.file.string(), files.tile[axis], axis_names[axis], span));
    return;
  }
}

}  // namespace

void read_dimension(const Node& header, const InitialSettings& settings, InitialFiles& survey) {
  survey.has_dimension = settings.dimension || header.has_attribute("Dimension");
  const double dimension = settings.dimension     ? *settings.dimension
                           : survey.has_dimension ? header.numbers("Dimension")[0]
                                                  : 3;
  if (dimension != 1 && dimension != 2 && dimension != 3) {
    throw InputError(
        "{}: Dimension is {}, but must be 1, 2 or 3. InitialConditions:dimension takes its place.",
        header.name(), dimension);
  }
  survey.simulation_box.dimension = static_cast<int>(dimension);
}

void read_box(const Node& header, const InitialSettings& settings, double to_internal, InitialFiles& survey) {
  const int axes = survey.simulation_box.dimension;
  const bool is_given = !settings.box.empty();
  std::vector<double> sides = is_given                          ? settings.box
                              : header.has_attribute("BoxSize") ? header.numbers("BoxSize")
                                                                : std::vector{0.0};
  // Two sides for three axes are more likely one with a decimal comma.
  if (is_given && sides.size() == 2 && axes == 3)
    throw InputError(
        "InitialConditions:box_size has two numbers, but needs one or three in three dimensions.");
  survey.has_box = std::ranges::count(sides, 0) < std::ssize(sides);
  const bool makes_do = !survey.has_box && !settings.periodic && settings.replicate == 1;
  if (makes_do) sides = {side_around(settings, survey)};

  Vec3d& box = survey.tile;
  for (int axis = 0; axis < axes; ++axis) {
    box[axis] = sides[axis < std::ssize(sides) ? axis : 0] * (is_given || makes_do ? 1 : to_internal);
    if (sides.size() <= 3 && box[axis] > 0 && std::isfinite(box[axis])) continue;
    throw InputError(
        "{} is [{}], but this run needs one to three positive, finite numbers. Give them in "
        "InitialConditions:box_size{}.",
        is_given ? "InitialConditions:box_size" : header.name() + ": BoxSize", fmt::join(sides, ", "),
        axis > 0 ? ", or fewer axes in InitialConditions:dimension" : "");
  }
  // Along an axis that the run does not use, the box is as long as its shortest side.
  for (int axis = axes; axis < 3; ++axis) box[axis] = std::min(box.x, box[axes - 1]);
  survey.simulation_box = {box * settings.replicate, settings.periodic, axes};
  for (int axis = 0; axis < axes; ++axis) survey.copies *= settings.replicate;
}

void check_geometry(const Particles& particles, double length_unit, const InitialSettings& settings,
                    const InitialFiles& files, const comm::World& world, Faults& faults) {
  check_flatness(particles, length_unit, settings, files, world, faults);
  check_extent(particles, length_unit, settings, files, world, faults);
}

}  // namespace starling::io
