#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/files/hdf5.hpp"
#include "io/initial/settings.hpp"

namespace starling::io {

/// What a file says about itself, under the names of SWIFT, GADGET, AREPO, GIZMO and the programs that make
/// their initial conditions. Values that those write for lack of a real one are left out.
struct InitialHeader {
  struct Statement {
    std::string where;  ///< As a message starts: "ics.hdf5: Header: Redshift is 49".
    double value = 0;
  };

  Units units;  ///< The internal ones, as far as the file gives none.
  bool has_units = false;
  bool units_hold_h = false;  ///< GIZMO's are divided by h already.

  std::vector<Statement> scale_factors;  ///< From each attribute that gives one.
  std::optional<double> time;            ///< In internal units. Only without cosmology.
  double time_factor = 1;          ///< Takes out the h that the labels of lengths, and so of times, state.
  std::optional<double> little_h;  ///< That to which the datasets' labels refer.

  /// The scale factor to which they refer. It is 1 if swiftsimio's Writer was given none.
  std::optional<double> labelled_at;
  bool has_stale_labels = false;  ///< So it was, and the header has a redshift all the same.

  bool is_in_gadget_form = false;   ///< It has GADGET's cosmology, and neither SWIFT's nor its units.
  bool is_snapshot = false;         ///< A simulation wrote it, which had begun earlier.
  bool is_swifts = false;           ///< It is a snapshot in SWIFT's format.
  bool is_comoving_gadget = false;  ///< It is from a cosmological run of GADGET or a relative.

  static InitialHeader read(const hdf5::Node& file, const Units& internal);

  [[nodiscard]] std::optional<double> scale_factor() const;
  [[nodiscard]] bool expands() const;
};

/// An attribute of a group, if both are there and its first value is a finite number.
std::optional<double> number_in(const hdf5::Node& file, const std::string& group, const std::string& name);
std::optional<std::string> text_in(const hdf5::Node& file, const std::string& group, const std::string& name);

/// Adds a fault for each way in which the file's cosmology is not the run's.
void check_cosmology(const hdf5::Node& file, const InitialHeader& header, const InitialSettings& settings,
                     const RunInfo& run, Faults& faults);

}  // namespace starling::io
