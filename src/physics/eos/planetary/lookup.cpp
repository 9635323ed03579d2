// The materials' equations of state, with one particle in each lane.
#include <algorithm>
#include <bit>
#include <cmath>

#include "physics/eos/planetary/materials.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/eos/planetary/lookup.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.hpp"
#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::eos::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;
using simd::Quad;
using IntTag = hn::RebindToSigned<FloatTag>;
using Ints = hn::Vec<IntTag>;

/// In SI units. A lookup may replace the energy.
struct Lookup {
  const Conversions& conversions;
  Detail detail;
  Floats density, energy, entropy;

  Floats pressure_over_density = 0.0F, sound_speed = 0.0F, temperature = 0.0F;
  Floats outside = 0.0F;  ///< 1 beyond a table's range.
};

HWY_INLINE Ints ints(std::int32_t value) { return hn::Set(IntTag{}, value); }
HWY_INLINE Ints truncated(Floats value) { return hn::ConvertTo(IntTag{}, value.raw); }
HWY_INLINE Floats mix(Floats from, Floats to, Floats share) { return from + share * (to - from); }
HWY_INLINE Mask is_beyond(Floats share) { return either(share < 0.0F, share > 1.0F); }

using Nodes = std::array<std::uint32_t, width>;

HWY_INLINE Nodes unpacked(Ints index) {
  Nodes lanes;
  store(hn::BitCast(IndexTag{}, index), lanes.data());
  return lanes;
}

/// WoMa's mixture of hydrogen and helium gives the temperature. The entropy is P / rho^gamma, in the user's
/// units.
void look_up(const IdealMaterial& /*material*/, Lookup& gas) {
  constexpr float heat_capacity = 9093.98F;
  const Conversions& units = gas.conversions;
  gas.pressure_over_density = (units.gamma - 1) * gas.energy;
  gas.sound_speed = sqrt(units.gamma * gas.pressure_over_density);
  if (gas.detail != Detail::full) return;
  gas.temperature = gas.energy / heat_capacity;
  const Floats log_density =
      log(gas.density) + static_cast<float>(std::log(units.user_density / units.density));
  const auto log_unit = static_cast<float>(std::log(units.user_energy / units.energy * units.output_entropy));
  gas.entropy = gas.pressure_over_density * exp(log_unit + (1 - units.gamma) * log_density);
}

/// Melosh (2007), appendix 1. The speeds of sound are the derivatives of its two pressures along an adiabat.
void look_up(const Tillotson& m, Lookup& gas) {
  const Floats u = gas.energy, volume = 1.0F / gas.density;
  const Floats eta = gas.density / m.density, mu = eta - 1.0F, nu = m.density * volume - 1.0F;
  const Floats heat = u / (m.energy * eta * eta), damping = 1.0F / (1.0F + heat);

  // Each is a pressure over the density.
  Floats cold = (m.a + m.b * damping) * u + (m.bulk_a + m.bulk_b * mu) * mu * volume;
  if (m.eta_min > 0)
    cold *=
        select(eta < m.eta_min, keep(eta > m.eta_zero, (eta - m.eta_zero) / (m.eta_min - m.eta_zero)), 1.0F);
  const Floats fade = keep(nu < 8.0F, exp(-m.alpha * nu * nu)), cohesion = m.bulk_a * exp(-m.beta * nu);
  const Floats hot = m.a * u + (m.b * u * damping + cohesion * mu * volume) * fade;

  const Floats bend = m.b * heat * damping * damping;
  const Floats cold_squared = cold * (1 + m.a + m.b * damping) + bend * (2.0F * u - cold) +
                              (m.bulk_a + m.bulk_b * (eta * eta - 1.0F)) * volume;
  const Floats fading =
      bend * (2.0F * u - hot) + (2 * m.alpha * m.b) * u * damping * nu / eta +
      cohesion / m.density * (1.0F + mu / (eta * eta) * (m.beta + (2 * m.alpha) * nu - eta));
  const Floats hot_squared = hot * (1 + m.a + m.b * damping * fade) + keep(fade > 0.0F, fading * fade);

  const Floats vapour =
      keep(eta < 1.0F,
           min(max((u - m.vaporisation_begin) / (m.vaporisation_end - m.vaporisation_begin), 0.0F), 1.0F));
  const auto blend = [&](Floats condensed, Floats expanded) HWY_ATTR {
    return select(vapour > 0.0F, select(vapour < 1.0F, mix(condensed, expanded, vapour), expanded),
                  condensed);
  };
  gas.pressure_over_density = max(blend(cold, hot), m.least_pressure * volume);
  gas.sound_speed = sqrt(max(blend(cold_squared, hot_squared), m.bulk_a / m.density));
  if (gas.detail != Detail::full) return;

  const Floats place = max(log(eta), 0.0F) / Tillotson::cold_step;
  const Ints index = truncated(min(place, static_cast<float>(m.cold_energies.size() - 2)));
  const Floats cold_energy = mix(hn::GatherIndex(FloatTag{}, m.cold_energies.data(), index),
                                 hn::GatherIndex(FloatTag{}, m.cold_energies.data() + 1, index),
                                 place - hn::ConvertTo(FloatTag{}, index));
  gas.temperature = max(u - cold_energy, 0.0F) / m.heat_capacity;
  gas.entropy = 0.0F;
}

