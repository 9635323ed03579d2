// Moving data between arrays and lanes.
#if defined(STARLING_SIMD_MEMORY) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SIMD_MEMORY
#undef STARLING_SIMD_MEMORY
#else
#define STARLING_SIMD_MEMORY
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

HWY_INLINE Floats load(const float* from) { return hn::LoadU(FloatTag{}, from); }
HWY_INLINE Indices load(const std::uint32_t* from) { return hn::LoadU(IndexTag{}, from); }
HWY_INLINE Indices load(const std::uint16_t* from) {
  return hn::PromoteTo(IndexTag{}, hn::LoadU(hn::Rebind<std::uint16_t, IndexTag>{}, from));
}
HWY_INLINE void store(Floats value, float* to) { hn::StoreU(value.raw, FloatTag{}, to); }
HWY_INLINE void store(Indices value, std::uint32_t* to) { hn::StoreU(value, IndexTag{}, to); }
HWY_INLINE Indices count_from(std::uint32_t start) {
  return hn::Add(hn::Iota(IndexTag{}, 0), hn::Set(IndexTag{}, start));
}

/// A vector's lanes, for scalar code.
using Unpacked = std::array<float, width>;

HWY_INLINE Unpacked unpack(Floats value) {
  Unpacked lanes;
  store(value, lanes.data());
  return lanes;
}

/// For what has no vector form.
template <class Function>
HWY_INLINE Floats each_lane(Floats value, const Function& function) {
  Unpacked lanes = unpack(value);
  for (float& lane : lanes) lane = function(lane);
  return load(lanes.data());
}

/// value(lane) in the first `count` lanes, of which there is at least one. The others repeat the last.
template <class Value>
HWY_INLINE Floats fill_lanes(std::size_t count, const Value& value) {
  Unpacked values;
  for (std::size_t lane = 0; lane < width; ++lane) values[lane] = value(std::min(lane, count - 1));
  return load(values.data());
}

struct VectorLanes {
  Unpacked x, y, z;

  Vec3f operator[](std::size_t lane) const { return {x[lane], y[lane], z[lane]}; }
};

HWY_INLINE VectorLanes unpack(const Vectors& value) {
  return {unpack(value.x), unpack(value.y), unpack(value.z)};
}

/// Coordinates less an origin, rounded to float only after the subtraction.
HWY_INLINE Floats load_relative(const double* from, double origin) {
#if HWY_TARGET == HWY_SCALAR
  return static_cast<float>(*from - origin);
#else
  const hn::Half<FloatTag> half;
  const hn::Rebind<double, decltype(half)> wide;
  const auto lower = hn::Sub(hn::LoadU(wide, from), hn::Set(wide, origin));
  const auto upper = hn::Sub(hn::LoadU(wide, from + width / 2), hn::Set(wide, origin));
  return hn::Combine(FloatTag{}, hn::DemoteTo(half, upper), hn::DemoteTo(half, lower));
#endif
}

/// A Quad in each lane. Most hold a vector and a scalar.
struct Quads {
  Floats a, b, c, d;

  [[nodiscard]] HWY_INLINE Vectors vector() const { return {a, b, c}; }
};

/// To a vector's worth of consecutive records.
template <class Record>
HWY_INLINE void store(const Quads& value, Record* to) {
  static_assert(sizeof(Record) == sizeof(Quad));
  hn::StoreInterleaved4(value.a.raw, value.b.raw, value.c.raw, value.d.raw, FloatTag{},
                        reinterpret_cast<float*>(to));
}

HWY_INLINE const Quad& quad_at(const Quad* quads, std::size_t bytes) {
  return *reinterpret_cast<const Quad*>(reinterpret_cast<const std::byte*>(quads) + bytes);
}

#if HWY_TARGET != HWY_SCALAR
/// The quads of every fourth index, side by side.
template <std::size_t unit, class Tag>
HWY_INLINE hn::Vec<Tag> load_row(Tag tag, const Quad* quads, const std::uint32_t* index) {
  constexpr std::size_t lanes = hn::MaxLanes(Tag{});
  if constexpr (lanes == 4) {
    return hn::Load(tag, &quad_at(quads, unit * *index).a);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_row<unit>(half, quads, index + lanes / 2),
                       load_row<unit>(half, quads, index));
  }
}
#endif

