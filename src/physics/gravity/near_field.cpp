#include "physics/gravity/near_field.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/gravity/near_field.cpp"
#include <hwy/foreach_target.h>

#include "physics/gravity/near_sources-inl.hpp"
#include "physics/gravity/pull-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::gravity::HWY_NAMESPACE {
namespace {

struct Target {
  std::uint32_t self;  ///< Its place among the sources.
  Vectors place;
  Floats potential;
  Vectors gradient;

  HWY_INLINE void add(const Pull& pull, const Vectors& offset) {
    potential += pull.potential;
    gradient += pull.force * offset;
  }
};

/// Among the vector of sources that starts at `i`.
HWY_INLINE Mask is_self(const Target& target, std::size_t i) {
  return hn::RebindMask(FloatTag{},
                        hn::Eq(count_from(static_cast<std::uint32_t>(i)), hn::Set(IndexTag{}, target.self)));
}

/// Sums directly over the sources near one leaf of targets.
template <bool periodic>
class NearField {
 public:
  NearField(const fmm::Forest& forest, fmm::Targets& targets, NearScratch& scratch)
      : targets_(targets), near_(forest, targets, scratch) {}

  /// Targets that are summed together affect each other's rounding, so the groups do not depend on the
  /// `wanted`.
  void add(const fmm::Targets::Leaf& leaf, space::Range wanted) {
    near_.gather(leaf);
    for (std::uint32_t k = leaf.targets.begin; k < leaf.targets.end; k += near_.group_size)
      add_group({k, std::min(k + near_.group_size, leaf.targets.end)}, wanted);
  }

 private:
  static constexpr bool may_be_rough = !periodic && HWY_ARCH_X86 && width >= 8;

  /// The widest vectors come with registers for four targets.
  static constexpr std::uint32_t most_together = width == simd::max_width ? 4 : 2;

  void add_group(space::Range group, space::Range wanted) {
    if (!wanted.overlaps(group)) return;
    near_.pick_for(group);
    std::uint32_t k = group.begin;
    if constexpr (may_be_rough) {
      if (const std::optional<float> range =
              group.size() >= most_together ? exact_range(group) : std::nullopt) {
        for (; k + most_together <= group.end; k += most_together) {
          if (wanted.overlaps({k, k + most_together})) add_fields<most_together, Root::rough>(k, *range);
        }
      }
    }
    for (; k + 2 <= group.end; k += 2) {
      if (wanted.overlaps({k, k + 2})) add_fields<2, Root::exact>(k, near_.softening);
    }
    if (k < std::min(group.end, wanted.end)) add_fields<1, Root::exact>(k, near_.softening);
  }

  /// Beyond it, a rough root costs no pair more than a quarter of the targets' tolerance. There is none if
  /// they have no tolerance, or if it would hold many pairs.
  [[nodiscard]] std::optional<float> exact_range(space::Range targets) const {
    const float tolerance =
        std::ranges::min(std::span(targets_.tolerance).subspan(targets.begin, targets.size()));
    if (!std::isfinite(tolerance)) return std::nullopt;
    Floats heaviest = 0.0F;
    for (std::uint32_t i = 0; i < near_.list.count; i += width)
      heaviest = max(heaviest, load(near_.list.mass + i));
    const float range = std::sqrt(4 * roughness * near_.mass_unit * highest(heaviest) / tolerance);
    if (!(range < std::max(near_.softening, 0.5F * near_.own_radius))) return std::nullopt;
    return std::max(range, near_.softening);
  }

  /// For so many targets from `first` on.
  template <std::size_t together, Root root>
  HWY_INLINE void add_fields(std::uint32_t first, float close) {
    std::array<Target, together> targets;
    for (std::size_t k = 0; k < together; ++k) {
      const std::uint32_t self = near_.place_of(first + k);
      targets[k] = {self, spread(near_.list.point(self)), 0.0F, spread({})};
    }
    if (periodic || near_.softening > 0.5F * near_.own_radius) {
      for (Target& target : targets) add_in_two_passes<root>(close, target);
    } else {
      add_in_one_pass<root>(close, targets);
    }
    for (std::size_t k = 0; k < together; ++k) {
      Vectors gradient = targets[k].gradient;
      const auto [potential, x, y, z] =
          Lanes<float>::sums({targets[k].potential.raw, gradient.x.raw, gradient.y.raw, gradient.z.raw});
      const float to_potential = 0.5F * near_.mass_unit * near_.per_length,
                  to_gradient = 0.25F * to_potential * near_.per_length;
      targets_.potential[first + k] += to_potential * potential;
      targets_.x[first + k] += to_gradient * x;
      targets_.y[first + k] += to_gradient * y;
      targets_.z[first + k] += to_gradient * z;
    }
  }

