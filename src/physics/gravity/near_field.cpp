#include "physics/gravity/near_field.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/gravity/near_field.cpp"
#include <hwy/foreach_target.h>

#include "physics/gravity/pull-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::gravity::HWY_NAMESPACE {
namespace {

struct Target {
  std::uint32_t self;  ///< Its place among the sources.
  Vectors place;
  Floats potential;
  Vectors gradient;
};

/// Among the vector of sources that starts at `i`.
HWY_INLINE Mask is_self(const Target& target, std::size_t i) {
  return hn::RebindMask(FloatTag{},
                        hn::Eq(count_from(static_cast<std::uint32_t>(i)), hn::Set(IndexTag{}, target.self)));
}

/// Sums directly over the sources near one leaf of targets. In a periodic box it gathers lengths in units of
/// the cut, and masses in units of the heaviest leaf.
template <bool periodic>
class NearField {
 public:
  NearField(const fmm::Forest& forest, const std::optional<MeshShare>& mesh, fmm::Targets& targets,
            NearScratch& near)
      : forest_(forest), mesh_(mesh.value_or(MeshShare{})), targets_(targets), near_(near) {}

  /// Targets that are summed together affect each other's rounding, so the groups do not depend on the
  /// `wanted`.
  void add(const fmm::Targets::Leaf& leaf, space::Range wanted) {
    gather_sources(leaf);
    std::uint32_t k = leaf.targets.begin;
    if constexpr (may_be_rough) {
      if (const std::optional<float> range =
              leaf.targets.size() >= most_together ? exact_range(leaf.targets) : std::nullopt) {
        for (; k + most_together <= leaf.targets.end; k += most_together) {
          if (wanted.overlaps({k, k + most_together})) add_fields<most_together, Root::rough>(k, *range);
        }
      }
    }
    for (; k + 2 <= leaf.targets.end; k += 2) {
      if (wanted.overlaps({k, k + 2})) add_fields<2, Root::exact>(k, softening_);
    }
    if (k < std::min(leaf.targets.end, wanted.end)) add_fields<1, Root::exact>(k, softening_);
  }

 private:
  static constexpr bool may_be_rough = !periodic && HWY_ARCH_X86 && width >= 8;

  /// The widest vectors come with registers for four targets.
  static constexpr std::uint32_t most_together = width == simd::max_width ? 4 : 2;

  /// Beyond it, a rough root costs no pair more than a quarter of the targets' tolerance. There is none if
  /// they have no tolerance, or if it would hold many pairs.
  [[nodiscard]] std::optional<float> exact_range(space::Range targets) const {
    const float tolerance =
        std::ranges::min(std::span(targets_.tolerance).subspan(targets.begin, targets.size()));
    if (!std::isfinite(tolerance)) return std::nullopt;
    Floats heaviest = 0.0F;
    for (std::uint32_t i = 0; i < count_; i += width) heaviest = max(heaviest, load(&near_.mass[i]));
    const float range = std::sqrt(4 * roughness * mass_unit_ * highest(heaviest) / tolerance);
    if (!(range < std::max(softening_, 0.5F * own_radius_))) return std::nullopt;
    return std::max(range, softening_);
  }

  void gather_sources(const fmm::Targets::Leaf& leaf) {
    const fmm::Sources& own = forest_.sources(targets_.cell);
    const std::uint32_t first_slot = targets_.slot[leaf.targets.begin];
    origin_ = own.position[first_slot];
    if constexpr (periodic) {
      box_ = {};
      for (std::uint32_t k = leaf.targets.begin; k < leaf.targets.end; ++k)
        box_.add(own.position[targets_.slot[k]]);
      inner_room_ = mesh_.inner_range - 0.5 * norm(box_.sides());
    }

    simd::make_room(leaf.near.size() * fmm::leaf_size, near_.x, near_.y, near_.z, near_.mass,
                    near_.softening);
    count_ = 0;
    softening_ = 0;
    const auto ids = std::span(targets_.near).subspan(leaf.near.begin, leaf.near.size());
    if constexpr (periodic) {
      mass_unit_ = 0;
      for (const fmm::NodeId id : ids) mass_unit_ = std::max(mass_unit_, forest_.nodes()[id].mass);
      per_mass_ = 1 / mass_unit_;
    }
    const auto outer = std::ranges::partition(
        ids, [&](fmm::NodeId id) { return !periodic || is_inner(forest_.nodes()[id]); });
    append_leaves<false>({ids.begin(), outer.begin()}, first_slot);
    if constexpr (periodic) {
      inner_ = count_ / width * width;
      append_leaves<true>(outer, first_slot);
    }
    simd::make_room(count_ / width + 1, near_.starts);
    for (auto* field : {&near_.x, &near_.y, &near_.z, &near_.mass, &near_.softening})
      store(0.0F, &(*field)[count_]);
  }

