#include "physics/gravity/traversal.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/gravity/traversal.cpp"
#include <hwy/foreach_target.h>

#include "physics/gravity/downward-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {
namespace {

/// Within a leaf, positions are floats. One that is wider than this many softening lengths is split further.
constexpr float max_leaf_radius = 1024;

/// M2P costs as much as summing this many particles directly.
constexpr float particles_per_expansion = 12;

/// M2P is judged at the nearest corner of the targets' box, where few lie, and its errors have random signs.
constexpr float particle_allowance = 3;

class Traversal {
 public:
  Traversal(const Forest& forest, const Opening& opening, Targets& targets, TraversalScratch& scratch,
            space::Range wanted)
      : forest_(forest),
        own_(forest.sources(targets.cell)),
        opening_(opening),
        targets_(targets),
        scratch_(scratch),
        wanted_(wanted) {}

  void run(const Frontier& frontier) {
    assign(level(0).sealed, frontier.sealed);
    assign(level(0).open, frontier.open);
    scratch_.leaves.clear();
    scratch_.near.clear();
    visit({0, own_.count}, {0, static_cast<std::uint32_t>(targets_.slot.size())}, 1, {}, {});
    targets_.leaves = scratch_.leaves;
    targets_.near = scratch_.near;
  }

 private:
  using Level = TraversalScratch::Level;

  Level& level(std::size_t depth) {
    if (depth == scratch_.levels.size()) scratch_.levels.emplace_back();
    return scratch_.levels[depth];
  }

  /// The tree of targets is the cell's k-d tree, shrunk to the targets `range` within its node `slots`.
  void visit(space::Range slots, space::Range range, std::size_t depth, const Node& parent,
             const Local& above) {
    if (!range.overlaps(wanted_)) return;
    const auto members = std::span(targets_.slot).subspan(range.begin, range.size());
    while (range.size() > 1 && (members.back() < slots.middle() || members.front() >= slots.middle())) {
      slots = members.back() < slots.middle() ? slots.lower() : slots.upper();
    }
    // Every other level is passed over: what it would accept does not pay for its expansion.
    const bool is_odd_level = std::bit_width((slots.size() - 1) / leaf_size) % 2 == 1;
    if (is_odd_level && range.size() > 1) return visit_halves(slots, range, depth, parent, above);

    const TargetGroup group = measure(range);
    const bool is_leaf = range.size() == 1 || (slots.size() <= leaf_size && is_compact(group));

    Level& undecided = level(depth);
    sort_out(level(depth - 1), group, is_leaf, undecided);
    // Beside a fine mesh, often nothing is far enough for M2L and still in range.
    Local local = above != Local{} ? inherit(above, parent, group.place) : Local{};
    add_to_local(forest_, scratch_.for_node, group, opening_, local);
    if (is_leaf) return finish_leaf(group, local, range, undecided.open);
    visit_halves(slots, range, depth + 1, group.place, local);
  }

  void visit_halves(space::Range slots, space::Range range, std::size_t depth, const Node& parent,
                    const Local& above) {
    const auto members = std::span(targets_.slot).subspan(range.begin, range.size());
    const auto lower = std::ranges::lower_bound(members, slots.middle()) - members.begin();
    const std::uint32_t middle = range.begin + static_cast<std::uint32_t>(lower);
    visit(slots.lower(), {range.begin, middle}, depth, parent, above);
    visit(slots.upper(), {middle, range.end}, depth, parent, above);
  }

  [[nodiscard]] bool is_compact(const TargetGroup& group) const {
    if (group.place.radius > max_leaf_radius * group.place.softening) return false;
    if (!opening_.truncation) return true;
    // All targets of a leaf must feel the same image of a source.
    const double half_side = std::max({group.place.half.x, group.place.half.y, group.place.half.z});
    return half_side + opening_.truncation->cut <= 0.5 * opening_.truncation->box;
  }

  [[nodiscard]] TargetGroup measure(space::Range range) const {
    TargetGroup group{.place = {}, .tolerance = std::numeric_limits<float>::infinity()};
    space::Box box;
    for (std::uint32_t k = range.begin; k < range.end; ++k) {
      box.add(own_.position[targets_.slot[k]]);
      group.place.softening = std::max(group.place.softening, own_.softening[targets_.slot[k]]);
      group.tolerance = std::min(group.tolerance, targets_.tolerance[k]);
    }
    double farthest = 0;
    for (std::uint32_t k = range.begin; k < range.end; ++k) {
      const Vec3d offset = own_.position[targets_.slot[k]] - box.centre();
      farthest = std::max(farthest, dot(offset, offset));
    }
    group.place.set_centre(box.centre());
    group.place.radius = static_cast<float>(std::sqrt(farthest));
    group.place.half = (0.5 * box.sides()).as<float>();
    return group;
  }

  /// Tests all that the parent left undecided, splitting sources until each is accepted or undecided again.
  void sort_out(const Level& inherited, const TargetGroup& group, bool is_leaf, Level& undecided) {
    scratch_.for_node.count = scratch_.for_particles.count = undecided.sealed.count = undecided.open.count =
        0;
    sift_sealed(inherited.sealed, group, is_leaf ? scratch_.for_particles : undecided.sealed);
    for (const NodeList* list = &inherited.open; list->count > 0; list = &scratch_.queue) {
      sift_open(*list, group, is_leaf, undecided.open);
      scratch_.queue.count = 0;
      NodeId* end = extend(scratch_.queue, 2 * scratch_.to_split.count);
      for (const NodeId id : std::span(scratch_.to_split.ids.data(), scratch_.to_split.count)) {
        for (const NodeId child : {forest_.link(id).first, forest_.link(id).second}) {
          __builtin_prefetch(&forest_.nodes()[child]);
          __builtin_prefetch(&forest_.link(child));
          *end++ = child;
        }
      }
      close_at(scratch_.queue, end);
    }
  }