  /// Few vectors hold a pair within `close`, so those take a branch, which softens them and has exact roots.
  /// Several targets at a time hide each other's latency.
  template <Root root, std::size_t together>
  HWY_INLINE void add_in_one_pass(float close, std::array<Target, together>& targets) const {
    const Floats close_squared = close * close;
    const Columns list = near_.list;
    for (std::size_t i = 0, count = near_.list.count; i < count; i += width) {
      std::array<Vectors, together> offset;
      std::array<Floats, together> squared;
      unroll<together>([&](std::size_t k) HWY_ATTR {
        offset[k] = list.places(i) - targets[k].place;
        squared[k] = dot(offset[k], offset[k]);
      });
      const Floats mass = load(list.mass + i);
      Floats nearest = squared[0];
      unroll<together>([&](std::size_t k) HWY_ATTR { nearest = k > 0 ? min(nearest, squared[k]) : nearest; });
      if (any(nearest < close_squared)) [[unlikely]] {
        unroll<together>([&](std::size_t k) HWY_ATTR {
          const Floats support = max(load(list.softening + i), list.softening[targets[k].self]);
          targets[k].add(softened(select(is_self(targets[k], i), 0.0F, mass), squared[k], support),
                         offset[k]);
        });
      } else {
        unroll<together>([&](std::size_t k)
                             HWY_ATTR { targets[k].add(newton<root>(mass, squared[k]), offset[k]); });
      }
    }
  }

  /// Where many pairs are `close`, or the list is short, that branch would be mispredicted. So the first pass
  /// leaves those pairs out, and marks their vectors for the second, in the bits of a word. The distances
  /// have a loop of their own, which halves the longest chain of dependent instructions.
  template <Root root>
  HWY_NOINLINE void add_in_two_passes(float close, Target& target) const {
    constexpr std::size_t block = std::numeric_limits<std::uint64_t>::digits;
    const Columns list = near_.list;
    const Floats close_squared = close * close;
    Vectors place = spread(list.point(target.self)), gradient = spread({});
    Floats potential = 0.0F;
    const auto add = [&](const Pull& pull, std::size_t i) HWY_ATTR {
      potential += pull.potential;
      gradient += pull.force * (list.places(i) - place);
    };
    for (std::size_t begin = 0; begin < list.count; begin += block * width) {
      const std::size_t end = std::min<std::size_t>(begin + block * width, list.count);
      std::array<Floats, block> inverses, squares;
      std::uint64_t marks = 0, bit = 1;
      for (std::size_t i = begin, n = 0; i < end; i += width, ++n, bit <<= 1U) {
        Vectors offset = list.places(i) - place;
        const Floats squared = squares[n] = dot(offset, offset);
        const Mask is_close = squared < close_squared;
        marks |= bit & -static_cast<std::uint64_t>(any(is_close));
        inverses[n] = hn::IfThenZeroElse(is_close, twice_inverse<root>(squared).raw);
      }
      for (std::size_t i = begin, n = 0; i < end; i += width, ++n) {
        const Floats mass = load(list.mass + i);
        add(periodic ? less_mesh(mass, inverses[n], squares[n]) : pull_of(mass, inverses[n]), i);
      }
      for (; marks != 0; marks &= marks - 1) {
        const auto n = static_cast<std::size_t>(std::countr_zero(marks));
        add(close_pull(list, begin + width * n, target, squares[n], close), begin + width * n);
      }
    }
    target.potential = potential;
    target.gradient = gradient;
  }

  /// Of the sources within `close` of a target, among the vector that starts at `i`.
  HWY_INLINE static Pull close_pull(const Columns& list, std::size_t i, const Target& target, Floats squared,
                                    float close) {
    const Floats mass = keep(except(squared < close * close, is_self(target, i)), load(list.mass + i));
    const float own_softening = list.softening[target.self], inverse = 2 / close;
    if (close != own_softening) return softened(mass, squared, max(load(list.softening + i), own_softening));
    // Every close pair has the target's softening.
    Pull pull = within_kernel(min(0.25F * inverse * inverse * squared, 1.0F));
    const Floats unit = inverse * mass;
    return {unit * pull.potential, (inverse * inverse) * unit * pull.force};
  }

  fmm::Targets& targets_;
  NearSources<periodic> near_;
};

template <bool periodic>
void add_leaves(const fmm::Forest& forest, fmm::Targets& targets, NearScratch& scratch, Share share) {
  NearField<periodic> field(forest, targets, scratch);
  for (std::size_t i = share.first; i < targets.leaves.size(); i += share.count)
    field.add(targets.leaves[i], share.wanted);
}

}  // namespace

void sum_pairs(const fmm::Forest& forest, fmm::Targets& targets, NearScratch& scratch, Share share) {
  (targets.truncation ? add_leaves<true> : add_leaves<false>)(forest, targets, scratch, share);
}

}  // namespace starling::gravity::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::gravity {

HWY_EXPORT(sum_pairs);

void add_near_field(const fmm::Forest& forest, fmm::Targets& targets, NearScratch& scratch, Share share) {
  HWY_DYNAMIC_DISPATCH(sum_pairs)(forest, targets, scratch, share);
}

}  // namespace starling::gravity
#endif
