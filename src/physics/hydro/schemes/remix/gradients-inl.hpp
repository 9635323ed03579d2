// REMIX's density loop, and its loop for gradients and reproducing kernels.
#if defined(STARLING_REMIX_GRADIENTS) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_REMIX_GRADIENTS
#undef STARLING_REMIX_GRADIENTS
#else
#define STARLING_REMIX_GRADIENTS
#endif

#include "physics/hydro/schemes/remix/records-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE::remix {

/// The density is evolved, so this loop finds only the sum of V W and its gradient. It leaves them in the
/// `grad_h` and in the first extra record.
struct Normalisation {
  struct DensitySums {
    Floats sum = 0.0F;
    Vectors gradient = spread({});

    // NOLINTNEXTLINE(modernize-use-equals-default): that one would be built for no target.
    HWY_INLINE DensitySums() {}

    HWY_INLINE void add(const DensityPair& pair) {
      sum += pair.gradient.a * pair.w;
      gradient += (pair.gradient.a * pair.slope * pair.r.inverse) * pair.r.offset;
    }
  };

  HWY_INLINE static void finish_density(const DensitySums& sums, SolvedGroup& solved) {
    const Kernel& kernel = solved.task.hydro.kernel;
    PredictedGas& predicted = *solved.task.work.predicted;
    const Floats inverse_support = 1.0F / solved.support;
    Vectors gradient = (kernel.norm * gradient_unit(kernel.dimension, inverse_support)) * sums.gradient;
    solved.thermal.a = solved.group.own(predicted.thermal).a;
    solved.switches.a = kernel.norm * to_dimension(kernel, inverse_support) * sums.sum;
    set_extra(solved.group, predicted, 0, {gradient.x, gradient.y, gradient.z, 0.0F});
  }
};

