#include "solvers/coulomb/method.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/refuse.hpp"
#include "fmm/far_images.hpp"

namespace starling::coulomb {
namespace {

constexpr int most_depth = 8, most_separation = 4;

/// Cubes of one size with one between them are just within the first.
constexpr double usual_ratio = 0.78, least_ratio = 0.25;

/// The cell of a crystal may have no moment below this degree. Its error would then go unseen.
constexpr double least_order = 4;

/// Fields that need a higher order than this cancel by more than floats can bear.
constexpr int highest_single_order = 22;

/// What the expansions drop is at most this many times their last terms. It is measured, with a margin: at
/// high orders a few charges hold most of the error, and the sample of leaves may miss them.
double tail_factor(int order) { return std::max(3.0, 0.55 * order); }

/// Where the fields cancel, as in a perfect crystal, the tolerance is of this share of the nearest
/// neighbour's.
constexpr double least_field = 1e-3;

/// The order and ratio for so many digits, fitted to disordered charges. The error falls as
/// (0.68 ratio)^order. High orders outgrow the first-level cache, so there the ratio gives part of the
/// digits.
std::pair<double, double> first_guess(double digits) {
  const double excess = std::clamp(digits - 5.5, 0.0, 3.0), ratio = usual_ratio - 0.05 * excess;
  const double widening = 0.12 * std::max(2.5 - digits, 0.0);  // The order can go no lower.
  return {(3.85 * digits - 3.7) * std::log(0.68 * usual_ratio) / std::log(0.68 * ratio) + 1.3 * excess,
          ratio + widening};
}

}  // namespace

Method::Method(const Coulomb::Options& options) : box(options.box) {
  if (const bool fits = box == 0 || (box > 1e-100 && box < 1e100); !fits) {
    refuse("The box is {}. It must be from 1e-100 to 1e100, or 0 for open space.", box);
  }
  if (!options.octree) {
    if (const bool fits = options.tolerance >= 1e-12 && options.tolerance <= 1e-2; !fits) {
      refuse("The tolerance is {}. It must be from 1e-12 to 1e-2.", options.tolerance);
    }
    tolerance_ = options.tolerance;
    // Images double the error, and it varies from step to step. A run should not have to tighten midway.
    const auto [wanted_order, ratio] = first_guess(-std::log10(tolerance_));
    expand_to(wanted_order + (box > 0 ? 2 : 0), ratio);
    round_to(tolerance_);
    return;
  }
  const auto within = [](const char* name, int value, int least, int most) {
    if (value < least || value > most)
      refuse("The {} is {}. It must be from {} to {}.", name, value, least, most);
    return value;
  };
  order = within("order", options.octree->order, 0, fmm::most_order);
  depth = within("depth", options.octree->depth, 0, most_depth);
  separation =
      within("separation", options.octree->separation, 1, box > 0 ? fmm::FarImages::near : most_separation);
}

/// Past a certain order, a smaller ratio is the cheaper way to the same error.
void Method::expand_to(double wanted_order, double ratio) {
  constexpr double highest_usual = 28;
  order = static_cast<int>(
      std::clamp(std::ceil(wanted_order), least_order, std::max<double>(order, highest_usual)));
  widest_ratio = std::max(ratio * std::pow(0.55, std::max(wanted_order / order - 1, 0.0)), least_ratio);
  if (widest_ratio < 0.5 && order == highest_usual) order = fmm::most_order;
  leaf_size = 8 + 8 * std::max(order, 5);
  direct_size = 1500 + 150 * order;

  // Distant pairs get lower orders, though not so low as to err as much, for there are more of them.
  constexpr double taper = 0.4;
  for (std::size_t step = 0; step <= ratio_steps; ++step) {
    const double own = std::min((static_cast<double>(step) + 1) / ratio_steps, widest_ratio);
    const double needed =
        std::min<double>(wanted_order, order) * std::log(taper * widest_ratio) / std::log(taper * own);
    orders_[step] =
        static_cast<std::uint8_t>(std::clamp(std::ceil(needed), least_order, static_cast<double>(order)));
  }
}

void Method::round_to(double error) {
  single = error >= 1e-6;
  root_terms = single ? (error >= 1e-3 ? 0 : 1) : (error >= 3e-10 ? 2 : 4);
  close = single ? std::min(1e-6 / error, 0.15) : std::min(2e-15 / error, 0.01);
}

bool Method::tighten(const Errors& errors) {
  if (separation > 0) return false;
  const double allowed =
      tolerance_ * std::sqrt(std::max(errors.field, least_field * least_field * errors.nearest));
  const double truncation = tail_factor(order) * std::sqrt(errors.truncation),
               rounding = std::sqrt(errors.rounding);
  if (!(std::hypot(truncation, rounding) > allowed) || allowed == 0) return false;

  const bool rounds_finer = rounding > 0.5 * allowed && root_terms < 4;
  if (rounds_finer) round_to(root_terms == 0 ? 1e-5 : (single ? 1e-9 : 0));
  const bool expands_further = truncation > 0.5 * allowed && widest_ratio > least_ratio;
  if (expands_further) {
    // With a margin for the solves to come. The order alone makes a small gain, and half of the rest.
    const double gain = std::log(2 * truncation / allowed), by_ratio = std::max(0.5 * (gain - 2.5), 0.0);
    expand_to(order - (gain - by_ratio) / std::log(0.8 * widest_ratio),
              widest_ratio * std::exp(-by_ratio / (order + 2)));
    if (single && order > highest_single_order) round_to(1e-9);
  }
  return rounds_finer || expands_further;
}

}  // namespace starling::coulomb