  [[nodiscard]] bool is_inner(const fmm::Node& node) const {
    const double age = targets_.time - node.time;
    const double room = inner_room_ - (node.radius + std::abs(age) * node.swelling);
    if (room <= 0) return false;
    const Vec3d offset = node.centre() + age * node.velocity.as<double>() - box_.centre();
    return dot(offset, offset) < room * room;
  }

  template <bool outer>
  void append_leaves(std::span<const fmm::NodeId> ids, std::uint32_t first_slot) {
    for (const fmm::NodeId id : ids) {
      const auto [cell, begin] = forest_.link(id);
      const fmm::Node& node = forest_.nodes()[id];
      const space::Range range{begin, begin + static_cast<std::uint32_t>(node.count)};
      const bool is_own = cell == targets_.cell && first_slot >= range.begin && first_slot < range.end;
      if (is_own) {
        own_start_ = count_ - begin;
        own_radius_ = node.radius;
      }
      if constexpr (outer) {
        append_in_range(forest_.sources(cell), range, origin_ - image_shift(node), is_own);
      } else {
        append(forest_.sources(cell), range);
      }
      softening_ = std::max(softening_, per_length_ * node.softening);
    }
  }

  [[nodiscard]] Vec3d image_shift(const fmm::Node& node) const {
    const Vec3d boxes = (origin_ - node.centre()) * (1 / mesh_.box);
    return Vec3d{std::rint(boxes.x), std::rint(boxes.y), std::rint(boxes.z)} * mesh_.box;
  }

  [[nodiscard]] HWY_INLINE Vectors places_at(const fmm::Sources& sources, std::uint32_t i,
                                             const Vec3d& origin) const {
    Vectors place{load_relative(&sources.position.x[i], origin.x),
                  load_relative(&sources.position.y[i], origin.y),
                  load_relative(&sources.position.z[i], origin.z)};
    if (sources.time == targets_.time) return place;
    const auto& [x, y, z] = sources.velocity;
    return place + Floats(static_cast<float>(targets_.time - sources.time)) *
                       Vectors{load(&x[i]), load(&y[i]), load(&z[i])};
  }

  /// Hands `write` a vector of sources from `i` on, field by field, with where the field is gathered.
  HWY_INLINE void gather(const fmm::Sources& sources, std::uint32_t i, const Vectors& place,
                         const auto& write) {
    const float per = periodic ? per_length_ : 1;
    write(per * place.x, near_.x);
    write(per * place.y, near_.y);
    write(per * place.z, near_.z);
    write(per_mass_ * load(&sources.mass[i]), near_.mass);
    write(per * load(&sources.softening[i]), near_.softening);
  }

  HWY_INLINE void append(const fmm::Sources& sources, space::Range range) {
    for (std::uint32_t i = range.begin, to = count_; i < range.end; i += width, to += width) {
      gather(sources, i, places_at(sources, i, origin_),
             [to](Floats values, simd::Buffer<float>& field) HWY_ATTR { store(values, &field[to]); });
    }
    count_ += range.size();
  }

  /// Takes only those in range of the targets' box, unless `take_all`.
  HWY_INLINE void append_in_range(const fmm::Sources& sources, space::Range range, const Vec3d& origin,
                                  bool take_all) {
    const auto side = static_cast<float>(mesh_.box);
    const Floats per_side = 1 / side;
    Vectors centre = spread((box_.centre() - origin_).as<float>());
    Vectors half = spread((0.5 * box_.sides()).as<float>());
    const Floats limit = take_all ? std::numeric_limits<float>::infinity() : mesh_.cut * mesh_.cut;
    std::uint32_t to = count_;
    for (std::uint32_t i = range.begin; i < range.end; i += width) {
      // A sparse leaf can be so wide that its particles' nearest images differ.
      Vectors place = places_at(sources, i, origin);
      Vectors boxes = per_side * (place - centre);
      place -= side * Vectors{round(boxes.x), round(boxes.y), round(boxes.z)};
      Picker picker(both(first(range.end - i), squared_distance_to_box(place - centre, half) < limit));
      gather(sources, i, place,
             [&](Floats values, simd::Buffer<float>& field) HWY_ATTR { picker.write(values, &field[to]); });
      to += picker.count();
    }
    count_ = to;
  }