/// An interval of an axis, and how far along it a value lies. Beyond the axis that is below 0 or above 1.
struct Interval {
  Ints index;
  Floats share;
};

HWY_INLINE Interval interval_of(const UniformTable::Axis& axis, Floats value) {
  const Floats place = (value - axis.low) * axis.per_unit();
  const Ints index = truncated(min(max(place, 0.0F), static_cast<float>(axis.count - 2)));
  return {index, place - hn::ConvertTo(FloatTag{}, index)};
}

void look_up(const UniformTable& table, Lookup& gas) {
  constexpr float least_pressure_for_sound = 1e3F;
  const Floats log_density = log(gas.density);
  Interval row = interval_of(table.densities, log_density),
           column = interval_of(table.energies, log(gas.energy));
  const std::int32_t length = table.energies.count;
  const Nodes corners = unpacked(hn::Add(hn::Mul(row.index, ints(length)), column.index));
  const auto node = [&](std::int32_t offset)
                        HWY_ATTR { return gather(&table.nodes[offset], corners.data()); };
  std::array<Quads, 4> nodes{node(0), node(1), node(length), node(length + 1)};
  const auto bilinear = [&](Floats Quads::* value) HWY_ATTR {
    return mix(mix(nodes[0].*value, nodes[1].*value, column.share),
               mix(nodes[2].*value, nodes[3].*value, column.share), row.share);
  };
  const Mask is_warm = gas.energy > 0.0F, is_outside = either(is_beyond(row.share), is_beyond(column.share));
  gas.pressure_over_density = keep(is_warm, exp(bilinear(&Quads::a) - log_density));
  const Floats of_gas = gas.conversions.gamma *
                        select(is_warm, gas.pressure_over_density, least_pressure_for_sound / gas.density);

  // A fixed modulus is far too low for compressed matter, whose steps would then be unstable.
  const auto within = [](Floats share) HWY_ATTR { return min(max(share, 0.0F), 1.0F); };
  const Floats by_density = mix(nodes[2].a - nodes[0].a, nodes[3].a - nodes[1].a, within(column.share));
  const Floats by_energy = mix(nodes[1].a - nodes[0].a, nodes[3].a - nodes[2].a, within(row.share));
  const Floats adiabatic =
      gas.pressure_over_density * (by_density * table.densities.per_unit() +
                                   by_energy * table.energies.per_unit() * gas.pressure_over_density /
                                       max(gas.energy, std::exp(table.energies.low)));
  gas.sound_speed =
      sqrt(table.bulk_modulus > 0 ? max(table.bulk_modulus / gas.density, keep(is_warm, adiabatic)) : of_gas);
  if (gas.detail != Detail::full) return;

  // Beside the cold curve, some nodes are at 0 K, which would swamp a mean of logarithms.
  const Mask is_near_zero = min(min(nodes[0].b, nodes[1].b), min(nodes[2].b, nodes[3].b)) < -50.0F;
  for (Quads& corner : nodes) corner.c = exp(corner.b);
  gas.temperature =
      keep(is_warm, select(is_near_zero, max(bilinear(&Quads::c), 0.0F), exp(bilinear(&Quads::b))));
  gas.entropy = 0.0F;
  gas.outside = keep(is_outside, 1.0F);
}

/// The first and last nodes that a search may find, for each lane.
struct Bracket {
  Nodes low, high;
};

/// The last node whose quantity is at most `value`, or else the first.
HWY_INLINE Nodes bisect(const Quad* nodes, float Quad::* quantity, Bracket bracket, Floats value) {
  auto& [low, high] = bracket;
  const Unpacked values = unpack(value);
  std::uint32_t left = 0;
  for (std::size_t lane = 0; lane < width; ++lane) left = std::max(left, high[lane] - low[lane]);
  for (; left > 0; left /= 2) {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const std::uint32_t probe = std::min(low[lane] + (left + 1) / 2, high[lane]);
      low[lane] += (probe - low[lane]) * std::uint32_t{nodes[probe].*quantity <= values[lane]};
    }
  }
  return low;
}

