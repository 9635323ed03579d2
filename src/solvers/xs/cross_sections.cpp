#include "starling/cross_sections.hpp"

#include <cmath>
#include <mutex>

#include "base/refuse.hpp"
#include "solvers/xs/sorted_kernel.hpp"
#include "tasks/team_options.hpp"

namespace starling {
namespace {

using Nuclides = std::span<const CrossSections::Nuclide>;

constexpr std::size_t most_points = 1U << 31U, most_bins = 10'000;

void check_nuclide(std::size_t n, std::span<const double> energies, std::span<const double> values) {
  const std::size_t points = energies.size();
  if (points < 2 || points > most_points)
    refuse("Nuclide {} has {} energies; it needs 2 to 2^31.", n, points);
  if (values.size() != points * xs::channels) {
    refuse("Nuclide {} has {} values for {} energies; it needs 5 for each.", n, values.size(), points);
  }
  for (std::size_t i = 0; i < points; ++i) {
    if (!std::isfinite(energies[i])) refuse("Energy {} of nuclide {} is {}.", i, n, energies[i]);
    if (i > 0 && energies[i] < energies[i - 1]) {
      refuse("The energies of nuclide {} fall at point {}. Put them in rising order.", n, i);
    }
    for (const double value : values.subspan(i * xs::channels, xs::channels)) {
      if (!std::isfinite(value)) refuse("A value at point {} of nuclide {} is {}.", i, n, value);
    }
  }
  if (energies[0] == energies[1] || energies[points - 2] == energies[points - 1]) {
    refuse("Nuclide {} repeats its first or last energy, which leaves no slope there. Drop the outer point.",
           n);
  }
}

std::vector<xs::Material> checked(std::span<const CrossSections::Material> materials, Nuclides nuclides) {
  if (nuclides.empty()) refuse("There are no nuclides.");
  for (std::size_t n = 0; n < nuclides.size(); ++n)
    check_nuclide(n, nuclides[n].energies, nuclides[n].values);

  std::vector<xs::Material> result(materials.size());
  for (std::size_t m = 0; m < materials.size(); ++m) {
    for (const auto [n, concentration] : materials[m]) {
      if (n < 0 || n >= std::ssize(nuclides)) {
        refuse("Material {} holds nuclide {}, but the nuclides are 0 to {}.", m, n, nuclides.size() - 1);
      }
      if (!std::isfinite(concentration) || concentration < 0) {
        refuse("The concentration of nuclide {} in material {} is {}.", n, m, concentration);
      }
      result[m].push_back({static_cast<std::uint32_t>(n), concentration});
    }
  }
  return result;
}

/// Evaluated data span many decades and made-up data often do not. The better scale puts the middle points of
/// the grids nearer to its own middle.
xs::Scale scale_for(Nuclides nuclides) {
  double lowest = nuclides[0].energies.front();
  double highest = lowest;
  for (const auto& [energies, values] : nuclides) {
    lowest = std::min(lowest, energies.front());
    highest = std::max(highest, energies.back());
  }
  const xs::Scale linear(lowest, highest, false);
  const xs::Scale logarithmic(lowest > 0 ? lowest : highest * 1e-13, highest, true);
  double preference = 0;
  for (const auto& [energies, values] : nuclides) {
    const double middle = energies[energies.size() / 2];
    preference += std::abs(linear.position(middle) - 0.5) - std::abs(logarithmic.position(middle) - 0.5);
  }
  return highest > 0 && preference > 0 ? logarithmic : linear;
}

xs::Tables copy_tables(tasks::Scheduler& scheduler, Nuclides nuclides) {
  std::vector<std::size_t> lengths;
  std::size_t total = 0;
  for (const auto& nuclide : nuclides) total += lengths.emplace_back(nuclide.energies.size());
  const auto fill = [&](std::size_t n, std::span<xs::Point> points) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i].energy = nuclides[n].energies[i];
      std::copy_n(&nuclides[n].values[i * xs::channels], xs::channels, points[i].sigma.begin());
    }
  };
  const auto bins = static_cast<std::uint32_t>(std::min(total / nuclides.size(), most_bins));
  return {scheduler, lengths, fill, xs::Layout::swept, {.bins = bins, .scale = scale_for(nuclides)}};
}

}  // namespace

struct CrossSections::State {
  State(Nuclides nuclides, std::span<const Material> given, const Team& team)
      : materials(checked(given, nuclides)),
        scheduler(tasks::options_for(team)),
        tables(copy_tables(scheduler, nuclides)),
        kernel(scheduler, tables, materials) {}

  std::vector<xs::Material> materials;
  tasks::Scheduler scheduler;
  xs::Tables tables;
  xs::SortedKernel kernel;
  std::mutex in_use;
};

CrossSections::CrossSections(Nuclides nuclides, std::span<const Material> materials, const Team& team)
    : state_(std::make_unique<State>(nuclides, materials, team)) {}
CrossSections::CrossSections(CrossSections&&) noexcept = default;
CrossSections& CrossSections::operator=(CrossSections&&) noexcept = default;
CrossSections::~CrossSections() = default;

void CrossSections::look_up(std::span<const double> energies, std::span<const std::int64_t> materials,
                            std::span<double> results) const {
  const std::size_t count = energies.size();
  if (materials.size() != count) refuse("There are {} energies but {} materials.", count, materials.size());
  if (results.size() != count * channels) {
    refuse("There is room for {} results; {} lookups need 5 each.", results.size(), count);
  }
  const std::int64_t known = std::ssize(state_->materials);
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isfinite(energies[i])) refuse("The energy of lookup {} is {}.", i, energies[i]);
    if (materials[i] < 0 || materials[i] >= known) {
      refuse("Lookup {} is in material {}, but there are {}, numbered from 0.", i, materials[i], known);
    }
  }

  const auto deliver = [&](const xs::Tile& tile, tasks::WorkerId) {
    for (std::size_t i = 0; i < tile.queries.size(); ++i) {
      std::ranges::copy(tile[i], &results[tile.queries[i].tag * channels]);
    }
  };
  const std::lock_guard lock(state_->in_use);
  for (std::size_t done = 0; done < count; done += xs::Kernel::largest_batch) {
    const auto ask = [&](std::size_t first, std::span<xs::Query> queries) {
      for (std::size_t i = done + first; xs::Query & query : queries) {
        query = {energies[i], i, static_cast<std::uint32_t>(materials[i])};
        ++i;
      }
    };
    state_->kernel.look_up(std::min(count - done, xs::Kernel::largest_batch), ask, deliver);
  }
}

}  // namespace starling