  /// For so many targets from `first` on. Several at a time hide each other's latency.
  template <std::size_t together, Root root>
  HWY_INLINE void add_fields(std::uint32_t first, float close) {
    std::array<Target, together> targets;
    for (std::size_t k = 0; k < together; ++k) {
      const std::uint32_t self = own_start_ + targets_.slot[first + k];
      targets[k] = {self, spread({near_.x[self], near_.y[self], near_.z[self]}), 0.0F, spread({})};
    }
    const auto in_turn = [](std::size_t n) { return n * width; };
    if constexpr (periodic) {
      const std::span<const std::uint32_t> outer = outer_in_range(targets);
      add_pairs<Span::inner, root>(inner_ / width, in_turn, close, targets);
      add_pairs<Span::whole, root>(outer.size(), [outer](std::size_t n) { return outer[n]; }, close, targets);
    } else if (softening_ > 0.5F * own_radius_) {
      for (Target& target : targets) add_often_softened<root>(close, target);
    } else {
      add_pairs<Span::no_mesh, root>((count_ + width - 1) / width, in_turn, close, targets);
    }
    for (std::size_t k = 0; k < together; ++k) {
      Vectors gradient = targets[k].gradient;
      const auto [potential, x, y, z] =
          Lanes<float>::sums({targets[k].potential.raw, gradient.x.raw, gradient.y.raw, gradient.z.raw});
      const float to_potential = 0.5F * mass_unit_ * per_length_,
                  to_gradient = 0.25F * to_potential * per_length_;
      targets_.potential[first + k] += to_potential * potential;
      targets_.x[first + k] += to_gradient * x;
      targets_.y[first + k] += to_gradient * y;
      targets_.z[first + k] += to_gradient * z;
    }
  }

  [[nodiscard]] HWY_INLINE Vectors gathered_at(std::size_t i) const {
    return {load(&near_.x[i]), load(&near_.y[i]), load(&near_.z[i])};
  }

  /// The starts of the vectors of outer sources that hold one in range. A branch would be mispredicted.
  template <std::size_t together>
  HWY_INLINE std::span<const std::uint32_t> outer_in_range(const std::array<Target, together>& targets) {
    std::uint32_t* end = near_.starts.data();
    for (std::uint32_t i = inner_, count = count_; i < count; i += width) {
      Vectors first = gathered_at(i) - targets.front().place, last = gathered_at(i) - targets.back().place;
      *end = i;
      end += any(min(dot(first, first), dot(last, last)) < 1.0F) ? 1 : 0;
    }
    return {near_.starts.data(), end};
  }

  /// For so many `vectors` of sources, of which the n-th is at `start(n)`. Few hold a pair within `close`, so
  /// those take a branch, which softens them and has exact roots.
  template <Span span, Root root, std::size_t together>
  HWY_INLINE void add_pairs(std::size_t vectors, const auto& start, float close,
                            std::array<Target, together>& targets) const {
    const Floats close_squared = close * close;
    for (std::size_t n = 0; n < vectors; ++n) {
      const std::size_t i = start(n);
      std::array<Vectors, together> offset;
      std::array<Floats, together> squared;
      unroll<together>([&](std::size_t k) HWY_ATTR {
        offset[k] = gathered_at(i) - targets[k].place;
        squared[k] = dot(offset[k], offset[k]);
      });
      const MeshPulls<together> mesh = mesh_pulls<span>(mesh_, squared);
      const auto add = [&](std::size_t k, const Pull& whole, Floats mass) HWY_ATTR {
        Pull pull = less_mesh<span>(whole, mass, {mesh.potential[k], mesh.force[k]}, squared[k]);
        targets[k].potential += pull.potential;
        targets[k].gradient += pull.force * offset[k];
      };
      const Floats mass = load(&near_.mass[i]);
      Floats nearest = squared[0];
      unroll<together>([&](std::size_t k) HWY_ATTR { nearest = k > 0 ? min(nearest, squared[k]) : nearest; });
      if (any(nearest < close_squared)) [[unlikely]] {
        unroll<together>([&](std::size_t k) HWY_ATTR {
          const Floats others = select(is_self(targets[k], i), 0.0F, mass);
          add(k,
              softened(others, squared[k], max(load(&near_.softening[i]), near_.softening[targets[k].self])),
              others);
        });
      } else {
        unroll<together>([&](std::size_t k) HWY_ATTR { add(k, newton<root>(mass, squared[k]), mass); });
      }
    }
  }

