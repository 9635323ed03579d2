#pragma once

#include <array>
#include <optional>
#include <string>

#include "io/initial/header.hpp"
#include "io/species.hpp"

// From the numbers in a file to the run's: units, and powers of a and h.
namespace starling::io {

/// What turns one type's values into internal units that are free of h. Velocities become peculiar, energies
/// physical, and lengths comoving if the run has cosmology.
struct Factors {
  double length = 1, velocity = 1, mass = 1;
  double energy = 1;  ///< Or of the entropy, if the file has that.
};

/// What a dataset's attributes say: its physical value in CGS is the stored one times a^a h^h to_cgs.
struct Label {
  std::string dataset;
  std::optional<double> a, h, to_cgs;

  static Label of(const hdf5::Node& dataset);
};

/// Those of one type. The run may have none of its datasets' attributes to go by, or only some.
struct Labels {
  Label length, velocity, mass, energy;

  static Labels of(const hdf5::Node& group);

  /// Takes what these leave unsaid from `other`.
  void complete(const Labels& other);

  /// The same, from the conventions of the program that the header shows to have written the file.
  void complete(const InitialHeader& header, const std::string& file);
};

/// The labels hold, and the clean-up keys stand in where there are none. Adds a fault where the two disagree,
/// or leave GADGET's conventions half undone. `entropy` is the dimension of the file's, if it has no
/// energies.
Factors factors_of(const Labels& labels, const InitialHeader& header, const InitialSettings& settings,
                   const RunInfo& run, const std::optional<Dimension>& entropy, Faults& faults);

inline const char* masses_name(const hdf5::Node& group) {
  return !group.has("Masses") && group.has(dynamical_masses_name) ? dynamical_masses_name : "Masses";
}

}  // namespace starling::io
