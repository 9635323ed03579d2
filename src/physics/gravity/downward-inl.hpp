// Bringing accepted sources to a node of targets, and to its particles.
#if defined(STARLING_FMM_DOWNWARD) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_DOWNWARD
#undef STARLING_FMM_DOWNWARD
#else
#define STARLING_FMM_DOWNWARD
#endif

#include "physics/gravity/multipole_field-inl.hpp"
#include "physics/gravity/opening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

/// The field is the potential's gradient, which is of one degree less.
inline constexpr int local_order = order + 1;

/// The potential of distant sources about the centre of a node of targets.
struct Local {
  Expansion<float, local_order> terms{};

  /// Of a truncated potential. It adds r^2 / 6 times this, which harmonics cannot hold.
  float laplacian = 0;

  friend bool operator==(const Local&, const Local&) = default;
};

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

/// For the vector of sources that starts at `begin`. The opening test has not touched their moments.
HWY_INLINE void prefetch_moments(const Forest& forest, const NodeList& sources, std::size_t begin) {
  for (std::size_t i = begin; i < std::min(begin + width, sources.count); ++i) {
    const float* terms = forest.moments()[sources.ids[i]].terms.data();
    for (const int term : {0, 16, terms_up_to(order) - 1}) __builtin_prefetch(terms + term);
  }
}

/// M2L, in units of each pair's distance.
inline HWY_NOINLINE void add_to_local(const Forest& forest, const NodeList& sources, const TargetGroup& group,
                                      const Opening& opening, Local& local) {
  if (sources.count == 0) return;
  Expansion<Floats, local_order> sums;
  Floats laplacian = 0.0F;
  prefetch_moments(forest, sources, 0);
  set_zero(sums);
  for (std::size_t i = 0; i < sources.count; i += width) {
    Seen source = look_at(forest, &sources.ids[i], group, opening);
    const Floats inverse = 1.0F / distance_to_centre(source);
    auto moments = gather_moments(forest, &sources.ids[i]);
    prefetch_moments(forest, sources, i + width);
    scale_by_degree<order>(moments, keep(first(sources.count - i), inverse), source.scale * inverse);
    auto harmonics = singular<local_order>(inverse * source.offset);
    if (opening.truncation) {
      const float per_cut = 1 / opening.truncation->cut;
      const Floats r = per_cut / inverse;
      truncate<local_order>(harmonics, r);
      laplacian += keep(both(first(sources.count - i), r < 1.0F),
                        source.mass * (per_cut * per_cut * per_cut) * evaluate(force_split::density, r * r));
    }
    translate<order, local_order>(moments, harmonics, 1.0F, group.place.scale() * inverse, sums);
  }
  add_sums(sums, local.terms);
  local.laplacian += sum(laplacian);
}

/// L2L.
inline HWY_NOINLINE Local inherit(const Local& local, const Node& parent, const Node& child) {
  const Vec3f offset = (parent.centre() - child.centre()).as<float>() * (1 / parent.scale());
  Local moved{recentre<local_order, local_order, float>(local.terms, offset), local.laplacian};
  const float curvature = local.laplacian * parent.scale() * parent.scale() / 3;
  moved.terms[0] += 0.5F * curvature * static_cast<float>(dot(offset, offset));
  add_descent(curvature * offset, moved.terms);
  scale_by_degree<local_order>(moved.terms, 1.0F, child.scale() / parent.scale());
  return moved;
}

/// The targets of one leaf, from its centre.
struct LeafOffsets {
  std::array<float, leaf_size> x{}, y{}, z{};
};

/// L2P. It overwrites up to a vector of targets past the leaf, whose turn comes later.
inline HWY_NOINLINE void evaluate_local(const Local& local, const Node& leaf, const LeafOffsets& offsets,
                                        space::Range range, Targets& targets) {
  if (local == Local{}) {
    for (auto* column : {&targets.potential, &targets.x, &targets.y, &targets.z})
      std::fill_n(&(*column)[range.begin], range.size(), 0.0F);
    return;
  }
  const Floats minus_unit = -1 / leaf.scale();
  for (std::uint32_t k = 0; k < range.size(); k += width) {
    Vectors offset{load(&offsets.x[k]), load(&offsets.y[k]), load(&offsets.z[k])};
    auto field = recentre<1, local_order, Floats>(local.terms, minus_unit * offset);
    Vectors gradient = minus_unit * descent(field) + Floats(local.laplacian / 3) * offset;
    store(field[0] + local.laplacian / 6 * dot(offset, offset), &targets.potential[range.begin + k]);
    store(gradient.x, &targets.x[range.begin + k]);
    store(gradient.y, &targets.y[range.begin + k]);
    store(gradient.z, &targets.z[range.begin + k]);
  }
}

/// M2P. The targets are visited in short passes, whose chains of dependent instructions can overlap.
template <bool truncated>
HWY_NOINLINE void add_to_particles(const Forest& forest, const NodeList& sources, const TargetGroup& group,
                                   const Opening& opening, const LeafOffsets& offsets, space::Range range,
                                   Targets& targets) {
  using AccelerationAndPotential = MultipoleField<order>;
  if (sources.count == 0) return;
  std::array<Potential, leaf_size> sums;
  std::array<Inverted, leaf_size> places;
  std::array<AccelerationAndPotential::Factors, leaf_size> factors;
  AccelerationAndPotential::Factors newton;
  newton.fill(1.0F);
  for (std::uint32_t k = 0; k < range.size(); ++k) sums[k] = {0.0F, spread({})};
  for (std::size_t i = 0; i < sources.count; i += width) {
    Seen source = look_at(forest, &sources.ids[i], group, opening);
    prefetch_moments(forest, sources, i);
    const Mask listed = first(sources.count - i);
    for (std::uint32_t k = 0; k < range.size(); ++k) {
      Vectors offset = source.offset + spread({offsets.x[k], offsets.y[k], offsets.z[k]});
      const Floats squared = dot(offset, offset);
      const Floats inverse = inverse_sqrt(squared);
      const Floats ratio = source.scale * inverse;
      places[k] = {(ratio * inverse) * offset, ratio * ratio, keep(listed, inverse)};
      if constexpr (truncated) factors[k][0] = (1 / opening.truncation->cut) * squared * inverse;
    }
    if constexpr (truncated) {
      for (std::uint32_t k = 0; k < range.size(); ++k)
        factors[k] = truncation_factors<order + 1>(factors[k][0]);
    }
    AccelerationAndPotential field(gather_moments(forest, &sources.ids[i]));
    const Floats unit = 1.0F / source.scale;
    for (std::uint32_t k = 0; k < range.size(); ++k)
      field.add(places[k], unit, truncated ? factors[k] : newton, sums[k]);
  }
  for (std::uint32_t k = 0; k < range.size(); ++k) {
    Vectors gradient = sums[k].gradient;
    const auto [potential, x, y, z] =
        Lanes<float>::sums({sums[k].value.raw, gradient.x.raw, gradient.y.raw, gradient.z.raw});
    targets.potential[range.begin + k] += potential;
    targets.x[range.begin + k] += x;
    targets.y[range.begin + k] += y;
    targets.z[range.begin + k] += z;
  }
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