/// Of a symmetric matrix with entries near 1. It is zero where the matrix has next to no inverse.
HWY_INLINE Matrix inverse_or_zero(const Matrix& m) {
  Matrix adjugate{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  const Floats determinant = dot(m.x, adjugate.x), trace = m.x.x + m.y.y + m.z.z;
  const Floats scale = keep(determinant > max(1e-7F * trace * trace * trace, 1e-30F), 1.0F / determinant);
  return {scale * adjugate.x, scale * adjugate.y, scale * adjugate.z};
}

class GradientGroup {
 public:
  HWY_INLINE GradientGroup(const LoopTask& task, const Group& group, const Pairs& pairs)
      : task_(task),
        records_(task.scratch.records),
        predicted_(*task.work.predicted),
        group_(group),
        pairs_(pairs),
        support_(group.each([&](std::uint32_t i) { return predicted_.support[i]; })),
        inverse_support_(1.0F / support_),
        kernels_(instance_for<PairKernels>(task.hydro.kernel)(task.hydro.kernel, pairs, inverse_support_,
                                                              task.scratch)) {}

  HWY_INLINE void run() {
    Gradients found;
    differentiate(found);
    reproduce(found);
    for (std::size_t number = 0; const Quads& record : found.packed())
      set_extra(group_, predicted_, number++, record);
  }

 private:
  /// With the particle's own kernel, normalised so that constants have no gradient.
  HWY_NOINLINE void differentiate(Gradients& found) const {
    Quads motion = group_.own(predicted_.motion), own = group_.own(predicted_.gradient),
          thermal = group_.own(predicted_.thermal);
    const Floats inverse_sum = 1.0F / group_.own(predicted_.switches).a;
    Vectors skew = inverse_sum * own_extra(group_, predicted_, 0).vector();
    Vectors support = spread({}), density = spread({}), energy = spread({});
    Matrix velocity = zero_matrix();
    for (std::size_t k = 0; k < pairs_.size(); k += width) {
      Separation r = pairs_[k];
      KernelValues kernel = kernels_.own(k);
      Quads other = pairs_.from(records_.gradient, k);
      Vectors weight = (other.a * inverse_sum) * (kernel.slope * r.offset - kernel.w * skew);
      const Mask is_alike = abs(other.d - own.d) < 0.5F;
      support += (1.0F / r.inverse_support - support_) * weight;
      density += keep(is_alike, pairs_.from(records_.thermal, k).a - thermal.a) * weight;
      energy += keep(is_alike, other.b - own.b) * weight;
      add_product(velocity, pairs_.from(records_.motion, k).vector() - motion.vector(), weight);
    }
    found.support = support;
    found.density = density;
    found.energy = energy;
    found.velocity = velocity;

    const Floats compression = abs(velocity.x.x + velocity.y.y + velocity.z.z);
    Vectors curl{velocity.z.y - velocity.y.z, velocity.x.z - velocity.z.x, velocity.y.x - velocity.x.y};
    const Floats noise = (1e-4F * task_.hydro.kernel.support_ratio) * thermal.c * inverse_support_;
    found.balsara = keep(compression > 0.0F, compression / (compression + sqrt(dot(curl, curl)) + noise));
  }

  /// Finds A and B such that the sum of V A (1 + B . x) W is 1 and its first moment 0, and then their
  /// gradients, by differentiating those two conditions. Lengths are in units of the support.
  HWY_NOINLINE void reproduce(Gradients& found) const {
    const Kernel& kernel = task_.hydro.kernel;
    Floats m0 = 0.0F;
    Vectors m1 = spread({});
    Matrix m2 = zero_matrix();
    for (std::size_t k = 0; k < pairs_.size(); k += width) {
      Vectors x = inverse_support_ * pairs_[k].offset;
      const Floats weight =
          0.5F * pairs_.from(records_.gradient, k).a * (kernels_.own(k).w + kernels_.other(k).w);
      m0 += weight;
      m1 += weight * x;
      add_product(m2, weight * x, x);
    }
    if (kernel.dimension < 3) m2.z.z = m2.x.x;
    if (kernel.dimension < 2) m2.y.y = m2.x.x;
    Matrix inverse = inverse_or_zero(m2);
    Vectors b = -1.0F * (inverse * m1);
    const Floats inverse_a = max(m0 + dot(b, m1), 1e-3F * m0), a = 1.0F / inverse_a;

    Vectors squares = spread({});
    Matrix moments = zero_matrix();
    for (std::size_t k = 0; k < pairs_.size(); k += width) {
      Vectors offset = pairs_[k].offset, x = inverse_support_ * offset;
      KernelValues own = kernels_.own(k);
      const Floats linear = 1.0F + dot(b, x);
      const Floats weight = 0.5F * pairs_.from(records_.gradient, k).a * support_ * linear;
      Vectors gradient =
          weight * ((own.slope + kernels_.other(k).slope) * offset + own.by_support * found.support);
      squares += linear * gradient;
      add_product(moments, gradient, x);
    }
    add_product(moments, b, m1);
    moments.x.x += inverse_a;
    if (kernel.dimension > 1) moments.y.y += inverse_a;
    if (kernel.dimension > 2) moments.z.z += inverse_a;
    Vectors gradient_a = (-1.0F * a * a) * (squares + (2.0F * inverse_a) * b);
    Matrix m{(-1.0F * a) * (inverse * moments.x), (-1.0F * a) * (inverse * moments.y),
             (-1.0F * a) * (inverse * moments.z)};
    add_product(m, gradient_a, b);

    // h |B| passes 0.8 at a free surface.
    const Floats excess = max(sqrt(dot(b, b)) / kernel.support_ratio - 0.8F, 0.0F);
    found.fullness = keep(excess < 2.0F, exp(-12.5F * excess * excess));
    const Floats per_length = found.fullness * inverse_support_, per_area = per_length * inverse_support_;
    found.a = found.fullness * a;
    found.b = (per_length * a) * b;
    found.c = per_length * (gradient_a + a * b);
    found.m = {per_area * m.x, per_area * m.y, per_area * m.z};
  }

  const LoopTask& task_;
  const Records& records_;
  PredictedGas& predicted_;
  const Group& group_;
  const Pairs& pairs_;
  Floats support_, inverse_support_;
  PairKernels kernels_;
};

inline void gradient_loop(const LoopTask& task) {
  for (Batch& batch : task.work.batches) {
    recall_lists(task.work, batch, task.scratch);
    load_records(Loop::gradient, *task.hydro.scheme, task.work, batch.tile, task.scratch.records);
    for (std::uint32_t number = 0; number < groups_in(batch); ++number) {
      const Group group = group_at(number, batch, task.work, task.scratch);
      const Pairs pairs(group, group.places(batch.tile, *task.work.predicted), task.scratch);
      GradientGroup(task, group, pairs).run();
    }
  }
}

}  // namespace starling::sph::HWY_NAMESPACE::remix
HWY_AFTER_NAMESPACE();

#endif
