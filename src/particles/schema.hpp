#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "params/units.hpp"
#include "particles/particles.hpp"

namespace starling {

/// Whether the initial conditions give a field.
enum class Input : std::uint8_t { none, if_present, always };

/// What each half of a split particle gets.
enum class OnSplit : std::uint8_t { same, half };

/// One number for each particle. Its storage, migration, halos, checkpoints, input and snapshots all follow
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

  // A field with one of these is part of the gas's record, or follows from it, and has no column.
  float GasParticle::* member = nullptr;
  float (*derive)(const GasParticle&) = nullptr;

  /// The user's unit of the field in terms of the stored one.
  [[nodiscard]] double unit(const WorkingUnits& working) const {
    return Units().times(working).to(Units(), dimension);
  }
};

/// The number of a field in its schema.
enum class FieldId : std::uint32_t {};

/// The fields that a run has, beyond those that every run has.
class Schema {
 public:
  struct Entry : Field {
    std::array<std::size_t, species_count> place{};  ///< In the row of each species that has it.

    /// Of a particle that has the field. It must not be a derived one.
    template <class Record>
    float& in(Table<Record>& table, std::size_t i) const {
      if constexpr (Record::species == GasParticle::species) {
        if (member != nullptr) return table[i].*member;
      }
      return table.row(i)[place[Record::species]];
    }
    [[nodiscard]] bool has_column() const { return member == nullptr && derive == nullptr; }
  };

  FieldId add(Field field) {
    Entry& entry = entries_.emplace_back(Entry{std::move(field), widths_});
    for (std::size_t s = 0; s < species_count; ++s)
      widths_[s] += entry.has_column() && entry.species[s] ? 1 : 0;
    return static_cast<FieldId>(entries_.size() - 1);
  }

  [[nodiscard]] std::span<const Entry> fields() const { return entries_; }
  const Entry& operator[](FieldId id) const { return entries_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::size_t width(std::size_t species) const { return widths_[species]; }

  /// Appends so many particles, whose fields have their initial values.
  template <class Record>
  void grow(Table<Record>& table, std::size_t more, const WorkingUnits& units) const {
    table.reshape(table.size() + more, width(Record::species));
    for (const Entry& field : entries_) {
      if (!field.species[Record::species] || field.initial == 0) continue;
      const auto value = static_cast<float>(field.initial / field.unit(units));
      for (std::size_t i = table.size() - more; i < table.size(); ++i) field.in(table, i) = value;
    }
  }

 private:
  std::vector<Entry> entries_;
  std::array<std::size_t, species_count> widths_{};
};

}  // namespace starling
