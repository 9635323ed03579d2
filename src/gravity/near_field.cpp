#include "gravity/near_field.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gravity/near_field.cpp"
#include <hwy/foreach_target.h>

#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::gravity::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// What stands in for m / r and m / r^3.
struct Pull {
  Floats potential, force;
};

HWY_INLINE Pull newton(Floats mass, Floats squared) {
  const Floats inverse = inverse_sqrt(squared);
  const Floats potential = mass * inverse;
  return {potential, potential * (inverse * inverse)};
}

/// For a mass spread out as a Wendland C2 kernel of the given support.
HWY_INLINE Pull softened(Floats mass, Floats squared, Floats support) {
  const Floats inverse = 1.0F / support;
  const Floats q2 = squared * inverse * inverse;
  const Floats q = sqrt(q2);
  const Floats potential = 3.0F - q2 * (7.0F + q2 * (-21.0F + q * (28.0F + q * (-15.0F + 3.0F * q))));
  const Floats force = 14.0F + q2 * (-84.0F + q * (140.0F + q * (-90.0F + 21.0F * q)));
  const Pull outside = newton(mass, squared);
  const Floats unit = mass * inverse;
  return {select(q2 < 1.0F, unit * potential, outside.potential),
          select(q2 < 1.0F, unit * inverse * inverse * force, outside.force)};
}

struct Gathered {
  std::uint32_t count = 0;
  std::uint32_t own_start = 0;  ///< Plus a sink's slot, modulo 2^32, is that sink's own place.
  float softening = 0;          ///< The largest.
};

Gathered gather_sources(const fmm::Forest& forest, std::span<const fmm::NodeId> leaves, double time,
                        space::CellId own_cell, std::uint32_t own_slot, NearScratch& out) {
  simd::make_room(leaves.size() * fmm::leaf_size, out.x, out.y, out.z, out.mass, out.softening);
  const Vec3d origin = forest.sources(own_cell).position[own_slot];
  Gathered gathered;
  for (const fmm::NodeId id : leaves) {
    const auto [cell, begin] = forest.link(id);
    const fmm::Sources& sources = forest.sources(cell);
    const auto count = static_cast<std::uint32_t>(forest.nodes()[id].count);
    const Floats age = static_cast<float>(time - sources.time);
    for (std::uint32_t k = 0; k < count; k += width) {
      const std::uint32_t from = begin + k;
      const std::uint32_t to = gathered.count + k;
      store(load_relative(&sources.position.x[from], origin.x) + age * load(&sources.vx[from]), &out.x[to]);
      store(load_relative(&sources.position.y[from], origin.y) + age * load(&sources.vy[from]), &out.y[to]);
      store(load_relative(&sources.position.z[from], origin.z) + age * load(&sources.vz[from]), &out.z[to]);
      store(load(&sources.mass[from]), &out.mass[to]);
      store(load(&sources.softening[from]), &out.softening[to]);
    }
    if (cell == own_cell && own_slot - begin < count) gathered.own_start = gathered.count - begin;
    gathered.softening = std::max(gathered.softening, forest.nodes()[id].softening);
    gathered.count += count;
  }
  for (auto* field : {&out.x, &out.y, &out.z, &out.mass, &out.softening}) store(0.0F, &(*field)[gathered.count]);
  return gathered;
}

struct Field {
  Floats potential;
  Vectors gradient;
};

HWY_INLINE void add(const Pull& pull, const Vectors& offset, Field& field) {
  field.potential += pull.potential;
  field.gradient += pull.force * offset;
}

/// The field at the gathered particle `self`. Few vectors hold a softened pair, so those take a branch.
HWY_INLINE Field field_at(std::uint32_t self, const Gathered& gathered, const NearScratch& near) {
  const Vectors place = spread({near.x[self], near.y[self], near.z[self]});
  const Floats softened_within = gathered.softening * gathered.softening;
  Field field{0.0F, spread({})};
  for (std::size_t i = 0; i < gathered.count; i += width) {
    const Vectors offset = Vectors{load(&near.x[i]), load(&near.y[i]), load(&near.z[i])} - place;
    const Floats squared = dot(offset, offset);
    if (any(squared < softened_within)) [[unlikely]] {
      const auto is_self = hn::Eq(count_from(static_cast<std::uint32_t>(i)), hn::Set(IndexTag{}, self));
      const Floats mass = select(hn::RebindMask(FloatTag{}, is_self), 0.0F, load(&near.mass[i]));
      add(softened(mass, squared, max(load(&near.softening[i]), near.softening[self])), offset, field);
    } else {
      add(newton(load(&near.mass[i]), squared), offset, field);
    }
  }
  return field;
}

}  // namespace

void sum_pairs(const fmm::Forest& forest, double time, fmm::Sinks& sinks, NearScratch& scratch) {
  for (const auto& [range, near] : sinks.leaves) {
    const auto leaves = std::span(sinks.near).subspan(near.begin, near.size());
    const Gathered gathered = gather_sources(forest, leaves, time, sinks.cell, sinks.slot[range.begin], scratch);
    for (std::uint32_t k = range.begin; k < range.end; ++k) {
      const Field field = field_at(gathered.own_start + sinks.slot[k], gathered, scratch);
      sinks.potential[k] += sum(field.potential);
      sinks.x[k] += sum(field.gradient.x);
      sinks.y[k] += sum(field.gradient.y);
      sinks.z[k] += sum(field.gradient.z);
    }
  }
}

}  // namespace starling::gravity::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::gravity {

HWY_EXPORT(sum_pairs);

void add_near_field(const fmm::Forest& forest, double time, fmm::Sinks& sinks, NearScratch& scratch) {
  HWY_DYNAMIC_DISPATCH(sum_pairs)(forest, time, sinks, scratch);
}

}  // namespace starling::gravity
#endif