/// For the first place of whole rows. The index mostly leaves one or two nodes to choose from.
HWY_INLINE Bracket narrow_down(const RowIndex& index, const std::vector<Quad>& nodes, const Nodes& rows,
                               Floats value) {
  Quads scale = gather(index.rows.data(), rows.data());
  const Nodes buckets = unpacked(
      truncated(min(sqrt(max(value - scale.a, 0.0F)) * scale.b, static_cast<float>(index.buckets - 1))));
  Nodes low, high;
  for (std::size_t lane = 0; lane < width; ++lane) {
    const std::uint16_t* start = &index.starts[rows[lane] * (index.buckets + 1) + buckets[lane]];
    low[lane] = rows[lane] * index.length + start[0];
    high[lane] = rows[lane] * index.length + start[1];
    __builtin_prefetch(&nodes[low[lane]]);
    __builtin_prefetch(&nodes[high[lane] + 1]);
  }
  return {low, high};
}

HWY_INLINE Nodes shifted(Nodes nodes, std::uint32_t factor, std::uint32_t offset) {
  for (std::uint32_t& node : nodes) node = node * factor + offset;
  return nodes;
}

/// An interval of no width counts as passed.
HWY_INLINE Floats share_of(Floats value, Floats from, Floats to) {
  return select(abs(to - from) > 0.0F, (value - from) / (to - from), 1.0F);
}

/// The two nodes at one density between which a value lies.
struct Edge {
  Nodes nodes;  ///< The cooler ones.
  Quads cooler, hotter;
  Floats share;
};

/// The rows on either side of a density are searched separately, for an energy or an entropy.
struct Patch {
  Nodes rows;
  Floats share;  ///< Of the way to the next row.
  std::array<Edge, 2> edges;

  HWY_INLINE Patch(const SesameTable& table, Floats log_density)
      : rows(bisect(table.densities.data(), &Quad::a,
                    narrow_down(table.by_density, table.densities, {}, log_density), log_density)),
        share(share_of(log_density, gather(&table.densities[0], rows.data()).a,
                       gather(&table.densities[1], rows.data()).a)) {}

  HWY_INLINE void locate(const SesameTable& table, Floats Quads::* quantity, Floats value) {
    const std::uint32_t length = table.temperatures;
    const bool is_energy = quantity == &Quads::a;
    const auto bracket = [&](std::uint32_t side) HWY_ATTR {
      if (is_energy) return narrow_down(table.by_energy, table.nodes, shifted(rows, 1, side), value);
      return Bracket{shifted(rows, length, side * length), shifted(rows, length, side * length + length - 2)};
    };
    const std::array brackets{bracket(0), bracket(1)};  // Both at once, so that their cache misses overlap.
    for (std::uint32_t side = 0; side < 2; ++side) {
      Edge& edge = edges[side];
      edge.nodes = bisect(table.nodes.data(), is_energy ? &Quad::a : &Quad::d, brackets[side], value);
      edge.cooler = gather(&table.nodes[0], edge.nodes.data());
      edge.hotter = gather(&table.nodes[1], edge.nodes.data());
      edge.share = share_of(value, edge.cooler.*quantity, edge.hotter.*quantity);
    }
  }

  [[nodiscard]] HWY_INLINE Mask is_too_cold() const {
    return either(edges[0].share < 0.0F, edges[1].share < 0.0F);
  }

  /// Below the table, and where a quantity falls with the temperature, it has its value at the cooler nodes.
  /// That does not hold in the first interval of densities.
  [[nodiscard]] HWY_INLINE Floats interpolate(Floats Quads::* quantity) const {
    const Floats a = edges[0].cooler.*quantity, b = edges[0].hotter.*quantity;
    const Floats c = edges[1].cooler.*quantity, d = edges[1].hotter.*quantity;
    const Mask is_held = both(hn::RebindMask(FloatTag{}, hn::Ne(load(rows.data()), hn::Zero(IndexTag{}))),
                              either(is_too_cold(), either(a > b, c > d)));
    return mix(select(is_held, a, mix(a, b, edges[0].share)), select(is_held, c, mix(c, d, edges[1].share)),
               share);
  }
};

