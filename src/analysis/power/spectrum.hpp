#pragma once

#include <optional>
#include <vector>

#include "analysis/power/settings.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "io/species.hpp"
#include "tasks/scheduler.hpp"

// Power spectra, taken to small scales by folding the box. All is comoving and in internal units.
namespace starling::power {

struct Shell {
  double middle_k = 0, mean_k = 0;
  double power = 0;  ///< With the shot noise.
};

/// The shells from the folded box's longest wave to its Nyquist frequency.
using Folding = std::vector<Shell>;

struct Spectrum {
  Request request;
  double shot_noise = 0;
  std::vector<Folding> foldings{};
  double nyquist_k = 0;  ///< Of the particles' lattice, or 0 if they did not start from one.
};

/// A periodic cube.
struct Volume {
  double side = 0;
  std::optional<double> mean_density{};  ///< Of all matter. Without it, that of the particles serves.
};

/// One spectrum for each request, with the same bits on every rank, however many there are. Every field is
/// a density over the mean density of all matter. Collective; `snapshot view.fill` is called from many
/// threads.
std::vector<Spectrum> measure(const Settings& settings, const Volume& volume, const io::SnapshotView& view,
                              const comm::World& world, tasks::Scheduler& scheduler);

/// The shells of each folding that neither aliasing nor a lack of modes has spoilt, in order of k.
std::vector<Shell> combine(const Spectrum& spectrum, const Settings& settings);

/// The least k at which the particles have shot noise. Those of a cosmological run start from a lattice or a
/// glass, which has none below its Nyquist frequency, and gains it above only as it clusters.
double start_of_shot_noise(const Spectrum& spectrum, const std::vector<Shell>& combined);

/// The most memory that measure() takes on a rank with an even share of the particles.
double bytes_per_rank(const Settings& settings, const io::TypeCounts& counts, int ranks, unsigned threads);

}  // namespace starling::power
