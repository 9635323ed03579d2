// What every loop over neighbours starts from: the separation of a pair.
#if defined(STARLING_SPH_PAIR) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_PAIR
#undef STARLING_SPH_PAIR
#else
#define STARLING_SPH_PAIR
#endif

#include <limits>

#include "physics/hydro/loops/group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

/// From neighbour j to particle i. At no distance the inverse is large but finite, and wherever it is used it
/// multiplies the kernel's slope, which is zero there.
struct Separation {
  Vectors offset;
  Floats distance, inverse;
  Floats inverse_support;  ///< The neighbour's, in the force loop only.
};

/// The separations of a group's rows, which last until the next are made in the same scratch. Working them
/// out in a loop of their own halves the longest chain of dependent instructions, so that several rows
/// overlap.
class Pairs {
 public:
  HWY_INLINE Pairs(const Group& group, const Vectors& places, Scratch& scratch) : list_(group.offsets) {
    simd::make_room(floats_per_entry * list_.size(), scratch.pairs);
    float* memory = memory_ = simd::aligned_start(scratch.pairs);
    const std::span list = list_;
    Vectors centre = places;
    const simd::Quad* others = scratch.records.place.data();
    for (std::size_t k = 0; k < list.size(); k += width, memory += floats_per_entry * width) {
      Quads other = gather_by<1>(others, &list[k]);
      Vectors offset = centre - other.vector();
      const Floats squared = dot(offset, offset);
      const Floats inverse = inverse_sqrt(max(squared, std::numeric_limits<float>::min()));
      store(offset.x, memory);
      store(offset.y, memory + row);
      store(offset.z, memory + 2 * row);
      store(squared * inverse, memory + 3 * row);
      store(inverse, memory + 4 * row);
      store(other.d, memory + 5 * row);
    }
  }

  [[nodiscard]] std::size_t size() const { return list_.size(); }

  /// The neighbours' records.
  [[nodiscard]] HWY_INLINE Quads from(const simd::Buffer<simd::Quad>& records, std::size_t k) const {
    return gather_by<1>(records.data(), &list_[k]);
  }

  /// One of the neighbours' extra records.
  [[nodiscard]] HWY_INLINE Quads extra(const Records& records, std::size_t number, std::size_t k) const {
    return gather_by<extra_records>(records.extras.data() + number, &list_[k]);
  }

  /// One of the three records of the values that the neighbours carry.
  [[nodiscard]] HWY_INLINE Quads carried(const Records& records, std::size_t number, std::size_t k) const {
    return gather_by<3>(records.carried.data() + number, &list_[k]);
  }

  HWY_INLINE Separation operator[](std::size_t k) const {
    const float* at = memory_ + floats_per_entry * k;
    return {{load(at), load(at + row), load(at + 2 * row)},
            load(at + 3 * row),
            load(at + 4 * row),
            load(at + 5 * row)};
  }

 private:
  static constexpr std::size_t floats_per_entry = 6;
  static constexpr std::size_t row = width;

  std::span<const std::uint32_t> list_;
  float* memory_ = nullptr;
};

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
