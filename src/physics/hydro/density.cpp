#include <algorithm>
#include <bit>
#include <numeric>

#include "physics/hydro/comoving.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/density.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/kernel-inl.hpp"
#include "physics/hydro/support_solver-inl.hpp"
#include "physics/hydro/switches-inl.hpp"
#include "physics/hydro/thermodynamics-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

/// After a Newton step this small, the next is below the usual tolerance.
constexpr float nearly_converged = 8e-3F;

/// A particle that outgrows its list searches again this much past its new support.
constexpr float wider_margin = 1.1F;

struct Sums {
  Counts number, mass;  ///< The second are weighted by mass.
  Floats convergence;   ///< Of m w' (v . e), for the relative velocity and direction.
  Vectors curl;         ///< Of m w' (v x e).
  GradientSums gradients;
};

template <class Shape>
HWY_INLINE Counts count_neighbours(const Kernel& kernel, const Pairs& pairs, Floats support) {
  const Floats inverse_support = 1.0F / support;
  Counts sums{0.0F, 0.0F};
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    const Floats q = pairs[k].distance * inverse_support;
    auto [w, slope] = Shape::at(kernel, q);
    sums.count += w;
    sums.derivative -= q * slope;
  }
  return sums;
}

/// How the density changes with h, over how the sum that sets h does (Hopkins 2013). With equal masses this
/// gives the f of Springel & Hernquist (2002). There is no correction at h_max, or with no neighbours.
HWY_INLINE Floats grad_h_term(const HydroSettings& hydro, const Sums& sums, Floats support) {
  const auto dimension = static_cast<float>(hydro.kernel.dimension);
  const Mask is_free =
      both(support < hydro.most_support(), sums.number.derivative > 1e-4F * dimension * sums.number.count);
  const Floats solved_for = hydro.mass_weighted ? sums.mass.derivative : sums.number.derivative;
  return keep(is_free, (sums.mass.derivative - dimension * sums.mass.count) / solved_for);
}

template <class Shape>
class DensityLoop {
 public:
  DensityLoop(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work, Scratch& scratch)
      : hydro_(hydro),
        kernel_(hydro.kernel),
        clock_(clock),
        comoving_(hydro, clock),
        work_(work),
        predicted_(*work.predicted),
        scratch_(scratch),
        goal_{.count = kernel_.wanted_weight(hydro.eta),
              .least = hydro.least_support(),
              .most = std::min(hydro.most_support(), work.max_support)} {}

  void run() {
    for (Batch& batch : work_.batches) run(batch);
  }

 private:
  void run(Batch& batch) {
    scratch_.targets.clear();
    for (const Update& update : std::span(work_.updates).subspan(batch.updates.begin, batch.updates.size()))
      scratch_.targets.push_back(
          {predicted_.points.position[update.index], predicted_.points.reach[update.index]});
    std::vector<std::uint32_t>& unsolved = scratch_.unsolved;
    unsolved.resize(groups_in(batch));
    std::iota(unsolved.begin(), unsolved.end(), 0);
    while (!unsolved.empty()) {
      search(work_, batch, scratch_);
      load_records(has_switches(hydro_) ? Loop::density_and_switches : Loop::density, work_, batch.tile,
                   scratch_.records);
      std::erase_if(unsolved, [&](std::uint32_t number) { return solve(batch, number); });
    }
    keep_lists(work_, scratch_, batch);
    if (!batch.keeps_tile()) batch.tile = {};
  }

