#pragma once

#include <cstdint>
#include <filesystem>
#include <variant>
#include <vector>

#include "physics/eos/eos.hpp"
#include "simd/buffer.hpp"

// The families of planetary materials. All their values are in SI units.
namespace starling::eos {

struct IdealMaterial {};

/// Tillotson (1962), as Melosh (2007) gives it.
struct Tillotson {
  float density, a, b, bulk_a, bulk_b;
  float energy, vaporisation_begin, vaporisation_end, alpha, beta;
  float eta_min, eta_zero, least_pressure, heat_capacity;

  /// The energy at zero temperature, at steps of `cold_step` in ln(rho / density) from 0 on.
  std::vector<float> cold_energies{};
  static constexpr float cold_step = 1.0F / 256;
};

/// Hubbard & MacFarlane (1980): ln P and ln T on a uniform grid in ln rho and ln u.
struct UniformTable {
  struct Axis {
    float low, high;
    std::int32_t count;

    [[nodiscard]] float per_unit() const { return static_cast<float>(count - 1) / (high - low); }
  };

  Axis densities{}, energies{};
  std::vector<simd::Quad> nodes{};  ///< ln P and ln T, with u varying fastest.
  float bulk_modulus = 0;           ///< Sets the least speed of sound. If it is 0, that is an ideal gas's.
};

/// Narrows the search in rows of rising values down to a few of them. A value's bucket goes with the root of
/// its excess over the row's lowest, because cold matter has many nodes just above that.
struct RowIndex {
  std::uint32_t length = 0, buckets = 0;  ///< Of a row.

  std::vector<simd::Quad> rows;       ///< The lowest value, and the buckets for each unit of the root.
  std::vector<std::uint16_t> starts;  ///< By row, for each bucket and one more: the last interval before it.
};

/// A table over density and temperature, in the form of SESAME's.
struct SesameTable {
  std::int32_t temperatures = 0;
  std::vector<simd::Quad> densities;  ///< ln rho in the first place.
  std::vector<float> log_temperatures;
  std::vector<simd::Quad> nodes;  ///< ln u, ln P, ln c and ln s, with the temperature varying fastest.
  RowIndex by_density, by_energy;
  bool has_entropies = false;
  float log_least_sound = 0;  ///< It stands where the table has no speed of sound.
};

struct Material {
  int id;
  std::variant<IdealMaterial, Tillotson, UniformTable, SesameTable> model;
};

/// Each throws an InputError that names the file. `version` is the date that it must have, or 0 for any.
Tillotson read_tillotson(const std::filesystem::path& path);
UniformTable read_uniform_table(const std::filesystem::path& path, int version);
SesameTable read_sesame_table(const std::filesystem::path& path, int version);

/// How a run's values relate to the materials'.
struct Conversions {
  float gamma = 0;
  bool fixes_entropy = false;
  double density = 1, energy = 1, entropy = 1;  ///< A sample's units, in SI.
  double temperature = 1, output_entropy = 1;   ///< The user's units, in SI.
  double user_density = 1, user_energy = 1;     ///< A sample's units, in the user's.
};

/// Every sample must be of one of the materials.
void evaluate_materials(std::span<const Material> materials, const Conversions& conversions,
                        std::span<const Sample> samples, std::span<State> states, Detail detail);

}  // namespace starling::eos
