#include <algorithm>
#include <cmath>

#include "sph/batches.hpp"
#include "sph/comoving.hpp"
#include "sph/support_solver.hpp"
#include "sph/thermodynamics.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sph/density.cpp"
#include <hwy/foreach_target.h>

#include "sph/pair-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

/// Sinks that take each stage of the solve together, so that their Newton steps overlap.
constexpr std::size_t group_size = 8;

/// After a Newton step this small, the next is below the usual tolerance.
constexpr float nearly_converged = 8e-3F;

/// A particle that outgrows its list searches again this much past its new support.
constexpr float wider_margin = 1.1F;

/// Sums of the bare kernel: its norm and the powers of H are applied once, afterwards.
struct Counts {
  float count;       ///< Of w.
  float derivative;  ///< Of -q w', which is d count / d ln H.
};

struct Sums : Counts {
  float mass, mass_derivative;  ///< The same, weighted by mass.
  float convergence;            ///< Of m w' (v . e), for the relative velocity and direction.
  Vec3f curl;                   ///< Of m w' (v x e).
};

template <class Shape>
HWY_INLINE Counts count_neighbours(const Kernel& kernel, const Pairs& pairs, float support) {
  const Floats inverse_support = 1 / support;
  Floats count = 0.0F;
  Floats derivative = 0.0F;
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    const Floats q = pairs[k].distance * inverse_support;
    auto [w, slope] = Shape::at(kernel, q);
    count += w;
    derivative -= q * slope;
  }
  return {sum(count), sum(derivative)};
}

template <class Shape>
HWY_INLINE Sums sum_neighbours(const Kernel& kernel, const Records& records, const Pairs& pairs,
                               const Vec3f& velocity, float support) {
  Vectors own_velocity = spread(velocity);
  const Floats inverse_support = 1 / support;
  Floats count = 0.0F, derivative = 0.0F, mass = 0.0F, mass_derivative = 0.0F, convergence = 0.0F;
  Vectors curl = spread({});
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    Separation r = pairs[k];
    const Floats q = r.distance * inverse_support;
    auto [w, slope] = Shape::at(kernel, q);
    Quads motion = gather(records.motion.data(), pairs.neighbours(k));
    const Floats mass_slope = motion.d * slope;
    Vectors flow = (mass_slope * r.inverse) * (own_velocity - motion.vector());
    count += w;
    derivative -= q * slope;
    mass += motion.d * w;
    mass_derivative -= q * mass_slope;
    convergence += dot(flow, r.offset);
    curl += cross(flow, r.offset);
  }
  return {{sum(count), sum(derivative)}, sum(mass), sum(mass_derivative), sum(convergence), sum(curl)};
}

/// Springel & Hernquist (2002) for Gadget-2. The other schemes solve for a number density, and their pair
/// factor is 1 - grad_h / m_j (Price 2012). There is no correction at h_max, or with no neighbours.
float grad_h_term(const HydroSettings& hydro, const Sums& sums, float support) {
  const auto dimension = static_cast<float>(hydro.kernel.dimension);
  const bool is_free =
      support < hydro.kernel.support_ratio * hydro.h_max && sums.derivative > 1e-4F * dimension * sums.count;
  if (evolves_entropy(hydro)) return is_free ? dimension * sums.mass / sums.mass_derivative : 1;
  return is_free ? (sums.mass_derivative - dimension * sums.mass) / sums.derivative : 0;
}

template <class Shape>
class DensityLoop {
 public:
  DensityLoop(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch)
      : hydro_(hydro),
        kernel_(hydro.kernel),
        clock_(clock),
        comoving_(hydro, clock),
        pass_(pass),
        view_(*pass.view),
        scratch_(scratch),
        goal_{.count = kernel_.wanted_weight(hydro.eta),
              .least = kernel_.support_ratio * hydro.h_min,
              .most = std::min(kernel_.support_ratio * hydro.h_max, pass.max_support)} {}

  void run() {
    for (Batch& batch : pass_.batches) run(batch);
  }

 private:
  void run(Batch& batch) {
    scratch_.sinks.clear();
    for (Update& update : std::span(pass_.updates).subspan(batch.updates.begin, batch.updates.size())) {
      const auto sink = static_cast<std::uint32_t>(scratch_.sinks.size());
      unsolved_.push_back({sink, &update, SupportSolver(view_.support[update.index])});
      scratch_.sinks.push_back({view_.points.position[update.index], view_.points.reach[update.index]});
    }
    while (!unsolved_.empty()) {
      search(pass_, batch, scratch_);
      load_records(Loop::density, pass_, batch.tile, scratch_.records);
      for (std::size_t start = 0; start < unsolved_.size(); start += group_size) {
        solve_group(batch.tile,
                    std::span(unsolved_).subspan(start, std::min(group_size, unsolved_.size() - start)));
      }
      std::erase_if(unsolved_, [](const Problem& problem) { return problem.solved; });
      for (const Problem& problem : unsolved_) {
        scratch_.sinks[problem.sink].reach = std::min(wider_margin * problem.solver.support(), goal_.most);
      }
    }
    keep_lists(scratch_.lists, batch);
  }

