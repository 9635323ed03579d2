// What REMIX's gradient loop leaves for its force loop, and the kernels that both need.
#if defined(STARLING_REMIX_RECORDS) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_REMIX_RECORDS
#undef STARLING_REMIX_RECORDS
#else
#define STARLING_REMIX_RECORDS
#endif

#include <array>

#include "physics/hydro/loops/terms-inl.hpp"
#include "simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE::remix {

/// By rows.
struct Matrix {
  Vectors x, y, z;

  HWY_INLINE Vectors operator*(const Vectors& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
};

HWY_INLINE Matrix zero_matrix() { return {spread({}), spread({}), spread({})}; }

/// Adds a b^T.
HWY_INLINE void add_product(Matrix& matrix, const Vectors& a, const Vectors& b) {
  matrix.x += a.x * b;
  matrix.y += a.y * b;
  matrix.z += a.z * b;
}

/// A particle's reproducing kernel is (a + b . r) W, for the mean W of a pair's two kernels. Its gradient is
/// (a + b . r) grad W + (c + m r) W: Sandnes et al. (2025), equation 28. All four are multiplied by
/// `fullness`, which falls from 1 to 0 beside a vacuum, where the plain gradient takes over.
struct Gradients {
  Floats a;
  Vectors b, c;
  Matrix m;
  Floats fullness, balsara;
  Vectors support, density, energy;  ///< Their gradients. The last two are within one material.
  Matrix velocity;                   ///< Each row is the gradient of one component.

  [[nodiscard]] HWY_INLINE std::array<Quads, extra_records> packed() const {
    const auto join = [](const Vectors& v, Floats last) HWY_ATTR { return Quads{v.x, v.y, v.z, last}; };
    return {join(b, a),
            join(c, fullness),
            join(m.x, density.x),
            join(m.y, density.y),
            join(m.z, density.z),
            join(support, balsara),
            join(velocity.x, energy.x),
            join(velocity.y, energy.y),
            join(velocity.z, energy.z)};
  }

  /// From `record(number)`.
  HWY_INLINE static Gradients unpacked(const auto& record) {
    std::array<Quads, extra_records> q{record(0), record(1), record(2), record(3), record(4),
                                       record(5), record(6), record(7), record(8)};
    return {.a = q[0].d,
            .b = q[0].vector(),
            .c = q[1].vector(),
            .m = {q[2].vector(), q[3].vector(), q[4].vector()},
            .fullness = q[1].d,
            .balsara = q[5].d,
            .support = q[5].vector(),
            .density = {q[2].d, q[3].d, q[4].d},
            .energy = {q[6].d, q[7].d, q[8].d},
            .velocity = {q[6].vector(), q[7].vector(), q[8].vector()}};
  }
};

/// One of the targets' own extra records.
HWY_INLINE Quads own_extra(const Group& group, const PredictedGas& predicted, std::size_t number) {
  std::array<std::uint32_t, width> index;
  for (std::size_t lane = 0; lane < width; ++lane)
    index[lane] = group.updates[std::min(lane, group.updates.size() - 1)].index;
  return gather<extra_records>(predicted.extras.data() + number, index.data());
}

HWY_INLINE void set_extra(const Group& group, PredictedGas& predicted, std::size_t number,
                          const Quads& values) {
  std::array<simd::Quad, width> lanes;
  store(values, lanes.data());
  for (std::size_t lane = 0; const Update& update : group.updates)
    predicted.extras[extra_records * update.index + number] = lanes[lane++];
}

/// One particle's kernel at a pair's distance.
struct KernelValues {
  Floats w;
  Floats slope;       ///< dW/dr over r.
  Floats by_support;  ///< dW/dH.
};

/// Both kernels of each of a group's pairs. They last until the next are made in the same scratch.
class PairKernels {
 public:
  template <class Shape>
  static PairKernels of(const Kernel& kernel, const Pairs& pairs, Floats inverse_support, Scratch& scratch) {
    simd::make_room(2 * values * pairs.size(), scratch.kernels);
    float* memory = simd::aligned_start(scratch.kernels);
    const int dimension = Shape::dimension(kernel);
    const auto put = [&](const Separation& r, Floats inverse, float* to) HWY_ATTR {
      const Floats q = r.distance * inverse, unit = kernel.norm * gradient_unit(dimension, inverse);
      auto [w, slope] = Shape::at(kernel, q);
      store(kernel.norm * to_dimension(kernel, inverse) * w, to);
      store(unit * slope * r.inverse, to + width);
      store(unit * (-static_cast<float>(dimension) * w - q * slope), to + 2 * width);
    };
    for (std::size_t k = 0; k < pairs.size(); k += width) {
      Separation r = pairs[k];
      put(r, inverse_support, memory + 2 * values * k);
      put(r, r.inverse_support, memory + 2 * values * k + values * width);
    }
    return PairKernels(memory);
  }

  [[nodiscard]] HWY_INLINE KernelValues own(std::size_t k) const { return at(memory_ + 2 * values * k); }
  [[nodiscard]] HWY_INLINE KernelValues other(std::size_t k) const {
    return at(memory_ + 2 * values * k + values * width);
  }

 private:
  static constexpr std::size_t values = 3;

  explicit PairKernels(const float* memory) : memory_(memory) {}
  HWY_INLINE static KernelValues at(const float* from) {
    return {load(from), load(from + width), load(from + 2 * width)};
  }

  const float* memory_;
};

}  // namespace starling::sph::HWY_NAMESPACE::remix
HWY_AFTER_NAMESPACE();

#endif