/// The quad at `unit * index[lane]` bytes, in each lane. Loading and transposing beats the hardware's gather
/// severalfold.
template <std::size_t unit>
HWY_INLINE Quads gather_by(const Quad* quads, const std::uint32_t* index) {
#if HWY_TARGET == HWY_SCALAR
  const Quad& quad = quad_at(quads, unit * *index);
  return {quad.a, quad.b, quad.c, quad.d};
#else
  const FloatTag tag;
  const auto row0 = load_row<unit>(tag, quads, index);
  const auto row1 = load_row<unit>(tag, quads, index + 1);
  const auto row2 = load_row<unit>(tag, quads, index + 2);
  const auto row3 = load_row<unit>(tag, quads, index + 3);
  const auto ab02 = hn::InterleaveLower(tag, row0, row2);
  const auto ab13 = hn::InterleaveLower(tag, row1, row3);
  const auto cd02 = hn::InterleaveUpper(tag, row0, row2);
  const auto cd13 = hn::InterleaveUpper(tag, row1, row3);
  return {hn::InterleaveLower(tag, ab02, ab13), hn::InterleaveUpper(tag, ab02, ab13),
          hn::InterleaveLower(tag, cd02, cd13), hn::InterleaveUpper(tag, cd02, cd13)};
#endif
}

/// quads[stride * index[lane]] in each lane.
template <std::size_t stride = 1>
HWY_INLINE Quads gather(const Quad* quads, const std::uint32_t* index) {
  return gather_by<stride * sizeof(Quad)>(quads, index);
}

/// A bit for each lane, from the lowest on.
using MaskBits = std::conditional_t<(width > 8), std::uint16_t, std::uint8_t>;

HWY_INLINE MaskBits bits_of(Mask mask) {
  std::array<MaskBits, 8 / sizeof(MaskBits)> bits{};
  hn::StoreMaskBits(FloatTag{}, mask, reinterpret_cast<std::uint8_t*>(bits.data()));
  return bits[0];
}

/// Writes the lanes that a mask picks, packed together. It may overwrite a whole vector's worth of memory.
class Picker {
 public:
#if HWY_TARGET == HWY_AVX2
  // Highway's own Compress rebuilds its table on the stack at every call when GCC compiles it for AVX2.
  HWY_INLINE explicit Picker(Mask mask) : Picker(bits_of(mask)) {}
  HWY_INLINE explicit Picker(MaskBits bits)
      : order_(load(orders[bits].data())), count_(static_cast<std::uint32_t>(hwy::PopCount(bits))) {}
  HWY_INLINE void write(Indices value, std::uint32_t* to) const {
    store(hn::TableLookupLanes(value, hn::IndicesFromVec(IndexTag{}, order_)), to);
  }
  /// The numbers of the picked lanes, plus `base`, which is the same in every lane.
  HWY_INLINE void write_numbers(Indices base, std::uint32_t* to) const { store(hn::Add(order_, base), to); }
#else
  HWY_INLINE explicit Picker(Mask mask)
      : mask_(mask), count_(static_cast<std::uint32_t>(hn::CountTrue(FloatTag{}, mask))) {}
  HWY_INLINE explicit Picker(MaskBits bits)
      : mask_(hn::LoadMaskBits(FloatTag{},
                               std::bit_cast<std::array<std::uint8_t, 8> >(std::uint64_t{bits}).data())),
        count_(static_cast<std::uint32_t>(hwy::PopCount(bits))) {}
  HWY_INLINE void write(Indices value, std::uint32_t* to) const {
    // Not CompressStore: on Zen 4, packing straight into memory is microcoded and many times slower.
    store(hn::Compress(value, hn::RebindMask(IndexTag{}, mask_)), to);
  }
  HWY_INLINE void write_numbers(Indices base, std::uint32_t* to) const {
    write(hn::Add(count_from(0), base), to);
  }
#endif
  HWY_INLINE void write(Floats value, float* to) const {
    write(hn::BitCast(IndexTag{}, value.raw), reinterpret_cast<std::uint32_t*>(to));
  }
  [[nodiscard]] HWY_INLINE std::uint32_t count() const { return count_; }

 private:
#if HWY_TARGET == HWY_AVX2
  alignas(32) static constexpr auto orders = [] {
    std::array<std::array<std::uint32_t, 8>, 256> table{};
    for (unsigned bits = 0; bits < table.size(); ++bits) {
      for (unsigned lane = 0, picked = 0; lane < 8; ++lane) {
        if ((bits >> lane & 1U) != 0) table[bits][picked++] = lane;
      }
    }
    return table;
  }();
  Indices order_;
#else
  Mask mask_;
#endif
  std::uint32_t count_;
};

/// Writes the picked indices at `end`, and returns the new end.
HWY_INLINE std::uint32_t* append(const auto& mask, Indices value, std::uint32_t* end) {
  Picker picker(mask);
  picker.write(value, end);
  return end + picker.count();
}

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
