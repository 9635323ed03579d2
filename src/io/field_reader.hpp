#pragma once

#include <cmath>
#include <vector>

#include "io/output.hpp"
#include "io/species.hpp"
#include "particles/schema.hpp"

namespace starling::io {

/// Finds the values of the schema's fields for the particles of a snapshot view, in internal units.
class FieldReader {
 public:
  FieldReader(const Schema& schema, const SnapshotView& view, double gamma)
      : schema_(schema),
        units_(schema.units(view.stored_units)),
        time_(view.time),
        a_(view.scale_factor),
        to_physical_energy_(std::pow(a_, 3 - 3 * gamma)) {}

  [[nodiscard]] std::size_t species_of(std::size_t type) const {
    if (type == gas_type) return GasParticle::species;
    return type >= star_type && schema_.has_stellar() ? Stellar::species : Body::species;
  }

  [[nodiscard]] bool has(FieldId field, std::size_t type) const {
    return schema_[field].is_of(species_of(type), static_cast<Type>(type));
  }

  /// A field of one number fills only the first column.
  template <class Particle>
  [[nodiscard]] Columns read(FieldId id, const Particle& p) const {
    const Schema::Entry& field = schema_[id];
    const std::size_t species = species_of(p.type);
    const double unit = units_[static_cast<std::size_t>(id)];
    Columns values{};
    if (field.compute) {
      Sighting sighting{time_, a_, p.elapsed, p.mass, 0, 0, schema_, units_, species, p.columns};
      if constexpr (std::is_same_v<Particle, GasOutput>) {
        sighting.density = p.density / (a_ * a_ * a_);
        sighting.energy = p.internal_energy * to_physical_energy_;
      }
      field.compute(sighting, values);
    } else if (field.has_column()) {
      for (std::size_t k = 0; k < field.width(); ++k)
        values.at(k) = unit * p.columns[field.place.at(species) + k];
    } else {
      values[0] = unit * (field.derive != nullptr ? field.derive(*p.gas) : p.gas->*field.member);
    }
    return values;
  }

  [[nodiscard]] std::uint64_t read_id(FieldId id, const BodyOutput& p) const {
    return stored_id(p.columns + schema_[id].place.at(species_of(p.type)), p.id);
  }

 private:
  const Schema& schema_;
  std::vector<double> units_;
  double time_, a_, to_physical_energy_;
};

}  // namespace starling::io