void look_up(const SesameTable& table, Lookup& gas) {
  const Floats log_density = log(gas.density);
  Patch patch(table, log_density);
  if (gas.conversions.fixes_entropy) {
    patch.locate(table, &Quads::d, log(gas.entropy));
    gas.energy = keep(gas.entropy > 0.0F, exp(patch.interpolate(&Quads::a)));
  }
  patch.locate(table, &Quads::a, log(gas.energy));
  const Mask is_warm = gas.energy > 0.0F;
  gas.pressure_over_density = keep(is_warm, exp(patch.interpolate(&Quads::b) - log_density));

  // Nodes without a speed of sound are never extrapolated from, nor trusted where they are most of the four.
  Floats silent = 0.0F;
  for (const Edge& edge : patch.edges)
    silent += select(edge.cooler.c > table.log_least_sound, 0.0F, 1.0F) +
              select(edge.hotter.c > table.log_least_sound, 0.0F, 1.0F);
  const Mask is_silent =
      either(silent > 2.0F, both(silent > 0.0F, either(patch.share < 0.0F, patch.is_too_cold())));
  gas.sound_speed =
      keep(is_warm, exp(select(is_silent, table.log_least_sound, patch.interpolate(&Quads::c))));
  if (gas.detail != Detail::full) return;

  const auto temperature = [&](const Edge& edge) HWY_ATTR {
    const auto at = [&](std::uint32_t offset) HWY_ATTR {
      return fill_lanes(width, [&](std::size_t lane) {
        return table.log_temperatures[edge.nodes[lane] % table.temperatures + offset];
      });
    };
    return mix(at(0), at(1), max(edge.share, 0.0F));
  };
  gas.temperature =
      keep(is_warm, exp(mix(temperature(patch.edges[0]), temperature(patch.edges[1]), patch.share)));
  if (!gas.conversions.fixes_entropy)
    gas.entropy = table.has_entropies ? keep(is_warm, exp(patch.interpolate(&Quads::d))) : 0.0F;
  gas.outside = keep(either(is_beyond(patch.share),
                            either(is_beyond(patch.edges[0].share), is_beyond(patch.edges[1].share))),
                     1.0F);
}

HWY_INLINE Floats scaled(Floats value, double factor) { return value * static_cast<float>(factor); }

}  // namespace

void evaluate_lanes(std::span<const Material> materials, const Conversions& units,
                    std::span<const Sample> samples, std::span<State> states, Detail detail) {
  for (std::size_t begin = 0; begin < samples.size(); begin += width) {
    std::array<std::uint32_t, width> index;
    for (std::size_t lane = 0; lane < width; ++lane) index[lane] = std::min(begin + lane, samples.size() - 1);
    Quads given = gather(reinterpret_cast<const Quad*>(samples.data()), index.data());

    // Neighbours are mostly of one material, so this seldom goes round twice.
    for (unsigned left = bits_of(first(samples.size() - begin)); left != 0;) {
      const float id = samples[begin + std::countr_zero(left)].material;
      const auto& model = std::ranges::find(materials, static_cast<int>(id), &Material::id)->model;
      Lookup gas{units, detail, scaled(given.a, units.density), scaled(given.b, units.energy),
                 scaled(given.d, units.entropy)};
      std::visit([&](const auto& material) HWY_ATTR { look_up(material, gas); }, model);

      const Unpacked pressure = unpack(scaled(gas.pressure_over_density, 1 / units.energy));
      const Unpacked sound_speed = unpack(scaled(gas.sound_speed, 1 / std::sqrt(units.energy)));
      const Unpacked energy = unpack(units.fixes_entropy ? scaled(gas.energy, 1 / units.energy) : given.b);
      const Unpacked temperature = unpack(scaled(gas.temperature, 1 / units.temperature));
      const Unpacked entropy = unpack(scaled(gas.entropy, 1 / units.output_entropy)),
                     outside = unpack(gas.outside);
      const unsigned own = left & bits_of(abs(given.c - id) < 0.5F);
      for (unsigned lanes = own; lanes != 0; lanes &= lanes - 1) {
        const int k = std::countr_zero(lanes);
        states[begin + k] = {pressure[k],    sound_speed[k], energy[k],
                             temperature[k], entropy[k],     outside[k] > 0};
      }
      left &= ~own;
    }
  }
}

}  // namespace starling::eos::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::eos {

HWY_EXPORT(evaluate_lanes);

void evaluate_materials(std::span<const Material> materials, const Conversions& conversions,
                        std::span<const Sample> samples, std::span<State> states, Detail detail) {
  HWY_DYNAMIC_DISPATCH(evaluate_lanes)(materials, conversions, samples, states, detail);
}

}  // namespace starling::eos
#endif
