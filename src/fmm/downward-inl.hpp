// Bringing accepted sources to a node of sinks, and to its particles.
#if defined(STARLING_FMM_DOWNWARD) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_DOWNWARD
#undef STARLING_FMM_DOWNWARD
#else
#define STARLING_FMM_DOWNWARD
#endif

#include "fmm/opening-inl.hpp"
#include "fmm/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

using Local = Expansion<float, order>;

HWY_INLINE Expansion<Floats, order> gather_moments(const Forest& forest, const NodeId* ids) {
  constexpr std::size_t stride = sizeof(Moments) / sizeof(simd::Quad);
  static_assert(terms_up_to(order) == 4 * stride, "An even order needs a last, partial quad.");
  const auto* quads = reinterpret_cast<const simd::Quad*>(forest.moments().data());
  Expansion<Floats, order> moments;
#pragma GCC unroll 32
  for (std::size_t q = 0; q < stride; ++q) {
    auto [a, b, c, d] = gather<stride>(quads + q, ids);
    moments[4 * q] = a;
    moments[4 * q + 1] = b;
    moments[4 * q + 2] = c;
    moments[4 * q + 3] = d;
  }
  return moments;
}

/// M2L, in units of each pair's distance.
inline HWY_NOINLINE void add_to_local(const Forest& forest, const NodeList& sources, const Target& target,
                                      const Opening& opening, Local& local) {
  if (sources.count == 0) return;
  Expansion<Floats, order> sums;
  set_zero(sums);
  for (std::size_t i = 0; i < sources.count; i += width) {
    Seen source = look_at(forest, &sources.ids[i], target, opening);
    const Floats inverse = 1.0F / distance_to_centre(source);
    auto moments = gather_moments(forest, &sources.ids[i]);
    scale_by_degree<order>(moments, keep(first(sources.count - i), inverse), source.scale * inverse);
    auto harmonics = singular<order>(inverse * source.offset, 1.0F);
    if (opening.truncation) truncate<order>(harmonics, (0.5F / opening.truncation->split) / inverse);
    auto terms = translate<order, order>(moments, harmonics);
    scale_by_degree<order>(terms, Floats(1.0F), target.place.scale() * inverse);
#pragma GCC unroll 128
    for (std::size_t t = 0; t < sums.size(); ++t) sums[t] += terms[t];
  }
  for (std::size_t t = 0; t < sums.size(); ++t) local[t] += sum(sums[t]);
}

/// L2L.
inline HWY_NOINLINE Local inherit(const Local& local, const Node& parent, const Node& child) {
  const Vec3f offset = (parent.centre() - child.centre()).as<float>() * (1 / parent.scale());
  Local moved = recentre<order, order, float>(local, offset);
  scale_by_degree<order>(moved, 1.0F, child.scale() / parent.scale());
  return moved;
}

/// The sinks of one leaf, from its centre.
struct LeafOffsets {
  std::array<float, leaf_size> x{}, y{}, z{};
};

/// L2P. It overwrites up to a vector of sinks past the leaf, whose turn comes later.
inline HWY_NOINLINE void evaluate_local(const Local& local, const Node& leaf, const LeafOffsets& offsets,
                                        space::Range range, Sinks& sinks) {
  const Floats minus_unit = -1 / leaf.scale();
  for (std::uint32_t k = 0; k < range.size(); k += width) {
    Vectors offset{load(&offsets.x[k]), load(&offsets.y[k]), load(&offsets.z[k])};
    auto field = recentre<1, order, Floats>(local, minus_unit * offset);
    Vectors gradient = minus_unit * descent(field);
    store(field[0], &sinks.potential[range.begin + k]);
    store(gradient.x, &sinks.x[range.begin + k]);
    store(gradient.y, &sinks.y[range.begin + k]);
    store(gradient.z, &sinks.z[range.begin + k]);
  }
}

/// M2P, in units of each source's scale.
inline HWY_NOINLINE void add_to_particles(const Forest& forest, const NodeList& sources, const Target& target,
                                          const Opening& opening, const LeafOffsets& offsets,
                                          space::Range range, Sinks& sinks) {
  if (sources.count == 0) return;
  std::array<Expansion<Floats, 1>, leaf_size> sums;
  for (std::uint32_t k = 0; k < range.size(); ++k) set_zero(sums[k]);
  for (std::size_t i = 0; i < sources.count; i += width) {
    Seen source = look_at(forest, &sources.ids[i], target, opening);
    auto moments = gather_moments(forest, &sources.ids[i]);
    const Floats unit = 1.0F / source.scale;
    const Floats weight = keep(first(sources.count - i), unit);
    for (std::uint32_t k = 0; k < range.size(); ++k) {
      Vectors offset = unit * (source.offset + spread({offsets.x[k], offsets.y[k], offsets.z[k]}));
      const Floats inverse = inverse_sqrt(dot(offset, offset));
      auto harmonics = singular<order>(offset, inverse);
      if (opening.truncation)
        truncate<order>(harmonics, (0.5F / opening.truncation->split) * source.scale / inverse);
      auto field = translate<1, order>(moments, harmonics);
      scale_by_degree<1>(field, weight, unit);
      for (std::size_t t = 0; t < field.size(); ++t) sums[k][t] += field[t];
    }
  }
  for (std::uint32_t k = 0; k < range.size(); ++k) {
    const Vec3f total = sum(descent(sums[k]));
    sinks.potential[range.begin + k] += sum(sums[k][0]);
    sinks.x[range.begin + k] -= total.x;
    sinks.y[range.begin + k] -= total.y;
    sinks.z[range.begin + k] -= total.z;
  }
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
