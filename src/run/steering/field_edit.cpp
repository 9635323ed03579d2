#include "run/steering/field_edit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "io/field_reader.hpp"
#include "space/periodic.hpp"

namespace starling::app {

FieldEdit::FieldEdit(std::size_t type, const std::string& name, std::span<const std::uint64_t> ids,
                     std::span<const double> values, const io::RunInfo& run, const Units& units,
                     const WorkingUnits& working, double scale_factor)
    : type_(type), ids_(ids), values_(values), run_(run), working_(working) {
  choose_target(name);
  factor_ = units.to(run.units.times(working), dimension_);
  if (target_ == Target::energy) factor_ *= std::pow(scale_factor, 3 - 3.0 * run.hydro->gamma);
  check_values(name);
}

void FieldEdit::choose_target(const std::string& name) {
  const auto choose = [&](Target target, const Dimension& dimension, std::size_t width) {
    target_ = target;
    dimension_ = dimension;
    width_ = width;
  };
  if (name == "Coordinates") return choose(Target::position, dimensions::length, 3);
  if (name == "Velocities") return choose(Target::velocity, dimensions::velocity, 3);
  if (name == "Masses" || name == io::dynamical_masses_name) return choose(Target::mass, dimensions::mass, 1);
  if (name == "InternalEnergies" && type_ == io::gas_type && !run_.hydro->eos->holds_energy)
    return choose(Target::energy, dimensions::specific_energy, 1);

  const std::optional<FieldId> id = run_.schema.find(name);
  added_ = id && io::FieldReader(run_.schema, {}, 1).has(*id, type_) ? &run_.schema[*id] : nullptr;
  if (added_ == nullptr || added_->input == Input::none || added_->form == Form::id)
    throw InputError("{} cannot be set: it follows from other fields, or never changes.", excerpt(name));
  choose(Target::added, added_->dimension, added_->width());
}

void FieldEdit::check_values(const std::string& name) const {
  if (values_.size() != ids_.size() * width_)
    throw InputError("{} needs {} value(s) for each of {} particles.", name, width_, ids_.size());
  const bool is_vector = target_ == Target::position || target_ == Target::velocity;
  const bool may_be_negative = is_vector || (added_ != nullptr && added_->may_be_negative);
  const double most = is_vector ? WorkingUnits::range : std::numeric_limits<float>::max();
  const auto fault_of = [&](double value) -> std::string {
    if (!std::isfinite(value)) return "It must be finite.";
    if (added_ != nullptr && added_->is_none(value)) return "";
    if (value < 0 && !may_be_negative) return "It must not be negative.";
    if (std::abs(value * factor_) > most) return "That is out of range beside the run's other values.";
    if (target_ == Target::mass && type_ == io::gas_type &&
        !std::isnormal(static_cast<float>(value * factor_)))
      return "It must be positive.";
    return added_ != nullptr && added_->fault_of ? added_->fault_of(value) : "";
  };
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (const std::string fault = fault_of(values_[i]); !fault.empty())
      throw InputError("{} has the value {} for the particle with ID {}. {}", name, values_[i],
                       ids_[i / width_], fault);
  }
}

template <class Record>
void FieldEdit::set(Table<Record>& table, std::size_t i) const {
  Record& particle = table[i];
  const double* given = &values_[width_ * (std::ranges::lower_bound(ids_, particle.id) - ids_.begin())];
  Vec3d vector;
  for (int axis = 0; width_ == 3 && axis < run_.simulation_box.dimension; ++axis)
    vector[axis] = factor_ * given[axis];
  const auto number = static_cast<float>(factor_ * given[0]);

  if (target_ == Target::position)
    particle.position = space::wrap(run_.simulation_box, vector * working_.length) * (1 / working_.length);
  if (target_ == Target::velocity) particle.velocity = vector.as<float>();
  if (target_ == Target::mass) particle.mass = number;
  if constexpr (Record::species == GasParticle::species) {
    if (target_ == Target::energy) particle.energy = number;
  }
  for (std::size_t k = 0; added_ != nullptr && k < width_; ++k) {
    const double factor = added_->is_none(given[k]) ? 1 / added_->unit(working_) : factor_;
    (&added_->in(table, i))[k] = static_cast<float>(factor * given[k]);
  }
}

void FieldEdit::apply(engine::Start& start) const {
  const auto edit = [&]<class Record>(Table<Record>& table) {
    constexpr bool is_gas = Record::species == GasParticle::species;
    for (std::size_t i = 0; i < table.size(); ++i) {
      if ((is_gas ? Type::gas : table[i].type) == static_cast<Type>(type_)) set(table, i);
    }
  };
  for_each_species(edit, start.particles);
  if (target_ == Target::energy) start.form.entropy = false;
  if (added_ != nullptr && added_->member == &GasParticle::viscosity) start.form.limited_viscosity = false;
}

}  // namespace starling::app
