// Gathering the particles that one leaf of targets sums directly.
#if defined(STARLING_GRAVITY_NEAR_SOURCES) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_GRAVITY_NEAR_SOURCES
#undef STARLING_GRAVITY_NEAR_SOURCES
#else
#define STARLING_GRAVITY_NEAR_SOURCES
#endif

#include <algorithm>
#include <cmath>
#include <limits>

#include "physics/gravity/near_field.hpp"
#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::gravity::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Points into a SourceList. A vector's store may alias anything, so loops keep a copy of this in registers.
struct Columns {
  float *x = nullptr, *y = nullptr, *z = nullptr, *mass = nullptr, *softening = nullptr;
  std::uint32_t count = 0;

  Columns() = default;
  Columns(SourceList& list, std::size_t room) {
    simd::make_room(room + simd::max_width, list.x, list.y, list.z, list.mass, list.softening);
    x = simd::aligned_start(list.x);
    y = simd::aligned_start(list.y);
    z = simd::aligned_start(list.z);
    mass = simd::aligned_start(list.mass);
    softening = simd::aligned_start(list.softening);
  }

  [[nodiscard]] Vec3f point(std::size_t i) const { return {x[i], y[i], z[i]}; }
  [[nodiscard]] HWY_INLINE Vectors places(std::size_t i) const {
    return {load(x + i), load(y + i), load(z + i)};
  }

  /// Lets a whole vector be read at the end.
  HWY_INLINE void pad() const {
    for (float* column : {x, y, z, mass, softening}) store(0.0F, column + count);
  }
};

/// The sources of a leaf of targets as they are now, from a point within that leaf.
///
/// In a periodic box, lengths are in units of the cut and masses in units of the heaviest leaf. Most
/// particles of the near leaves are then out of range. So the list starts with those that all targets need,
/// and the others are picked twice: for the whole leaf, and from those for a few targets at a time.
template <bool periodic>
class NearSources {
 public:
  /// So many consecutive targets share their picked sources.
  static constexpr std::uint32_t group_size = periodic ? space::least_kd_range : fmm::leaf_size;

  NearSources(const fmm::Forest& forest, fmm::Targets& targets, NearScratch& scratch)
      : per_length(periodic ? 1 / targets.truncation->cut : 1),
        forest_(forest),
        targets_(targets),
        scratch_(scratch) {}

  HWY_NOINLINE void gather(const fmm::Targets::Leaf& leaf) {
    const auto ids = std::span(targets_.near).subspan(leaf.near.begin, leaf.near.size());
    survey(leaf.targets, ids);
    const std::size_t room = ids.size() * fmm::leaf_size;
    list = Columns(scratch_.summed, room);
    Columns outer(scratch_.outer, room);
    for (const fmm::NodeId id : ids) {
      const bool is_own = holds_targets(id);
      if (is_own) {
        own_start_ = list.count - forest_.link(id).second;
        own_radius = forest_.nodes()[id].radius;
      }
      const Placing placing = place_leaf(id);
      append(id, placing, is_own || placing.is_inner ? list : outer);
    }
    shared_count_ = list.count;
    candidates_ = Columns(scratch_.candidates, room);
    if (outer.count > 0) pick(outer, leaf.targets, leaf.targets.size() > group_size ? candidates_ : list);
    list.pad();
  }

  /// Leaves in the list what is in range of a group of the leaf's targets.
  HWY_INLINE void pick_for(space::Range group) {
    if (candidates_.count == 0) return;
    list.count = shared_count_;
    pick(candidates_, group, list);
    list.pad();
  }

  /// Where a target is in the list.
  [[nodiscard]] std::uint32_t place_of(std::uint32_t target) const {
    return own_start_ + targets_.slot[target];
  }

  Columns list;  ///< It may lack the softening of other sources than the targets, if none is above theirs.
  float softening = 0;   ///< The largest.
  float own_radius = 0;  ///< Of the leaf of sources that holds the targets.
  float mass_unit = 8;   ///< In an open box, it makes up for the twos of a Pull.
  float per_length;

 private:
  void survey(space::Range targets, std::span<const fmm::NodeId> ids) {
    const fmm::Sources& own = forest_.sources(targets_.cell);
    first_slot_ = targets_.slot[targets.begin];
    origin_ = own.position[first_slot_];
    float widest = 0, heaviest = 0;
    for (const fmm::NodeId id : ids) {
      widest = std::max(widest, forest_.nodes()[id].softening);
      heaviest = std::max(heaviest, forest_.nodes()[id].mass);
    }
    softening = per_length * widest;
    if constexpr (periodic) {
      // No kernel that reaches a target is wider than the cut-off radius.
      softening = std::min(softening, 1.0F);
      mass_unit = heaviest;  // Above zero, even for massless tracers: see scan_leaf().
      per_mass_ = 1 / heaviest;
      space::Box box;
      is_softened_alike_ = true;
      for (std::uint32_t k = targets.begin; k < targets.end; ++k) {
        box.add(own.position[targets_.slot[k]]);
        is_softened_alike_ &= per_length * own.softening[targets_.slot[k]] == softening;
      }
      centre_ = box.centre();
      half_ = (0.5 * box.sides()).as<float>();
    }
  }

  /// Where a leaf of sources lies.
  struct Placing {
    Vec3d origin;            ///< The image of the list's that is nearest to the leaf.
    bool is_inner = true;    ///< All its particles are in range of all targets.
    bool straddles = false;  ///< A sparse leaf can be so wide that its particles' nearest images differ.
  };

