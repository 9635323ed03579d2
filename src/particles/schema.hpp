#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "params/units.hpp"
#include "particles/particles.hpp"

namespace starling {

/// Whether the initial conditions give a field.
enum class Input : std::uint8_t { none, if_present, always };

/// What each half of a split particle gets.
enum class OnSplit : std::uint8_t { same, half, half_if_positive };

/// The number of a field in its schema.
enum class FieldId : std::uint32_t {};

/// What a field holds for each particle.
enum class Form : std::uint8_t {
  number,
  vector,
  columns,  ///< Nine numbers, with names.
  id        ///< A particle's ID, in three pieces that floats hold exactly. 0 stands for its own.
};

inline constexpr std::size_t column_count = 9;
using Columns = std::array<double, column_count>;

struct Sighting;

/// A value for each particle. Its storage, migration, halos, checkpoints, input and snapshots all follow
/// from this declaration. The first six members also describe the datasets that are no such fields.
struct Field {
  std::string name, meaning;
  Dimension dimension{};
  double a_exponent = 0;   ///< In a cosmological run, physical = stored * a^this.
  bool physical = false;   ///< It has no comoving form.
  bool is_double = false;  ///< In a file, even if single precision has the range.

  bool is_integer = false;  ///< In a file. It must be below 2^24.

  /// By species; gas alone by default. A particle keeps the field if it is converted between two that have
  /// it.
  std::array<bool, species_count> species{true};
  Input input = Input::none;
  std::string other_name{};  ///< In the initial conditions.
  bool may_be_negative = true;
  std::function<std::string(double)> fault_of{};  ///< Why a value of the input is refused, if it is.
  float initial = 0;                              ///< Without input, and in the user's units.
  bool output = true;
  OnSplit on_split = OnSplit::same;

  Form form = Form::number;
  std::span<const std::string_view> column_names{};
  Columns initial_columns{};
  std::optional<Type> stellar_type{};   ///< If only stars or only black holes have it in files.
  bool other_name_has_no_unit = false;  ///< Then that dataset is in the internal units.

  /// Gives what a snapshot has in place of the stored values. A field that `is_stored` has those too.
  std::function<void(const Sighting&, Columns&)> compute{};
  bool is_stored = true;

  // A field with one of these is part of the gas's record, or follows from it, and has no column.
  float GasParticle::* member = nullptr;
  float (*derive)(const GasParticle&) = nullptr;

  /// The user's unit of the field in terms of the stored one.
  [[nodiscard]] double unit(const WorkingUnits& working) const {
    return Units().times(working).to(Units(), dimension);
  }

  /// A field that starts at -1 has that for "none" in any units.
  [[nodiscard]] bool is_none(double value) const { return initial == -1 && value == -1; }

  [[nodiscard]] bool has_column() const { return is_stored && member == nullptr && derive == nullptr; }

  /// In floats.
  [[nodiscard]] std::size_t width() const {
    return form == Form::number ? 1 : (form == Form::columns ? column_count : 3);
  }

  /// Whether files have it for such a particle.
  [[nodiscard]] bool is_of(std::size_t its_species, Type type) const {
    return species.at(its_species) &&
           (its_species != Stellar::species || stellar_type.value_or(type) == type);
  }
};

inline void store_id(std::uint64_t id, float* pieces) {
  for (unsigned k = 0; k < 3; ++k) pieces[k] = static_cast<float>((id >> (22 * k)) & 0x3FFFFFU);
}

inline std::uint64_t stored_id(const float* pieces, std::uint64_t own) {
  std::uint64_t id = 0;
  for (unsigned k = 0; k < 3; ++k) id |= static_cast<std::uint64_t>(pieces[k]) << (22 * k);
  return id != 0 ? id : own;
}

/// The fields that a run has, beyond those that every run has.
class Schema {
 public:
  struct Entry : Field {
    std::array<std::size_t, species_count> place{};  ///< In the row of each species that has it.

    /// Of a particle that stores the field. Any further columns follow it.
    template <class Record>
    float& in(Table<Record>& table, std::size_t i) const {
      if constexpr (Record::species == GasParticle::species) {
        if (member != nullptr) return table[i].*member;
      }
      return table.row(i)[place[Record::species]];
    }
  };

  FieldId add(Field field) {
    Entry& entry = entries_.emplace_back(Entry{std::move(field), widths_});
    for (std::size_t s = 0; s < species_count; ++s)
      widths_[s] += entry.has_column() && entry.species[s] ? entry.width() : 0;
    return static_cast<FieldId>(entries_.size() - 1);
  }

  [[nodiscard]] std::span<const Entry> fields() const { return entries_; }
  const Entry& operator[](FieldId id) const { return entries_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::size_t width(std::size_t species) const { return widths_[species]; }

  /// Whether stars and black holes are of that species.
  [[nodiscard]] bool has_stellar() const { return width(Stellar::species) > 0; }

  [[nodiscard]] std::optional<FieldId> find(std::string_view name) const {
    const auto found = std::ranges::find(entries_, name, &Field::name);
    if (found == entries_.end()) return std::nullopt;
    return static_cast<FieldId>(found - entries_.begin());
  }

  /// Of each field: the user's in terms of the stored one.
  [[nodiscard]] std::vector<double> units(const WorkingUnits& working) const {
    std::vector<double> all(entries_.size());
    std::ranges::transform(entries_, all.begin(), [&](const Field& field) { return field.unit(working); });
    return all;
  }

  /// Appends so many particles, whose fields have their initial values.
  template <class Record>
  void grow(Table<Record>& table, std::size_t more, const WorkingUnits& units) const {
    table.reshape(table.size() + more, width(Record::species));
    for (const Entry& field : entries_) {
      if (!field.species[Record::species] || !field.is_stored) continue;
      for (std::size_t k = 0; k < field.width(); ++k) {
        const double initial = field.form == Form::columns ? field.initial_columns.at(k) : field.initial;
        if (initial == 0) continue;
        const auto value = static_cast<float>(initial / field.unit(units));
        for (std::size_t i = table.size() - more; i < table.size(); ++i) (&field.in(table, i))[k] = value;
      }
    }
  }

 private:
  std::vector<Entry> entries_;
  std::array<std::size_t, species_count> widths_{};
};

/// A particle at the time of an output. Values are physical, and in the user's internal units.
struct Sighting {
  double time, scale_factor;
  double elapsed;  ///< Since the start of its step.
  double mass, density, energy;

  [[nodiscard]] double get(FieldId field, std::size_t column = 0) const {
    return units[static_cast<std::size_t>(field)] * row[schema[field].place.at(species) + column];
  }

  const Schema& schema;
  std::span<const double> units;
  std::size_t species;
  const float* row;
};

}  // namespace starling
