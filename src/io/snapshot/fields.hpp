#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "io/field_reader.hpp"
#include "io/files/hdf5.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"

namespace starling::io {

inline constexpr const char* smoothing_lengths_name = "SmoothingLengths";

/// Writes the attributes by which readers convert a field's values from `units`.
void describe(const Field& field, hdf5::Node& dataset, const Units& units, double scale_factor = 1);

/// Files have wrapped positions, and one potential.
inline void make_ready_for_output(BodyOutput& particle, const Parts& wanted,
                                  const SimulationBox& simulation_box) {
  if (wanted.positions) particle.position = space::wrap(simulation_box, particle.position);
  if (wanted.potentials) particle.potential += particle.external_potential;
}

/// What a view must work out for a field.
Parts parts_for(const Field& field);

/// Finds the value of a field of the schema, as the type that a file has for it.
template <class Value>
struct Stored {
  std::shared_ptr<const FieldReader> reader;
  FieldId field;

  Value operator()(const auto& p) const {
    if constexpr (std::is_same_v<Value, Columns>) {
      return reader->read(field, p);
    } else if constexpr (std::is_same_v<Value, Vec3d>) {
      const Columns values = reader->read(field, p);
      return {values[0], values[1], values[2]};
    } else if constexpr (std::is_same_v<Value, std::uint64_t>) {
      return reader->read_id(field, p);
    } else {
      return static_cast<Value>(reader->read(field, p)[0]);
    }
  }
};

/// A dataset, and where each particle's value comes from.
template <class Particle>
struct OutputField {
  std::variant<Vec3d Particle::*, std::uint64_t Particle::*, std::int64_t Particle::*, double Particle::*,
               Stored<double>, Stored<std::int32_t>, Stored<std::uint64_t>, Stored<Vec3d>, Stored<Columns>>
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