  /// Where many pairs are `close`, a branch would be mispredicted. So they are left for a second pass.
  template <Root root>
  HWY_NOINLINE void add_often_softened(float close, Target& target) const {
    const Floats close_squared = close * close, own_softening = near_.softening[target.self];
    const float *x = near_.x.data(), *y = near_.y.data(), *z = near_.z.data(), *masses = near_.mass.data();
    Vectors place = target.place, gradient = spread({});
    Floats potential = 0.0F;
    const auto add = [&](std::size_t i, const auto& pull_at) HWY_ATTR {
      Vectors offset = Vectors{load(x + i), load(y + i), load(z + i)} - place;
      const Floats squared = dot(offset, offset);
      Pull pull = pull_at(squared, squared < close_squared);
      potential += pull.potential;
      gradient += pull.force * offset;
    };
    std::uint32_t* end = near_.starts.data();
    for (std::size_t i = 0, count = count_; i < count; i += width) {
      add(i, [&](Floats squared, Mask is_close) HWY_ATTR {
        *end = static_cast<std::uint32_t>(i);
        end += any(is_close) ? 1 : 0;
        return pull_of(load(masses + i), hn::IfThenZeroElse(is_close, twice_inverse<root>(squared).raw));
      });
    }
    const std::span close_starts(near_.starts.data(), end);
    if (close == near_.softening[target.self]) {  // Then every close pair has the target's softening.
      const float inverse = 2 / close, per_squared = 1 / (close * close);
      for (const std::uint32_t i : close_starts) {
        add(i, [&](Floats squared, Mask is_close) HWY_ATTR {
          const Floats unit = keep(except(is_close, is_self(target, i)), inverse * load(masses + i));
          Pull pull = within_kernel(min(per_squared * squared, 1.0F));
          return Pull{unit * pull.potential, (inverse * inverse) * unit * pull.force};
        });
      }
    } else {
      for (const std::uint32_t i : close_starts) {
        add(i, [&](Floats squared, Mask is_close) HWY_ATTR {
          return softened(keep(except(is_close, is_self(target, i)), load(masses + i)), squared,
                          max(load(&near_.softening[i]), own_softening));
        });
      }
    }
    target.potential = potential;
    target.gradient = gradient;
  }

  const fmm::Forest& forest_;
  MeshShare mesh_;
  fmm::Targets& targets_;
  NearScratch& near_;
  float per_length_ = periodic ? 1 / mesh_.cut : 1;

  // Of the present leaf.
  Vec3d origin_;
  float mass_unit_ = 8, per_mass_ = 1 / mass_unit_;  ///< In an open box, it makes up for the twos of a Pull.
  space::Box box_;
  double inner_room_ = 0;  ///< The inner range, less the radius of the box.
  std::uint32_t count_ = 0;
  std::uint32_t own_start_ =
      0;                     ///< Plus a target's slot, modulo 2^32, is that target's place among the sources.
  float own_radius_ = 0;     ///< Of the leaf of sources that holds the targets.
  float softening_ = 0;      ///< The largest.
  std::uint32_t inner_ = 0;  ///< The sources before this one are within the inner range of every target.
};

template <bool periodic>
void add_leaves(const fmm::Forest& forest, const std::optional<MeshShare>& mesh, fmm::Targets& targets,
                NearScratch& scratch, Share share) {
  NearField<periodic> field(forest, mesh, targets, scratch);
  for (std::size_t i = share.first; i < targets.leaves.size(); i += share.count)
    field.add(targets.leaves[i], share.wanted);
}

}  // namespace

void sum_pairs(const fmm::Forest& forest, const std::optional<MeshShare>& mesh, fmm::Targets& targets,
               NearScratch& scratch, Share share) {
  (mesh ? add_leaves<true> : add_leaves<false>)(forest, mesh, targets, scratch, share);
}

}  // namespace starling::gravity::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::gravity {

HWY_EXPORT(sum_pairs);

void add_near_field(const fmm::Forest& forest, const std::optional<MeshShare>& mesh, fmm::Targets& targets,
                    NearScratch& scratch, Share share) {
  HWY_DYNAMIC_DISPATCH(sum_pairs)(forest, mesh, targets, scratch, share);
}

}  // namespace starling::gravity
#endif
