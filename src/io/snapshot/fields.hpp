#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "io/files/hdf5.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"

namespace starling::io {

inline constexpr const char* smoothing_lengths_name = "SmoothingLengths";

/// What a dataset means.
struct FieldInfo {
  std::string name, description;
  Dimension dimension;
  double a_exponent = 0;   ///< In a cosmological run, physical = stored * a^this.
  bool physical = false;   ///< It has no comoving form.
  bool is_double = false;  ///< In the file, even if single precision has the range.

  /// Writes the attributes by which readers convert its values from `units`.
  void describe(hdf5::Node& dataset, const Units& units, double scale_factor = 1) const;
};

/// A dataset, and the member of each particle that its values come from.
template <class Particle>
struct Field {
  std::variant<Vec3d Particle::*, std::uint64_t Particle::*, std::int64_t Particle::*, double Particle::*>
      source;
  FieldInfo info;
};

std::vector<Field<GasOutput>> gas_fields(const HydroSettings& hydro, bool with_groups);
std::vector<Field<BodyOutput>> collisionless_fields(std::size_t type, bool with_groups);

/// The fields that a type has in one run or another.
std::vector<FieldInfo> possible_fields(std::size_t type);

}  // namespace starling::io
