// What every loop over neighbours starts from: the separation of a pair, and the kernel.
#if defined(STARLING_SPH_PAIR) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_PAIR
#undef STARLING_SPH_PAIR
#else
#define STARLING_SPH_PAIR
#endif

#include <limits>

#include "sph/group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

HWY_INLINE Floats to_dimension(const Kernel& kernel, Floats length) {
  return kernel.dimension == 3 ? length * length * length
                               : (kernel.dimension == 2 ? length * length : length);
}

struct Weight {
  Floats w, slope;  ///< w(q) and dw/dq. Both vanish from q = 1 on, so a list may hold more than is needed.
};

/// Loops are compiled twice: for the cubic spline in 3D, which most runs use, and for any kernel.
struct CubicSpline {
  static constexpr bool describes(const Kernel& kernel) {
    return kernel.name == KernelName::cubic && kernel.dimension == 3;
  }

  HWY_INLINE static Weight at(const Kernel& /*kernel*/, Floats q) {
    const Floats outer = max(1.0F - q, 0.0F);
    const Floats inner = max(1.0F - 2.0F * q, 0.0F);
    const Floats outer2 = outer * outer;
    const Floats inner2 = inner * inner;
    return {outer2 * outer - 0.5F * inner2 * inner, 3.0F * (inner2 - outer2)};
  }

  /// H^-(dimension + 1), which makes dW/dr of the slope.
  HWY_INLINE static Floats gradient_unit(const Kernel& /*kernel*/, Floats inverse_support) {
    const Floats squared = inverse_support * inverse_support;
    return squared * squared;
  }
};

struct AnyKernel {
  HWY_INLINE static Weight at(const Kernel& kernel, Floats q) {
    Floats pieces = 0.0F, pieces_slope = 0.0F;
    for (const auto& [knot, weight] : kernel.pieces) {
      if (weight == 0) break;
      const Floats base = max(knot - q, 0.0F);
      Floats lower_power = weight;
      for (int n = 1; n < kernel.power; ++n) lower_power *= base;
      pieces += lower_power * base;
      pieces_slope -= static_cast<float>(kernel.power) * lower_power;
    }
    const auto& [c0, c1, c2, c3] = kernel.polynomial;
    const Floats near = min(q, 1.0F);
    const Floats polynomial = c0 + near * (c1 + near * (c2 + near * c3));
    const Floats polynomial_slope = c1 + near * (2 * c2 + near * (3 * c3));
    return {pieces * polynomial, keep(q > 0.0F, pieces_slope * polynomial + pieces * polynomial_slope)};
  }

  HWY_INLINE static Floats gradient_unit(const Kernel& kernel, Floats inverse_support) {
    return inverse_support * to_dimension(kernel, inverse_support);
  }
};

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