  /// Finishes a group, unless some of its lists prove too short. Then their targets get more reach.
  HWY_NOINLINE bool solve(const Batch& batch, std::uint32_t number) {
    const Group group = group_at(number, batch, work_, scratch_);
    const std::span targets =
        std::span(scratch_.targets).subspan(std::size_t{number} * width, group.updates.size());
    for (const Update& update : group.updates) __builtin_prefetch(&work_.gas[update.index].divergence);
    const Pairs pairs(group, group.places(batch.tile, predicted_), scratch_);
    SupportSolver solver(goal_, targets.size(),
                         group.each([&](std::uint32_t i) { return predicted_.support[i]; }),
                         fill_lanes(targets.size(), [&](std::size_t lane) { return targets[lane].reach; }));
    if (!hydro_.mass_weighted) approach(pairs, solver);

    Quads motion = group.own(predicted_.motion);
    while (!any(solver.past_reach())) {
      Sums sums = has_switches(hydro_) ? sum_neighbours<true>(group, pairs, motion, solver.support())
                                       : sum_neighbours<false>(group, pairs, motion, solver.support());
      Counts counts = sums.number;
      if (hydro_.mass_weighted) counts = {sums.mass.count / motion.d, sums.mass.derivative / motion.d};
      solver.propose(counts);
      if (!any(solver.moves_by(hydro_.h_tolerance))) {
        note_troubles(group, solver, counts);
        finish(group, sums, solver.support());
        return true;
      }
      solver.move(solver.moves_by(hydro_.h_tolerance));
    }

    const Unpacked supports = unpack(solver.support());
    for (std::size_t lane = 0; lane < targets.size(); ++lane) {
      predicted_.support[group.updates[lane].index] = supports[lane];
      if (supports[lane] > targets[lane].reach)
        targets[lane].reach = std::min(wider_margin * supports[lane], goal_.most);
    }
    return false;
  }

  /// Newton steps on the count alone, which costs a fifth as much as all the sums.
  HWY_INLINE void approach(const Pairs& pairs, SupportSolver& solver) const {
    for (bool is_far = true; is_far;) {
      solver.propose(count_neighbours<Shape>(kernel_, pairs, solver.support()));
      is_far = any(solver.moves_by(nearly_converged));
      solver.move(solver.moves_by(0));
    }
  }

  template <bool with_gradients>
  HWY_NOINLINE Sums sum_neighbours(const Group& group, const Pairs& pairs, const Quads& own_motion,
                                   Floats support) const {
    const Records& records = scratch_.records;
    Vectors own_velocity = own_motion.vector();
    const Floats own_energy = group.each([&](std::uint32_t i) { return predicted_.thermal[i].energy; });
    const Floats inverse_support = 1.0F / support;
    Counts number{0.0F, 0.0F}, mass{0.0F, 0.0F};
    Floats convergence = 0.0F;
    Vectors curl = spread({});
    GradientSums gradients;
    for (std::size_t k = 0; k < pairs.size(); k += width) {
      Separation r = pairs[k];
      const Floats q = r.distance * inverse_support;
      auto [w, slope] = Shape::at(kernel_, q);
      Quads motion = pairs.from(records.motion, k);
      const Floats mass_slope = motion.d * slope;
      Vectors flow = r.inverse * (own_velocity - motion.vector());
      const Floats recession = dot(flow, r.offset);
      number.count += w;
      number.derivative -= q * slope;
      mass.count += motion.d * w;
      mass.derivative -= q * mass_slope;
      convergence += mass_slope * recession;
      curl += mass_slope * cross(flow, r.offset);
      if constexpr (with_gradients) {
        gradients.add(comoving_, own_energy, pairs.from(records.gradient, k), r, q < 1.0F, recession,
                      slope * r.inverse);
      }
    }
    return {number, mass, convergence, curl, gradients};
  }

  HWY_INLINE void note_troubles(const Group& group, const SupportSolver& solver, const Counts& counts) {
    if (const unsigned lanes = bits_of(solver.crowded(counts)); lanes != 0)
      work_.crowded = work_.gas[group.updates[std::countr_zero(lanes)].index].id;
    const bool is_hemmed_in = work_.max_support < hydro_.most_support();
    if (is_hemmed_in && any(solver.at_most())) work_.overflowed = true;
  }

