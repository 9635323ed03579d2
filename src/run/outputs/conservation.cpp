#include "run/outputs/conservation.hpp"

#include <algorithm>
#include <numeric>

namespace starling::app {
namespace {

Conserved conserved_in(const io::Totals& totals) {
  return {totals.kinetic, totals.thermal, totals.potential, totals.momentum};
}

double share(double part, double whole) { return part == 0 ? 0 : part / whole; }

}  // namespace

io::Totals Conservation::measure() {
  const io::Totals totals =
      io::add_up(simulation_.snapshot_view(simulation_.date()), run_, world_, scheduler_);
  const Conserved now = conserved_in(totals);
  if (!at_start_) at_start_ = now;

  // A collapse may release far more energy than there was, with errors to match.
  const double gain = now.energy() - at_start_->energy();
  const bool has_run_away = !(gain <= 2 * (at_start_->energy_scale() + std::abs(now.potential)));
  if (has_run_away && !run_.has_sources && (!run_.hydro || run_.hydro->limiter)) {
    throw comm::SharedError(
        fmt::format("The run has diverged: by time {:g} its energy has gone from {:g} to {:g}, and particle "
                    "{} has the most for "
                    "its mass. Check that particle and its neighbours, or shorten the steps with "
                    "SPH:CFL_condition and Gravity:eta.",
                    simulation_.date(), at_start_->energy(), now.energy(), totals.most_energetic),
        1);
  }
  return totals;
}

void Conservation::watch(const io::StepRecord& step) {
  if (run_.cosmology) return;
  if (watched_bin_ == 0) watched_bin_ = step.lowest_bin;
  if (at_start_ && (step.lowest_bin == 0 || step.lowest_bin > watched_bin_ - 3)) return;
  watched_bin_ = step.lowest_bin;
  measure();
}

std::optional<std::string> Conservation::conclude() {
  if (run_.cosmology) return std::nullopt;
  const io::Totals totals = measure();
  const Conserved now = conserved_in(totals);
  const double energy = at_start_->energy_scale() > 0 ? at_start_->energy_scale() : now.energy_scale();
  const double momentum =
      std::sqrt(2 * std::reduce(totals.masses.begin(), totals.masses.end())) * std::sqrt(energy);
  return fmt::format("{}: energy {:+.1e}, momentum {:.1e}",
                     run_.has_sources ? "Relative change, with outside forces or heating" : "Relative drift",
                     share(now.energy() - at_start_->energy(), energy),
                     share(norm(now.momentum - at_start_->momentum), momentum));
}

}  // namespace starling::app