  [[nodiscard]] HWY_INLINE Placing place_leaf(fmm::NodeId id) const {
    if constexpr (!periodic) return {origin_};
    const fmm::Node& node = forest_.nodes()[id];
    const auto age = static_cast<float>(targets_.time - node.time);
    const Vec3d apart = node.centre() - centre_, boxes = apart * per_period_;
    const Vec3d shift = Vec3d{std::rint(boxes.x), std::rint(boxes.y), std::rint(boxes.z)} * period_;
    const Vec3f offset = (apart - shift).template as<float>() + node.velocity * age;
    const Vec3f distance = max(offset, Vec3f{} - offset);
    const Vec3f half = node.half + half_ + Vec3f::all(std::abs(age) * node.swelling);
    const Vec3f farthest = (distance + half) * per_length;
    const bool straddles = std::max({farthest.x, farthest.y, farthest.z}) > 0.5 * period_ * per_length;
    return {origin_ + shift, dot(farthest, farthest) < 1, straddles};
  }

  [[nodiscard]] bool holds_targets(fmm::NodeId id) const {
    const auto [cell, begin] = forest_.link(id);
    return cell == targets_.cell &&
           first_slot_ - begin < static_cast<std::uint32_t>(forest_.nodes()[id].count);
  }

  HWY_INLINE void append(fmm::NodeId id, const Placing& placing, Columns& columns) const {
    const fmm::Node& node = forest_.nodes()[id];
    const std::uint32_t begin = forest_.link(id).second;
    const fmm::Sources& sources = forest_.sources(forest_.link(id).first);
    const Vec3d origin = placing.origin;
    const bool straddles = placing.straddles;
    const double *x = &sources.position.x[begin], *y = &sources.position.y[begin],
                 *z = &sources.position.z[begin];
    const float *masses = &sources.mass[begin], *softenings = &sources.softening[begin];
    const std::size_t mass_stride = sources.mass.stride(), softening_stride = sources.softening.stride();
    const auto age = static_cast<float>(targets_.time - sources.time);
    const float per = periodic ? per_length : 1;
    const Floats per_mass = per_mass_;
    const Columns to = columns;
    const bool with_softening = !is_softened_alike_ || &columns == &list;
    const auto size = static_cast<std::size_t>(node.count);
    for (std::size_t i = 0, at = to.count; i < size; i += width, at += width) {
      Vectors place{load_relative(x + i, origin.x), load_relative(y + i, origin.y),
                    load_relative(z + i, origin.z)};
      if (age != 0) {
        const auto& [u, v, w] = sources.velocity;
        place += Floats(age) * Vectors{load(&u[begin + i]), load(&v[begin + i]), load(&w[begin + i])};
      }
      if (straddles) [[unlikely]]
        place = nearest_images(place);
      store(per * place.x, to.x + at);
      store(per * place.y, to.y + at);
      store(per * place.z, to.z + at);
      store(per_mass * load(masses + mass_stride * i), to.mass + at);
      if (with_softening) store(per * load(softenings + softening_stride * i), to.softening + at);
    }
    columns.count += static_cast<std::uint32_t>(size);
  }

  [[nodiscard]] HWY_INLINE Vectors nearest_images(const Vectors& place) const {
    Vectors boxes = static_cast<float>(per_period_) * (place - spread((centre_ - origin_).as<float>()));
    return place - static_cast<float>(period_) * Vectors{round(boxes.x), round(boxes.y), round(boxes.z)};
  }

  /// Appends the sources that are in range of the box around some targets. Two short loops overlap better
  /// than one long one.
  HWY_NOINLINE void pick(const Columns from, space::Range targets, Columns& columns) const {
    Vec3f low = list.point(place_of(targets.begin)), high = low;
    for (std::uint32_t k = targets.begin + 1; k < targets.end; ++k) {
      low = min(low, list.point(place_of(k)));
      high = max(high, list.point(place_of(k)));
    }
    Vectors centre = spread((low + high) * 0.5F), half = spread((high - low) * 0.5F);
    store(std::numeric_limits<float>::infinity(), from.x + from.count);
    simd::make_room(from.count, scratch_.marks);
    std::uint16_t* const marks = scratch_.marks.data();
    const std::size_t vectors = (from.count + width - 1) / width;
    for (std::size_t n = 0; n < vectors; ++n)
      marks[n] = bits_of(squared_distance_to_box(from.places(n * width) - centre, half) < 1.0F);

    const Columns to = columns;
    const bool with_softening = !is_softened_alike_;
    std::size_t end = to.count;
    for (std::size_t n = 0; n < vectors; ++n) {
      const Picker picker(static_cast<MaskBits>(marks[n]));
      Vectors place = from.places(n * width);
      const Floats mass = load(from.mass + n * width);
      if (with_softening) picker.write(load(from.softening + n * width), to.softening + end);
      picker.write(place.x, to.x + end);
      picker.write(place.y, to.y + end);
      picker.write(place.z, to.z + end);
      picker.write(mass, to.mass + end);
      end += picker.count();
    }
    columns.count = static_cast<std::uint32_t>(end);
  }

  const fmm::Forest& forest_;
  fmm::Targets& targets_;
  NearScratch& scratch_;
  double period_ = periodic ? targets_.truncation->box : 0;
  double per_period_ = periodic ? 1 / period_ : 0;
  float per_mass_ = 1 / mass_unit;

  std::uint32_t first_slot_ = 0;
  Vec3d origin_;
  Vec3d centre_;  ///< Of the box around the targets.
  Vec3f half_;
  bool is_softened_alike_ = false;  ///< Every pair has the largest softening.
  std::uint32_t own_start_ = 0;     ///< Plus a target's slot, modulo 2^32, is its place in the list.
  Columns candidates_;
  std::uint32_t shared_count_ = 0;
};

}  // namespace starling::gravity::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
