#include <algorithm>
#include <cmath>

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

struct CountLanes {
  Unpacked count, derivative;

  Counts operator[](std::size_t lane) const { return {count[lane], derivative[lane]}; }
};

struct SumLanes {
  CountLanes counts;
  Unpacked mass, mass_derivative, convergence;
  VectorLanes curl;

  Sums operator[](std::size_t lane) const {
    return {counts[lane], mass[lane], mass_derivative[lane], convergence[lane], curl[lane]};
  }
};

template <class Shape>
HWY_NOINLINE CountLanes count_neighbours(const Kernel& kernel, const Pairs& pairs, const Unpacked& support) {
  const Floats inverse_support = 1.0F / load(support.data());
  Floats count = 0.0F;
  Floats derivative = 0.0F;
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    const Floats q = pairs[k].distance * inverse_support;
    auto [w, slope] = Shape::at(kernel, q);
    count += w;
    derivative -= q * slope;
  }
  return {unpack(count), unpack(derivative)};
}

template <class Shape>
HWY_NOINLINE SumLanes sum_neighbours(const Kernel& kernel, const Records& records, const Pairs& pairs,
                                     const Vectors& velocity, const Unpacked& support) {
  Vectors own_velocity = velocity;
  const Floats inverse_support = 1.0F / load(support.data());
  Floats count = 0.0F, derivative = 0.0F, mass = 0.0F, mass_derivative = 0.0F, convergence = 0.0F;
  Vectors curl = spread({});
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    Separation r = pairs[k];
    const Floats q = r.distance * inverse_support;
    auto [w, slope] = Shape::at(kernel, q);
    Quads motion = pairs.from(records.motion, k);
    const Floats mass_slope = motion.d * slope;
    Vectors flow = (mass_slope * r.inverse) * (own_velocity - motion.vector());
    count += w;
    derivative -= q * slope;
    mass += motion.d * w;
    mass_derivative -= q * mass_slope;
    convergence += dot(flow, r.offset);
    curl += cross(flow, r.offset);
  }
  return {{unpack(count), unpack(derivative)},
          unpack(mass),
          unpack(mass_derivative),
          unpack(convergence),
          unpack(curl)};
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
  enum class State : std::uint8_t { open, past_its_list, solved };

  struct Problem {
    SupportSolver solver;
    State state = State::open;
  };

  /// The sinks of one group.
  struct Problems {
    std::span<Problem> each;
    std::span<const space::Sink> sinks;

    [[nodiscard]] bool any_open() const {
      return std::ranges::any_of(each, [](const Problem& problem) { return problem.state == State::open; });
    }

    [[nodiscard]] Unpacked supports() const {
      Unpacked supports;
      for (std::size_t lane = 0; lane < width; ++lane)
        supports[lane] = each[std::min(lane, each.size() - 1)].solver.support();
      return supports;
    }

    void move(std::size_t lane, float support) const {
      each[lane].solver.move_to(support);
      if (support > sinks[lane].reach) each[lane].state = State::past_its_list;
    }
  };

  void run(Batch& batch) {
    scratch_.sinks.clear();
    problems_.clear();
    for (const Update& update : std::span(pass_.updates).subspan(batch.updates.begin, batch.updates.size())) {
      problems_.push_back({SupportSolver(view_.support[update.index])});
      scratch_.sinks.push_back({view_.points.position[update.index], view_.points.reach[update.index]});
    }
    do {
      search(pass_, batch, scratch_);
      load_records(Loop::density, pass_, batch.tile, scratch_.records);
      for (std::uint32_t number = 0; number < groups_in(batch); ++number) solve_group(batch, number);
    } while (widen_lists());
    keep_lists(pass_, scratch_, batch);
    drop_unkept_tile(batch);
  }

  bool widen_lists() {
    bool widened = false;
    for (std::size_t sink = 0; sink < problems_.size(); ++sink) {
      if (problems_[sink].state == State::solved) continue;
      scratch_.sinks[sink].reach = std::min(wider_margin * problems_[sink].solver.support(), goal_.most);
      problems_[sink].state = State::open;
      widened = true;
    }
    return widened;
  }

  void solve_group(const Batch& batch, std::uint32_t number) {
    const Group group = group_at(number, batch, pass_, scratch_);
    const std::size_t start = std::size_t{number} * width;
    const Problems problems{std::span(problems_).subspan(start, group.updates.size()),
                            std::span(scratch_.sinks).subspan(start, group.updates.size())};
    if (!problems.any_open()) return;
    const Pairs pairs(group, group.places(batch.tile, view_), scratch_);
    if (!hydro_.mass_weighted) approach(problems, pairs);

    Vectors velocity = group.own(view_.motion).vector();
    while (problems.any_open()) {
      const SumLanes sums =
          sum_neighbours<Shape>(kernel_, scratch_.records, pairs, velocity, problems.supports());
      for (std::size_t lane = 0; lane < group.updates.size(); ++lane) {
        if (problems.each[lane].state == State::open)
          conclude(problems, lane, sums[lane], group.updates[lane]);
      }
    }
  }

  /// Whether all the weight lies at the particle's own position, so that shrinking cannot help.
  [[nodiscard]] bool is_crowded(const Counts& counts) const {
    return counts.derivative <= 0 && counts.count > goal_.count && goal_.least == 0;
  }

  /// Newton steps on the count alone, which costs a third as much as all the sums.
  void approach(const Problems& problems, const Pairs& pairs) {
    for (bool close = false; !close;) {
      const CountLanes counts = count_neighbours<Shape>(kernel_, pairs, problems.supports());
      close = true;
      for (std::size_t lane = 0; lane < problems.each.size(); ++lane) {
        auto& [solver, state] = problems.each[lane];
        if (state != State::open || is_crowded(counts[lane])) continue;
        const float next = solver.propose(goal_, counts.count[lane], counts.derivative[lane]);
        close = close && solver.is_within(nearly_converged, next);
        problems.move(lane, next);
      }
    }
  }

  /// Finishes a sink if its support has converged, and otherwise takes a Newton step.
  void conclude(const Problems& problems, std::size_t lane, const Sums& sums, Update& update) {
    auto& [solver, state] = problems.each[lane];
    const float mass = view_.motion[update.index].mass;
    const Counts counts = hydro_.mass_weighted ? Counts{sums.mass / mass, sums.mass_derivative / mass}
                                               : Counts{sums.count, sums.derivative};
    const float next = solver.propose(goal_, counts.count, counts.derivative);
    if (is_crowded(counts)) {
      pass_.crowded = pass_.gas[update.index].id;
    } else if (!solver.is_within(hydro_.h_tolerance, next)) {
      return problems.move(lane, next);
    }
    if (next == pass_.max_support && next < kernel_.support_ratio * hydro_.h_max) pass_.overflowed = true;
    finish(sums, solver.support(), update);
    state = State::solved;
  }

  void finish(const Sums& sums, float support, Update& update) {
    const std::uint32_t i = update.index;
    const float inverse_support = 1 / support;
    Thermal& thermal = view_.thermal[i];
    thermal.density = kernel_.norm * sums.mass * kernel_.to_dimension(inverse_support);
    Switches& switches = view_.switches[i];
    switches.grad_h = grad_h_term(hydro_, sums, support);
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
    switches.balsara = compression > 0 ? compression / (compression + std::sqrt(dot(curl, curl)) + noise) : 0;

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
  std::vector<Problem> problems_;  ///< Of the present batch.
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
