// The opening test, for a vector of source nodes at a time.
#if defined(STARLING_FMM_OPENING) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_OPENING
#undef STARLING_FMM_OPENING
#else
#define STARLING_FMM_OPENING
#endif

#include "fmm/traversal.hpp"
#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// The sinks that a test is for.
struct Target {
  Node place;  ///< Its centre, radius and softening.
  Vec3f half;  ///< The half-sides of a box about the centre.
  float tolerance;
};

/// Source nodes as they are now.
struct Seen {
  Vectors offset;  ///< From the source to the target.
  Floats radius, size, mass, softening, count;
  Floats scale;
};

HWY_INLINE Seen look_at(const Forest& forest, const NodeId* ids, const Target& target, const Opening& opening) {
  constexpr std::size_t stride = sizeof(Node) / sizeof(simd::Quad);
  const auto* quads = reinterpret_cast<const simd::Quad*>(forest.nodes().data());
  const Quads high = gather<stride>(quads, ids);
  const Quads low = gather<stride>(quads + 1, ids);
  const Quads motion = gather<stride>(quads + 2, ids);
  const auto [mass, softening, time, count] = gather<stride>(quads + 3, ids);
  const Floats age = static_cast<float>(opening.time) - time;
  const Vectors offset = (spread(target.place.centre_high) - high.vector()) +
                         (spread(target.place.centre_low) - low.vector()) - age * motion.vector();
  return {.offset = offset,
          .radius = high.d + age * motion.d,
          .size = low.d,
          .mass = mass,
          .softening = max(softening, target.place.softening),
          .count = count,
          .scale = max(high.d, softening)};
}

/// Whether expansions may stand in for the sources, for sinks within `radius` of a point at `distance`.
/// The error is that of the first terms left out, after Dehnen (2014).
HWY_INLINE Mask accepts(const Seen& source, Floats distance, Floats radius, float tolerance, float theta) {
  // Softening changes the force by 0.3% at this share of its range, and only the nearest pair comes so close.
  constexpr float softened_share = 0.8F;
  const Floats radii = source.radius + radius;
  const Mask apart = both(radii < theta * distance, softened_share * source.softening < distance - radii);

  const Floats sizes = source.size + radius;
  const Floats ratio = sizes / distance;
  Floats error = source.mass;
  for (int n = 0; n < order; ++n) error *= ratio;
  return both(apart, error < tolerance * (distance - sizes) * (distance - sizes));
}

HWY_INLINE Floats distance_to_centre(const Seen& source) { return sqrt(dot(source.offset, source.offset)); }
HWY_INLINE Floats distance_to_box(const Seen& source, const Target& target) {
  return sqrt(squared_distance_to_box(source.offset, spread(target.half)));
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
