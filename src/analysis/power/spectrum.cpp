#include "analysis/power/spectrum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "analysis/power/census.hpp"
#include "analysis/power/folded_field.hpp"
#include "analysis/power/shells.hpp"

namespace starling::power {
namespace {

/// Nanoseconds for each point of the mesh and each spectrum.
constexpr float shell_cost = 2;

std::size_t index_of(const Component& component) {
  return std::ranges::find(components, component) - components.begin();
}

/// The sums of one folding, by request and then shell. A field is transformed once, however many requests
/// name it. One without particles has no modes.
class FoldingSums {
 public:
  FoldingSums(const Grid& grid, std::span<const Request> requests, const Census& census)
      : slabs_(grid.slabs),
        sheet_size_(static_cast<std::size_t>(slabs_.side()) * grid.fft.line_size()),
        requests_(requests),
        shells_(grid.slabs, grid.window_order),
        row_size_(requests.size() * shells_.count()),
        rows_(slabs_.mine().size() * row_size_) {
    for (const Request& request : requests) {
      for (const Component& component : {request.first, request.second}) {
        std::optional<FoldedField>& field = fields_[index_of(component)];
        if (!field && census.mass(component) > 0) field.emplace(grid, component, census.mass(component));
      }
    }
  }

  std::vector<ShellSums> run(const io::SnapshotView& view, const comm::World& world,
                             tasks::Scheduler& scheduler) {
    tasks::Graph graph;
    comm::Mailbox mailbox(world, graph);
    mesh::Phases phases(graph, mailbox);
    for (std::optional<FoldedField>& field : fields_) {
      if (field) field->add_tasks(phases, view);
    }
    phases.add_over_slab("power shells", (mesh::Transform::sheet_cost + shell_cost) * requests_.size(),
                         slabs_, [this](int y) { add_row(y); });
    scheduler.run(graph, &mailbox);

    // The rows arrive in order of y, whichever ranks made them.
    const std::vector<ShellSums> rows = world.all_gather(rows_);
    std::vector<ShellSums> sums(row_size_);
    for (std::size_t i = 0; i < rows.size(); ++i) sums[i % row_size_] += rows[i];
    return sums;
  }

 private:
  void add_row(int y) {
    const std::vector<mesh::Mode> nothing(sheet_size_);
    std::array<mesh::Aligned<mesh::Mode>, components.size()> sheets;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i]) sheets[i] = fields_[i]->modes(y);
    }
    const auto modes = [&](const Component& component) -> std::span<const mesh::Mode> {
      const std::size_t i = index_of(component);
      if (fields_[i]) return sheets[i].span();
      return nothing;
    };
    std::span sums = std::span(rows_).subspan((y - slabs_.mine().begin) * row_size_);
    for (const Request& request : requests_) {
      shells_.add(y, modes(request.first), modes(request.second), sums);
      sums = sums.subspan(shells_.count());
    }
  }

  mesh::Slabs slabs_;
  std::size_t sheet_size_;
  std::span<const Request> requests_;
  Shells shells_;
  std::array<std::optional<FoldedField>, components.size()> fields_;
  std::size_t row_size_;
  std::vector<ShellSums> rows_;  ///< By y in this rank's slab.
};

Folding averaged(std::span<const ShellSums> sums, double period, double power_unit) {
  const double least_k = 2 * std::numbers::pi / period;
  Folding folding;
  for (const ShellSums& shell : sums) {
    folding.push_back({.middle_k = least_k * (folding.size() + 1),
                       .mean_k = least_k * shell.wave_number / shell.modes,
                       .power = power_unit * shell.power / shell.modes});
  }
  return folding;
}

}  // namespace

std::vector<Spectrum> measure(const Settings& settings, const Volume& volume, const io::SnapshotView& view,
                              const comm::World& world, tasks::Scheduler& scheduler) {
  const Census census = Census::take(view, world, scheduler);
  const double size = volume.side * volume.side * volume.side;
  const double density = volume.mean_density.value_or(census.mass(matter) / size);
  const double per_squared_mass = 1 / (density * density * size);

  std::vector<Spectrum> spectra;
  spectra.reserve(settings.requests.size());
  for (const Request& request : settings.requests) {
    const double squares = census.shared_squares(request);
    spectra.push_back({request, per_squared_mass * squares});
    if (!volume.mean_density || squares == 0) continue;
    const double shared_mass = std::min(census.mass(request.first), census.mass(request.second));
    spectra.back().nyquist_k =
        std::numbers::pi * std::cbrt(shared_mass * shared_mass / squares) / volume.side;
  }

  const mesh::Fft fft(settings.side, settings.side / 2 + 1);
  Grid grid{fft, mesh::Slabs(settings.side, world), settings.window_order, volume.side};
  for (int folding = 0; folding < settings.foldings; ++folding, grid.period /= settings.fold_factor) {
    const std::vector<ShellSums> sums =
        FoldingSums(grid, settings.requests, census).run(view, world, scheduler);
    const std::size_t shells = sums.size() / spectra.size();
    for (std::size_t i = 0; i < spectra.size(); ++i) {
      const auto& [first, second] = spectra[i].request;
      spectra[i].foldings.push_back(averaged(std::span(sums).subspan(i * shells, shells), grid.period,
                                             per_squared_mass * census.mass(first) * census.mass(second)));
    }
  }
  return spectra;
}

double start_of_shot_noise(const Spectrum& spectrum, const std::vector<Shell>& combined) {
  const auto is_quiet = [&](const Shell& shell) {
    return shell.mean_k >= spectrum.nyquist_k && shell.mean_k < 2 * spectrum.nyquist_k &&
           shell.power < spectrum.shot_noise;
  };
  return std::ranges::any_of(combined, is_quiet) ? std::numeric_limits<double>::infinity()
                                                 : spectrum.nyquist_k;
}

double bytes_per_rank(const Settings& settings, const io::TypeCounts& counts, int ranks, unsigned threads) {
  // Among several ranks, the modes and the particles are each held twice and sent besides.
  const double copies = ranks > 1 ? 3 : 1, plane = static_cast<double>(settings.side) * (settings.side + 16);
  constexpr double per_point = sizeof(mesh::Mode) / 2.0, per_particle = 48, per_point_in_hand = 32;
  double bytes = per_point_in_hand * plane * threads;
  for (const Component& component : components) {
    const auto names_it = [&](const Request& request) {
      return request.first == component || request.second == component;
    };
    if (std::ranges::none_of(settings.requests, names_it)) continue;
    double particles = 0;
    for (const std::size_t type : io::simulated_types)
      particles += component.holds(type) ? static_cast<double>(counts.at(type)) : 0;
    if (particles > 0)
      bytes += copies * (per_point * plane * std::ceil(1.0 * settings.side / ranks) +
                         per_particle * particles / ranks);
  }
  return bytes;
}

std::vector<Shell> combine(const Spectrum& spectrum, const Settings& settings) {
  // SWIFT's cuts, so that the files of the two codes have the same rows.
  const int sound = settings.side * (settings.window_order == 3 ? 90 : 70) / 256;
  const Folding& unfolded = spectrum.foldings.front();
  std::vector<Shell> shells(unfolded.begin(), unfolded.begin() + sound);
  for (const Folding& folding : std::span(spectrum.foldings).subspan(1)) {
    shells.insert(shells.end(), folding.begin() + sound / settings.fold_factor, folding.begin() + sound + 1);
  }
  return shells;
}

}  // namespace starling::power
