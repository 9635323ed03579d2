#include "mesh/interpolation.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mesh/interpolation.cpp"
#include <hwy/foreach_target.h>

#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::mesh::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

static_assert(cloud_order == 3 && difference_reach == 2);
constexpr std::size_t stencil_size = cloud_order + 2 * difference_reach;

/// Along one axis.
struct Weights {
  std::array<Floats, cloud_order> cloud;
  std::array<Floats, stencil_size> descent;  ///< The cloud's mean, from two points before its first.
};

/// The cloud is that of cloud_weights(), which is built for no target. Momentum is conserved if they agree.
HWY_INLINE Weights weights_at(Floats rest) {
  constexpr float near = near_difference, far = far_difference;
  const Floats a = 0.5F * (1.0F - rest) * (1.0F - rest), b = 0.5F + rest * (1.0F - rest),
               c = 0.5F * rest * rest;
  return {{a, b, c},
          {far * a, near * a + far * b, near * b + far * c, near * (c - a), -near * b - far * a,
           -near * c - far * b, -far * c}};
}

/// The potential about a vector of clouds. Indices count from two points before each cloud's first.
class Stencils {
 public:
  HWY_INLINE Stencils(std::span<const Place> places, const Patch& patch, const float* potential)
      : plane_(patch.area()), line_(patch.size.z) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const Place& place = places[std::min(lane, places.size() - 1)];
      corners_[lane] = potential + patch.index_of(place.first - Vec3<int>::all(difference_reach));
    }
    level_ = four(difference_reach, difference_reach, difference_reach)[0];
  }

  /// The potential may be far larger than its differences, which must not drown in its rounding.
  [[nodiscard]] HWY_INLINE Floats level() const { return level_; }

  /// Of so many points along z, from `z` on, less the level.
  template <std::size_t count>
  [[nodiscard]] HWY_INLINE Floats weigh(std::size_t x, std::size_t y, std::size_t z,
                                        const Floats* weights) const {
    auto values = four(x, y, z);
    Floats sum = weights[0] * (values[0] - level_);
    for (std::size_t k = 1; k < count; ++k) sum += weights[k] * (values[k] - level_);
    return sum;
  }

 private:
  [[nodiscard]] HWY_INLINE std::array<Floats, 4> four(std::size_t x, std::size_t y, std::size_t z) const {
    std::array<Lanes<float>::V, 4> out;
    for (std::size_t k = 0; k < out.size(); k += Lanes<float>::block)
      Lanes<float>::transpose(corners_.data(), x * plane_ + y * line_ + z + k, &out[k]);
    return {out[0], out[1], out[2], out[3]};
  }

  std::size_t plane_, line_;
  std::array<const float*, width> corners_;
  Floats level_;
};

/// The descent of the potential along each axis, and the potential. Meshes are often much finer than the
/// particles, so differences are taken only here.
HWY_INLINE Quads sum_clouds(const Stencils& stencils, const Vectors& rest) {
  constexpr std::size_t rim = difference_reach;
  Weights x = weights_at(rest.x), y = weights_at(rest.y), z = weights_at(rest.z);
  const auto mean_at = [&](std::size_t i, std::size_t j)
                           HWY_ATTR { return stencils.weigh<cloud_order>(i, j, rim, z.cloud.data()); };
  Quads sums{0.0F, 0.0F, 0.0F, 0.0F};
  for (std::size_t j = 0; j < cloud_order; ++j) {
    for (const std::size_t i : {0, 1, 5, 6}) {
      sums.a += x.descent[i] * y.cloud[j] * mean_at(i, rim + j);
      sums.b += y.descent[i] * x.cloud[j] * mean_at(rim + j, i);
    }
    for (std::size_t i = 0; i < cloud_order; ++i) {
      const Floats mean = mean_at(rim + i, rim + j), share = x.cloud[i] * y.cloud[j];
      sums.a += x.descent[rim + i] * y.cloud[j] * mean;
      sums.b += y.descent[rim + j] * x.cloud[i] * mean;
      sums.c += share * (stencils.weigh<4>(rim + i, rim + j, 0, z.descent.data()) +
                         stencils.weigh<3>(rim + i, rim + j, 4, &z.descent[4]));
      sums.d += share * mean;
    }
  }
  return {sums.a, sums.b, sums.c, sums.d + stencils.level()};
}

}  // namespace

void fill_fields(std::span<const Place> places, const Patch& patch, const float* potential,
                 const FieldUnits& units, AccelerationAndPotential* fields) {
  for (std::size_t i = 0; i < places.size(); i += width) {
    const std::span some = places.subspan(i, std::min<std::size_t>(width, places.size() - i));
    const auto rest = [&](int axis) HWY_ATTR {
      return fill_lanes(some.size(), [&](std::size_t lane) { return some[lane].rest[axis]; });
    };
    Quads sums = sum_clouds(Stencils(some, patch, potential), {rest(0), rest(1), rest(2)});
    Vectors acceleration = Floats(units.acceleration) * sums.vector();
    store({acceleration.x, acceleration.y, acceleration.z, units.potential * sums.d + units.potential_offset},
          fields + i);
  }
}

}  // namespace starling::mesh::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::mesh {

HWY_EXPORT(fill_fields);

std::vector<AccelerationAndPotential> interpolate(std::span<const Place> places, const Patch& patch,
                                                  std::span<const float> potential, const FieldUnits& units) {
  std::vector<AccelerationAndPotential> fields(places.size() + simd::max_width);
  HWY_DYNAMIC_DISPATCH(fill_fields)(places, patch, potential.data(), units, fields.data());
  fields.resize(places.size());
  return fields;
}

}  // namespace starling::mesh
#endif