  HWY_INLINE void finish(const Group& group, const Sums& sums, Floats support) {
    const Floats inverse_support = 1.0F / support;
    Quads thermal = group.own(predicted_.thermal), switches = group.own(predicted_.switches);
    auto& [density, energy, sound_speed, bin] = thermal;
    auto& [grad_h, balsara, viscosity, conduction] = switches;
    density = kernel_.norm * sums.mass.count * to_dimension(kernel_, inverse_support);
    grad_h = grad_h_term(hydro_, sums, support);
    if (evolves_entropy(hydro_)) {
      const Floats entropy = group.each([&](std::uint32_t i) {
        const GasParticle& gas = work_.gas[i];
        return gas.energy + gas.energy_rate * static_cast<float>(clock_.elapsed[gas.bin].drift);
      });
      energy = thermal_energy(hydro_, entropy, density);
      sound_speed = sound_speed_at(hydro_, energy);
    }

    // Balsara (1995), in physical units.
    const Floats to_rate = inverse_support / (sums.mass.count * comoving_.length * comoving_.length);
    const Floats divergence = comoving_.expansion - sums.convergence * to_rate, compression = abs(divergence);
    Vectors curl = to_rate * sums.curl;
    const Floats noise =
        (1e-4F * kernel_.support_ratio * comoving_.sound / comoving_.length) * sound_speed * inverse_support;
    balsara = keep(compression > 0.0F, compression / (compression + sqrt(dot(curl, curl)) + noise));
    group.set(&Update::divergence, divergence);

    if (has_switches(hydro_)) {
      Drivers drivers = find_drivers(group, sums.gradients, thermal, support, divergence);
      viscosity = next_viscosity(hydro_, comoving_, drivers, viscosity);
      conduction = next_conduction(hydro_, comoving_, drivers, conduction);
      group.set(&Update::signal_speed, drivers.signal_speed);
      group.set(&Update::laplacian, drivers.laplacian);
      group.set(&Update::divergence_rate, drivers.divergence_rate);
    }
    group.set(predicted_.thermal, thermal);
    group.set(predicted_.switches, switches);
    set_supports(group, unpack(support));
  }

  [[nodiscard]] HWY_INLINE Drivers find_drivers(const Group& group, const GradientSums& sums,
                                                const Quads& thermal, Floats support,
                                                Floats divergence) const {
    const Floats dt = group.each([&](std::uint32_t i) {
      const auto bin = static_cast<Bin>(predicted_.thermal[i].bin);
      return static_cast<float>(clock_.opening[bin].time + clock_.closing[bin].time);
    });
    const Floats old_divergence = group.each([&](std::uint32_t i) { return work_.gas[i].divergence; });
    return {.dt = work_.is_repeat ? 0.0F : dt,
            .support = support,
            .energy = thermal.b,
            .sound_speed = thermal.c,
            .divergence = divergence,
            .divergence_rate = keep(dt > 0.0F, (divergence - old_divergence) / dt),
            .signal_speed = thermal.c + sums.signal_speed,
            .laplacian = (2 * kernel_.norm) * sums.laplacian * Shape::gradient_unit(kernel_, 1.0F / support),
            .highest_viscosity = sums.viscosity};
  }

  void set_supports(const Group& group, const Unpacked& supports) {
    for (std::size_t lane = 0; const Update& update : group.updates) {
      const float support = predicted_.support[update.index] = supports[lane++];
      if (const float reach = predicted_.points.reach[update.index]; support > reach) {
        const Vec3d position = predicted_.points.position[update.index];
        predicted_.outgrown.add(space::Box{position, position}.widened(support));
        predicted_.growth = std::max(predicted_.growth, support / reach);
      }
    }
  }

  const HydroSettings& hydro_;
  const Kernel& kernel_;
  const time::Clock& clock_;
  Comoving comoving_;
  HydroWork& work_;
  PredictedGas& predicted_;
  Scratch& scratch_;
  SupportSolver::Goal goal_;
};

}  // namespace

void density_loop(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work, Scratch& scratch) {
  if (CubicSpline::describes(hydro.kernel))
    return DensityLoop<CubicSpline>(hydro, clock, work, scratch).run();
  DensityLoop<AnyKernel>(hydro, clock, work, scratch).run();
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(density_loop);

void compute_density(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work,
                     Scratch& scratch) {
  make_batches(clock, work);
  HWY_DYNAMIC_DISPATCH(density_loop)(hydro, clock, work, scratch);
}

}  // namespace starling::sph
#endif
