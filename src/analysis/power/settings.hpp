#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "params/parameters.hpp"

namespace starling::power {

/// The particles whose density makes one field.
struct Component {
  std::string_view name, title;
  unsigned types;  ///< One bit for each particle type.

  [[nodiscard]] bool holds(std::uint8_t type) const { return ((types >> type) & 1U) != 0; }
  friend bool operator==(const Component&, const Component&) = default;
};

inline constexpr Component matter{"matter", "Matter", 0b110111};
inline constexpr Component cdm{"cdm", "CDM", 0b00110};
inline constexpr Component gas{"gas", "gas", 0b00001};
inline constexpr Component stars{"starBH", "stars/BHs", 0b110000};
inline constexpr std::array components{matter, cdm, gas, stars};

/// Two fields to correlate.
struct Request {
  Component first, second;

  /// As in file names: "gas" or "cdm-gas".
  [[nodiscard]] std::string name() const;
};

struct Settings {
  int side = 256;
  int foldings = 1;  ///< The first is the box as it is.
  int fold_factor = 4;
  int window_order = 3;
  bool shift_centres = true;  ///< The combined spectrum gives the mean k of a shell's modes, not its middle.
  std::vector<Request> requests{};

  /// From the section PowerSpectrum, less its output times.
  static Settings read(Parameters& parameters);
};

}  // namespace starling::power
