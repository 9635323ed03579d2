#pragma once

#include <memory>
#include <optional>

#include "galaxies/chemistry.hpp"
#include "galaxies/cooling/model.hpp"

// The parts of the model, in the order in which they are set up and act.
namespace starling::galaxies {

/// The pressure of the entropy floor at a physical density, whatever the overdensity.
double floor_pressure(const HydroSettings& hydro, double density);
void add_entropy_floor(const Context& context);

void add_splitting(const Context& context);

/// What the other parts need of cooling.
struct Thermometer {
  std::shared_ptr<const CoolingModel> model;
  std::optional<FieldId> subgrid_temperature{}, subgrid_density{};
};
Thermometer add_cooling(const Context& context, CoolingKind kind, const std::optional<Chemistry>& chemistry);

/// The fields that a star is born with.
struct StarFields {
  FieldId smoothing_length;  ///< Black holes have it too.
  FieldId initial_mass, birth_date, birth_time, birth_density, birth_temperature, evolved_age;

  [[nodiscard]] std::vector<FieldId> all() const {
    return {smoothing_length, initial_mass,      birth_date, birth_time,
            birth_density,    birth_temperature, evolved_age};
  }
};
StarFields add_star_fields(const Context& context);

void add_star_formation(const Context& context, const Chemistry& chemistry, const Thermometer& thermometer,
                        const StarFields& stars);

/// Ages, time-steps and luminosities, and with --feedback the stars' gifts to the gas.
void add_stars(const Context& context, const Chemistry& chemistry, const StarFields& stars);

/// Completes the stars' loop. Its `is_due` must tell whether a star is alive.
void add_feedback(const Context& context, const Chemistry& chemistry, const StarFields& stars,
                  engine::StellarLoop& loop);
void add_luminosities(const Context& context, const Chemistry& chemistry, const StarFields& stars);

void add_black_holes(const Context& context, const Chemistry& chemistry, FieldId smoothing_length);

/// For the fields of a piece of a module.
inline std::vector<FieldId> joined(std::vector<FieldId> fields, const std::vector<FieldId>& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

}  // namespace starling::galaxies
