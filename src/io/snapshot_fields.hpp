#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "io/hdf5.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"

namespace starling::io {

/// What a dataset means.
struct FieldInfo {
  std::string name, description;
  Dimension dimension;
  double a_exponent = 0;  ///< In a cosmological run, physical = stored * a^this.
  bool physical = false;  ///< It has no comoving form.

  /// Writes the attributes by which readers convert its values from `units`.
  void describe(hdf5::Node& dataset, const Units& units, double scale_factor = 1) const;
};

/// A dataset, and where its values come from: a member of each particle, or one number for all.
template <class Particle>
struct Field {
  std::variant<Vec3d Particle::*, std::uint64_t Particle::*, Vec3f Particle::*, float Particle::*, float>
      source;
  FieldInfo info;
};

/// Each is empty if the run has no such particles' physics.
std::vector<Field<GasOutput>> gas_fields(const RunInfo& run);
std::vector<Field<BodyOutput>> dark_fields(const RunInfo& run);

}  // namespace starling::io
