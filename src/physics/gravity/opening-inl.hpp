// The opening test, for a vector of source nodes at a time.
#if defined(STARLING_FMM_OPENING) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_OPENING
#undef STARLING_FMM_OPENING
#else
#define STARLING_FMM_OPENING
#endif

#include "base/force_split.hpp"
#include "physics/gravity/traversal.hpp"
#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// The targets that a test is for.
struct TargetGroup {
  Node place;  ///< Its centre, radius, box and softening.
  float tolerance;
};

/// Source nodes as they are now.
struct Seen {
  Vectors offset;  ///< From the source to the target.
  Floats radius, size, mass, softening, count;
  Floats scale;
  Vectors half;
};

/// Takes whole boxes off whichever end is the higher, which is exact in floats if the ends are then close.
HWY_INLINE Floats nearest_difference(float target_high, Floats high, Floats low_difference, double box) {
  const auto box_high = static_cast<float>(box);
  const Floats boxes = round((target_high - high) * (1 / box_high));
  return ((target_high - max(boxes, 0.0F) * box_high) - (high + min(boxes, 0.0F) * box_high)) +
         (low_difference - boxes * static_cast<float>(box - box_high));
}

HWY_INLINE Seen look_at(const Forest& forest, const NodeId* ids, const TargetGroup& group,
                        const Opening& opening) {
  constexpr std::size_t stride = sizeof(Node) / sizeof(simd::Quad);
  const auto* quads = reinterpret_cast<const simd::Quad*>(forest.nodes().data());
  Quads high = gather<stride>(quads, ids);
  Quads low = gather<stride>(quads + 1, ids);
  Quads motion = gather<stride>(quads + 2, ids);
  auto [mass, softening, time, count] = gather<stride>(quads + 3, ids);
  Quads half = gather<stride>(quads + 4, ids);
  const Floats age = static_cast<float>(opening.time) - time;
  const Floats swollen = abs(age) * motion.d;
  const Vec3f& centre = group.place.centre_high;
  Vectors offset = (spread(group.place.centre_low) - low.vector()) - age * motion.vector();
  if (opening.truncation) {
    const double box = opening.truncation->box;
    offset = {nearest_difference(centre.x, high.a, offset.x, box),
              nearest_difference(centre.y, high.b, offset.y, box),
              nearest_difference(centre.z, high.c, offset.z, box)};
  } else {
    offset += spread(centre) - high.vector();
  }
  return {.offset = offset,
          .radius = high.d + swollen,
          .size = low.d,
          .mass = mass,
          .softening = max(softening, group.place.softening),
          .count = count,
          .scale = max(high.d, softening),
          .half = {half.a + swollen, half.b + swollen, half.c + swollen}};
}

/// The relative error of expanding the truncated force grows as r^5, and then levels off. Its estimate stops
/// growing at this share of the cut-off radius.
inline constexpr float steepest_split = 0.68F;

/// Whether expansions may stand in for the sources, for targets within `radius` of a point at `distance`.
/// The error is that of the first terms left out, after Dehnen (2014).
HWY_INLINE Mask accepts(const Seen& source, Floats distance, Floats radius, float tolerance,
                        const Opening& opening) {
  // Softening changes the force by 0.3% at this share of its range, and only the nearest pair comes so close.
  constexpr float softened_share = 0.8F;
  const Floats radii = source.radius + radius;
  const Mask apart =
      both(radii < opening.theta * distance, softened_share * source.softening < distance - radii);

  const Floats sizes = source.size + radius;
  const Floats ratio = sizes / distance;
  static_assert(order == 5);
  const Floats ratio2 = ratio * ratio;
  Floats error = (source.mass * ratio2) * (ratio2 * ratio2);
  if (opening.truncation) {
    // The truncated potential is not harmonic, and expansions miss the gradient of its Laplacian. That is at
    // most this share of the Newtonian force, times ratio^2.
    const Floats r = min(distance * (1 / opening.truncation->cut), steepest_split);
    const Floats r2 = r * r;
    error += source.mass * ratio2 * (static_cast<float>(-force_split::density[1] / 3) * r * r2 * r2);
  }
  return both(apart, error < tolerance * (distance - sizes) * (distance - sizes));
}

HWY_INLINE Floats distance_to_centre(const Seen& source) { return sqrt(dot(source.offset, source.offset)); }
HWY_INLINE Floats distance_to_box(const Seen& source, const TargetGroup& group) {
  return sqrt(squared_distance_to_box(source.offset, spread(group.place.half)));
}

/// Of the first `count` lanes, the sources that are not wholly beyond the range of the force.
HWY_INLINE Mask in_range(const Seen& source, std::size_t count, const TargetGroup& group,
                         const Opening& opening) {
  if (!opening.truncation) return first(count);
  const float cut = opening.truncation->cut;
  return both(first(count),
              squared_distance_to_box(source.offset, source.half + spread(group.place.half)) < cut * cut);
}

/// Lets the list take `more` IDs, and returns its end.
HWY_INLINE NodeId* extend(NodeList& list, std::size_t more) {
  simd::make_room(list.count + more, list.ids);
  return list.ids.data() + list.count;
}

HWY_INLINE void close_at(NodeList& list, NodeId* end) {
  list.count = static_cast<std::size_t>(end - list.ids.data());
  store(hn::Set(IndexTag{}, list.count > 0 ? list.ids[0] : 0), end);
}

HWY_INLINE void assign(NodeList& list, std::span<const NodeId> ids) {
  list.count = 0;
  close_at(list, std::ranges::copy(ids, extend(list, ids.size())).out);
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