  struct Problem {
    std::uint32_t sink;
    Update* update;
    SupportSolver solver;
    Pairs pairs{};
    bool solved = false;
  };

  void solve_group(const space::Tile& tile, std::span<Problem> group) {
    const space::Lists& lists = scratch_.lists;
    const std::uint32_t start = lists.starts[group.front().sink];
    float* memory = pair_memory(scratch_, lists.starts[group.back().sink + 1] - start);
    for (Problem& problem : group) {
      problem.pairs =
          Pairs(scratch_.records, lists[problem.sink], place_in(tile, view_, problem.update->index), memory);
      memory += Pairs::floats_per_entry * problem.pairs.size();
    }
    if (!hydro_.mass_weighted) {
      for (Problem& problem : group) approach(problem);
    }
    for (Problem& problem : group) solve(problem);
  }

  [[nodiscard]] bool list_suffices(const Problem& problem) const {
    return problem.solver.support() <= scratch_.sinks[problem.sink].reach;
  }

  /// Whether all the weight lies at the particle's own position, so that shrinking cannot help.
  [[nodiscard]] bool is_crowded(const Counts& counts) const {
    return counts.derivative <= 0 && counts.count > goal_.count && goal_.least == 0;
  }

  /// Newton steps on the count alone, which costs a third as much as all the sums.
  void approach(Problem& problem) {
    for (bool close = false; !close && list_suffices(problem);) {
      const Counts counts = count_neighbours<Shape>(kernel_, problem.pairs, problem.solver.support());
      if (is_crowded(counts)) return;
      const float next = problem.solver.propose(goal_, counts.count, counts.derivative);
      close = problem.solver.is_within(nearly_converged, next);
      problem.solver.move_to(next);
    }
  }

  void solve(Problem& problem) {
    const std::uint32_t i = problem.update->index;

    while (list_suffices(problem)) {
      const float support = problem.solver.support();
      const Sums sums =
          sum_neighbours<Shape>(kernel_, scratch_.records, problem.pairs, view_.motion[i].velocity, support);
      const float mass = view_.motion[i].mass;
      const Counts counts = hydro_.mass_weighted ? Counts{sums.mass / mass, sums.mass_derivative / mass}
                                                 : Counts{sums.count, sums.derivative};
      const float next = problem.solver.propose(goal_, counts.count, counts.derivative);
      if (is_crowded(counts)) pass_.crowded = pass_.gas[i].id;
      if (problem.solver.is_within(hydro_.h_tolerance, next) || is_crowded(counts)) {
        if (next == pass_.max_support && next < kernel_.support_ratio * hydro_.h_max) pass_.overflowed = true;
        finish(sums, support, *problem.update);
        problem.solved = true;
        return;
      }
      problem.solver.move_to(next);
    }
  }

  void finish(const Sums& sums, float support, Update& update) {
    const std::uint32_t i = update.index;
    const float inverse_support = 1 / support;
    Thermal& thermal = view_.thermal[i];
    thermal.density = kernel_.norm * sums.mass * kernel_.to_dimension(inverse_support);
    thermal.grad_h = grad_h_term(hydro_, sums, support);
    if (evolves_entropy(hydro_)) {
      const GasParticle& gas = pass_.gas[i];
      const float entropy = gas.energy + gas.energy_rate * static_cast<float>(clock_.elapsed[gas.bin].drift);
      thermal.energy = thermal_energy(hydro_, entropy, thermal.density);
      thermal.sound_speed = sound_speed(hydro_, thermal.energy);
    }

    // Balsara (1995), in physical units.
    const float to_rate = inverse_support / (sums.mass * comoving_.length * comoving_.length);
    update.divergence = comoving_.expansion - sums.convergence * to_rate;
    const Vec3f curl = sums.curl * to_rate;
    const float compression = std::abs(update.divergence);
    const float noise = 1e-4F * thermal.sound_speed * kernel_.support_ratio * inverse_support *
                        (comoving_.sound / comoving_.length);
    thermal.balsara = compression > 0 ? compression / (compression + std::sqrt(dot(curl, curl)) + noise) : 0;

    view_.support[i] = support;
    if (support > view_.points.reach[i]) {
      const Vec3d position = view_.points.position[i];
      view_.outgrown.add(space::Box{position, position}.widened(support));
      view_.growth = std::max(view_.growth, support / view_.points.reach[i]);
    }
  }

  const HydroSettings& hydro_;
  const Kernel& kernel_;
  const time::Clock& clock_;
  Comoving comoving_;
  Pass& pass_;
  View& view_;
  Scratch& scratch_;
  SupportSolver::Goal goal_;
  std::vector<Problem> unsolved_;
};

}  // namespace

void density_loop(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  if (CubicSpline::describes(hydro.kernel))
    return DensityLoop<CubicSpline>(hydro, clock, pass, scratch).run();
  DensityLoop<AnyKernel>(hydro, clock, pass, scratch).run();
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(density_loop);

void compute_density(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  make_batches(clock, pass);
  HWY_DYNAMIC_DISPATCH(density_loop)(hydro, clock, pass, scratch);
}

}  // namespace starling::sph
#endif
