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

/// Writes the attributes by which readers convert a field's values from `units`.
void describe(const Field& field, hdf5::Node& dataset, const Units& units, double scale_factor = 1);

/// Finds the value of a field of the schema.
struct StoredValue {
  const Schema::Entry* field;
  double unit;

  double operator()(const BodyOutput& p) const {
    if (p.gas == nullptr) return unit * p.columns[field->place[Body::species]];
    if (field->has_column()) return unit * p.columns[field->place[GasParticle::species]];
    return unit * (field->derive != nullptr ? field->derive(*p.gas) : p.gas->*field->member);
  }
};

struct StoredInteger {
  StoredValue value;

  std::int32_t operator()(const BodyOutput& p) const { return static_cast<std::int32_t>(value(p)); }
};

/// A dataset, and where each particle's value comes from.
template <class Particle>
struct OutputField {
  std::variant<Vec3d Particle::*, std::uint64_t Particle::*, std::int64_t Particle::*, double Particle::*,
               StoredValue, StoredInteger>
      source;
  Field info;
};

std::vector<OutputField<GasOutput>> gas_fields(const HydroSettings& hydro, const Schema& schema,
                                               const SnapshotView& view);
std::vector<OutputField<BodyOutput>> collisionless_fields(std::size_t type, const Schema& schema,
                                                          const SnapshotView& view);

/// The fields that a type has with this schema, or in the default scheme.
std::vector<Field> possible_fields(std::size_t type, const Schema& schema);

/// Refuses a schema in which two datasets of a type would have one name.
void check_field_names(const std::optional<HydroSettings>& hydro, const Schema& schema);

}  // namespace starling::io
