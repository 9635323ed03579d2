#include "step/source_terms.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "io/snapshot/arrays.hpp"
#include "physics/hydro/thermodynamics.hpp"
#include "step/snapshot_view.hpp"

namespace starling::engine {
namespace {

/// A step may lose this share of the thermal energy.
constexpr double most_cooling = 0.025;

/// Turns the physical rates of one term, in the function's units, into those that the kicks take.
class RateConverter {
 public:
  RateConverter(const SourceTerm& term, const StepContext& now, const Units& from, const Units& internal)
      : now_(now),
        heats_(term.kind == SourceTerm::Kind::heating),
        is_gas_(term.species == SourceTerm::Species::gas) {
    const Units working = internal.times(now.physics.units);
    const double a = now.before.scale_factor, gamma = is_gas_ ? now.physics.hydro->gamma : 1;
    to_time_ = from.to(working, dimensions::time);
    to_rate_ = from.to(working, heats_ ? Dimension{0, 2, -3} : Dimension{0, 1, -2});
    to_comoving_ = std::pow(a, heats_ ? 3 * gamma - 1 : (is_gas_ ? 3 * gamma - 2 : 2));
    to_physical_energy_ = std::pow(a, 3 - 3 * gamma);
  }

  [[nodiscard]] std::size_t width() const { return heats_ ? 1 : 3; }

  void add(const double* values, double longest_step, const Body& body, GivenRates& given) const {
    const Vec3d rate = to_rate_ * (heats_ ? Vec3d{values[0], 0, 0} : Vec3d{values[0], values[1], values[2]});
    const Vec3f stored = (to_comoving_ * rate).as<float>();
    if (!std::isfinite(stored.x + stored.y + stored.z) || !(longest_step > 0))
      refuse(values, longest_step, body);
    double step = to_time_ * longest_step;
    if (is_gas_ && stored != Vec3f{})
      step = std::min(step, step_for(static_cast<const GasParticle&>(body), rate));
    given.longest_step = std::min(given.longest_step, static_cast<float>(step));
    if (heats_) given.heating += stored.x;
    for (int axis = 0; !heats_ && axis < now_.physics.simulation_box.dimension; ++axis)
      given.acceleration[axis] += stored[axis];
  }

 private:
  /// Neither the sound nor the motion that arises within a step may cross more than the Courant condition
  /// allows.
  [[nodiscard]] double step_for(const GasParticle& gas, const Vec3d& rate) const {
    const HydroSettings& hydro = *now_.physics.hydro;
    const double reach = hydro.courant * hydro.kernel.support_ratio * gas.h * now_.before.scale_factor;
    if (!heats_) return std::sqrt(reach / norm(rate));
    if (rate.x > 0) return std::cbrt(reach * reach / (hydro.gamma * (hydro.gamma - 1) * rate.x));
    const float energy = sph::thermal_energy(hydro, time::predict_energy(gas, now_.before), gas.density);
    const float floor = sph::least_energy(hydro, gas.density);
    if (floor > 0 && energy <= floor * (1 + most_cooling)) return std::numeric_limits<double>::infinity();
    return most_cooling * to_physical_energy_ * energy / -rate.x;
  }

  [[noreturn]] void refuse(const double* values, double longest_step, const Body& body) const {
    throw RunError(
        "At {} {:g}, the {} function gives particle {} the rate {} and the longest step {}. The first "
        "must be finite, and the second positive.",
        now_.physics.date_name(), now_.date(), heats_ ? "heating" : "acceleration", body.id,
        fmt::join(std::span(values, width()), ", "), longest_step);
  }

  const StepContext& now_;
  bool heats_, is_gas_;
  double to_time_, to_rate_, to_comoving_, to_physical_energy_;
};

}  // namespace

void SourceTerms::check(const SourceTerm& term) const {
  const bool is_gas = term.species == SourceTerm::Species::gas,
             heats = term.kind == SourceTerm::Kind::heating;
  if (!term.compute) throw InputError("A source term needs a function.");
  if (heats && !is_gas) throw InputError("Only gas can be heated.");
  if (is_gas && !run_.hydro) throw InputError("A source term for the gas needs --hydro.");
  if (!is_gas && !run_.gravity && !run_.external_gravity)
    throw InputError("Only a run with --self-gravity or --external-gravity has other particles than gas.");
  if (heats && run_.hydro->eos->holds_energy)
    throw InputError("This run's equation of state fixes the energy, so its gas cannot be heated.");
}

void SourceTerms::add(SourceTerm term) {
  check(term);
  terms_.push_back(std::move(term));
}

void SourceTerms::evaluate(const Runtime& runtime, const Domain& domain, const StepContext& now,
                           CellArray<KickCell>& kicks) const {
  std::vector<CellId> cells;
  std::ranges::copy_if(domain.tree.own_cells(), std::back_inserter(cells),
                       [&](CellId id) { return domain.tree[id].lowest <= now.before.active; });
  const double date = now.date() * (run_.cosmology ? 1 : run_.units.to(units_, dimensions::time));
  for (const SourceTerm& term : terms_) {
    const auto type = static_cast<std::size_t>(term.species);
    const io::ParticleArrays active(make_active_view(domain, now, cells), type, run_, units_,
                                    runtime.scheduler);
    std::uint64_t on_all_ranks = active.size();
    runtime.world.sum({&on_all_ranks, 1});
    if (on_all_ranks == 0) continue;

    const RateConverter converter(term, now, units_, run_.units);
    const auto take_rates = [&](const SourceTerm::Rates& rates, std::size_t c) {
      const Particles& particles = domain.cell(cells[c]).particles;
      std::vector<GivenRates>& given = kicks[cells[c]].given;
      given.resize(particles.size());
      std::size_t row = active.first_row(c);
      for_each_of_type(particles, type, [&](std::size_t i, const Body& body) {
        if (!now.before.is_active(body)) return;
        converter.add(&rates.values[row * converter.width()], rates.longest_steps[row], body, given[i]);
        ++row;
      });
    };
    runtime.world.together([&] {
      std::vector<double> values(active.size() * converter.width());
      std::vector steps(active.size(), std::numeric_limits<double>::infinity());
      const SourceTerm::Rates rates{values, steps};
      term.compute(active, date, rates);
      runtime.scheduler.for_each({"source terms", 5e3F}, cells.size(),
                                 [&](std::size_t c, tasks::WorkerId) { take_rates(rates, c); });
    });
  }
}

}  // namespace starling::engine
