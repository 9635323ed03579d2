// The loop that solves for the smoothing lengths and sums the densities.
#if defined(STARLING_SPH_DENSITY) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_DENSITY
#undef STARLING_SPH_DENSITY
#else
#define STARLING_SPH_DENSITY
#endif

#include <algorithm>
#include <bit>
#include <numeric>
#include <type_traits>

#include "physics/hydro/loops/terms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

/// After a Newton step this small, the next is below the usual tolerance.
inline constexpr float nearly_converged = 8e-3F;

/// A particle that outgrows its list searches again this much past its new support.
inline constexpr float wider_margin = 1.1F;

struct CountNeighbours {
  template <class Shape>
  static Counts of(const Kernel& kernel, const Pairs& pairs, Floats support) {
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
};

template <class OfScheme>
struct SumNeighbours {
  struct Sums {
    Counts number, mass;  ///< The second are weighted by mass.
    Floats convergence;   ///< Of m w' (v . e), for the relative velocity and direction.
    Vectors curl;         ///< Of m w' (v x e).
    OfScheme of_scheme;
  };

  template <class Shape>
  static Sums of(const LoopTask& task, const Comoving& comoving, const Group& group, const Pairs& pairs,
                 const Quads& own_motion, Floats support) {
    const Records& records = task.scratch.records;
    Vectors own_velocity = own_motion.vector();
    const Floats own_energy =
        group.each([&](std::uint32_t i) { return task.work.predicted->thermal[i].energy; });
    const Floats inverse_support = 1.0F / support;
    Counts number{0.0F, 0.0F}, mass{0.0F, 0.0F};
    Floats convergence = 0.0F;
    Vectors curl = spread({});
    OfScheme of_scheme;
    for (std::size_t k = 0; k < pairs.size(); k += width) {
      Separation r = pairs[k];
      const Floats q = r.distance * inverse_support;
      auto [w, slope] = Shape::at(task.hydro.kernel, q);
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
      if constexpr (!std::is_empty_v<OfScheme>)
        of_scheme.add(
            {comoving, r, q, w, slope, recession, own_energy, motion.d, pairs.from(records.gradient, k)});
    }
    return {number, mass, convergence, curl, of_scheme};
  }
};

template <DensityTerms Terms>
class DensityLoop {
 public:
  explicit DensityLoop(const LoopTask& task)
      : task_(task),
        hydro_(task.hydro),
        kernel_(hydro_.kernel),
        comoving_(hydro_, task.clock),
        work_(task.work),
        predicted_(*work_.predicted),
        scratch_(task.scratch),
        goal_{.count = kernel_.wanted_weight(hydro_.eta),
              .least = hydro_.least_support(),
              .most = std::min(hydro_.most_support(), work_.max_support)} {}

  void run() {
    for (Batch& batch : work_.batches) run(batch);
  }

 private:
  using Sum = SumNeighbours<typename Terms::DensitySums>;
  using Sums = typename Sum::Sums;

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
      load_records(Loop::density, *hydro_.scheme, work_, batch.tile, scratch_.records);
      std::erase_if(unsolved, [&](std::uint32_t number) { return solve(batch, number); });
    }
    if (hydro_.smoothing) smooth_values(task_, batch);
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
      Sums sums = sum_(task_, comoving_, group, pairs, motion, solver.support());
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
      solver.propose(count_(kernel_, pairs, solver.support()));
      is_far = any(solver.moves_by(nearly_converged));
      solver.move(solver.moves_by(0));
    }
  }

  HWY_INLINE void note_troubles(const Group& group, const SupportSolver& solver, const Counts& counts) {
    if (const unsigned lanes = bits_of(solver.crowded(counts)); lanes != 0)
      work_.crowded = work_.gas[group.updates[std::countr_zero(lanes)].index].id;
    const bool is_hemmed_in = work_.max_support < hydro_.most_support();
    if (is_hemmed_in && any(solver.at_most())) work_.overflowed = true;
  }

  HWY_INLINE void finish(const Group& group, const Sums& sums, Floats support) {
    const Floats inverse_support = 1.0F / support;
    const Floats to_rate = inverse_support / (sums.mass.count * comoving_.length * comoving_.length);
    const Floats divergence = comoving_.expansion - sums.convergence * to_rate, compression = abs(divergence);
    SolvedGroup solved{task_,
                       comoving_,
                       group,
                       sums.number,
                       sums.mass,
                       support,
                       divergence,
                       group.own(predicted_.thermal),
                       group.own(predicted_.switches)};
    auto& [density, energy, sound_speed, bin] = solved.thermal;
    auto& [grad_h, balsara, viscosity, auxiliary] = solved.switches;
    density = kernel_.norm * sums.mass.count * to_dimension(kernel_, inverse_support);
    grad_h = solved.grad_h_term(sums.mass);
    Terms::finish_density(sums.of_scheme, solved);

    // Balsara (1995), as Springel (2005) gives it in equation 17, in physical units.
    Vectors curl = to_rate * sums.curl;
    const Floats noise =
        (1e-4F * kernel_.support_ratio * comoving_.sound / comoving_.length) * sound_speed * inverse_support;
    balsara = keep(compression > 0.0F, compression / (compression + sqrt(dot(curl, curl)) + noise));
    group.set(&Update::divergence, divergence);
    group.set(predicted_.thermal, solved.thermal);
    group.set(predicted_.switches, solved.switches);
    set_supports(group, unpack(support));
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

  const LoopTask& task_;
  const HydroSettings& hydro_;
  const Kernel& kernel_;
  Comoving comoving_;
  HydroWork& work_;
  PredictedGas& predicted_;
  Scratch& scratch_;
  SupportSolver::Goal goal_;
  decltype(instance_for<CountNeighbours>(kernel_)) count_ = instance_for<CountNeighbours>(kernel_);
  decltype(instance_for<Sum>(kernel_)) sum_ = instance_for<Sum>(kernel_);
};

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