  [[nodiscard]] HWY_INLINE Mask suits_node(const Seen& source, const TargetGroup& group) const {
    return accepts(source, distance_to_centre(source), group.place.radius, group.tolerance, opening_);
  }

  [[nodiscard]] HWY_INLINE Mask suits_particles(const Seen& source, const TargetGroup& group) const {
    return accepts(source, distance_to_box(source, group), 0.0F, particle_allowance * group.tolerance,
                   opening_);
  }

  HWY_NOINLINE void sift_sealed(const NodeList& list, const TargetGroup& group, NodeList& rest) {
    NodeId* node_end = extend(scratch_.for_node, list.count);
    NodeId* rest_end = extend(rest, list.count);
    for (std::size_t i = 0; i < list.count; i += width) {
      Seen source = look_at(forest_, &list.ids[i], group, opening_);
      const Mask felt = in_range(source, list.count - i, group, opening_);
      const Mask accepted = suits_node(source, group);
      const Indices ids = load(&list.ids[i]);
      node_end = append(both(felt, accepted), ids, node_end);
      rest_end = append(except(felt, accepted), ids, rest_end);
    }
    close_at(scratch_.for_node, node_end);
    close_at(rest, rest_end);
  }

  HWY_NOINLINE void sift_open(const NodeList& list, const TargetGroup& group, bool is_leaf, NodeList& rest) {
    scratch_.to_split.count = 0;
    NodeId* node_end = extend(scratch_.for_node, list.count);
    NodeId* particles_end = extend(scratch_.for_particles, list.count);
    NodeId* split_end = extend(scratch_.to_split, list.count);
    NodeId* rest_end = extend(rest, list.count);
    for (std::size_t i = 0; i < list.count; i += width) {
      Seen source = look_at(forest_, &list.ids[i], group, opening_);
      const Indices ids = load(&list.ids[i]);
      const Mask felt = in_range(source, list.count - i, group, opening_);
      // Beside a fine mesh, often none has.
      const bool has_moments = any(both(felt, source.size < boundless));
      const Mask accepted = has_moments ? both(felt, suits_node(source, group)) : first(0);
      Mask left = except(felt, accepted);
      Mask splits = source.count > static_cast<float>(leaf_size);
      if (is_leaf) {
        const Mask pays = source.count > particles_per_expansion;
        const Mask direct = has_moments ? both(both(left, pays), suits_particles(source, group)) : first(0);
        particles_end = append(direct, ids, particles_end);
        left = except(left, direct);
      } else {
        splits = both(splits, source.radius > group.place.radius);
      }
      node_end = append(accepted, ids, node_end);
      split_end = append(both(left, splits), ids, split_end);
      rest_end = append(except(left, splits), ids, rest_end);
    }
    close_at(scratch_.for_node, node_end);
    close_at(scratch_.for_particles, particles_end);
    close_at(scratch_.to_split, split_end);
    close_at(rest, rest_end);
  }

  void finish_leaf(const TargetGroup& group, const Local& local, space::Range range, const NodeList& near) {
    LeafOffsets offsets;
    for (std::uint32_t k = 0; k < range.size(); ++k) {
      const Vec3f offset = (own_.position[targets_.slot[range.begin + k]] - group.place.centre()).as<float>();
      offsets.x[k] = offset.x;
      offsets.y[k] = offset.y;
      offsets.z[k] = offset.z;
    }
    evaluate_local(local, group.place, offsets, range, targets_);
    (opening_.truncation ? add_to_particles<true> : add_to_particles<false>)(forest_, scratch_.for_particles,
                                                                             group, opening_, offsets, range,
                                                                             targets_);

    const auto start = static_cast<std::uint32_t>(scratch_.near.size());
    scratch_.near.insert(scratch_.near.end(), near.ids.data(), near.ids.data() + near.count);
    scratch_.leaves.push_back({range, {start, static_cast<std::uint32_t>(scratch_.near.size())}});
  }

  const Forest& forest_;
  const Sources& own_;
  const Opening& opening_;
  Targets& targets_;
  TraversalScratch& scratch_;
  space::Range wanted_;
};

}  // namespace

void traverse(const Forest& forest, const Frontier& frontier, const Opening& opening, Targets& targets,
              TraversalScratch& scratch, space::Range wanted) {
  Traversal(forest, opening, targets, scratch, wanted).run(frontier);
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::fmm {

HWY_EXPORT(traverse);

void compute_far_field(const Forest& forest, const Frontier& frontier, const Opening& opening,
                       Targets& targets, TraversalScratch& scratch, space::Range wanted) {
  targets.time = opening.time;
  targets.truncation = opening.truncation;
  simd::resize_padded(targets.slot.size(), targets.potential, targets.x, targets.y, targets.z);
  if (!targets.slot.empty())
    HWY_DYNAMIC_DISPATCH(traverse)(forest, frontier, opening, targets, scratch, wanted);
}

}  // namespace starling::fmm
#endif
