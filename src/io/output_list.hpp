#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "io/run_info.hpp"

namespace starling::io {

inline constexpr std::string_view default_selection = "Default";

/// Dates closer than this are one date: far above the rounding in first + k delta, or in a typed 0.1.
inline double date_slack(const TimeSettings& run) {
  return 1e-13 * std::max(std::abs(run.begin), std::abs(run.end));
}

struct ListedOutput {
  double date = 0;  ///< The time or, with cosmology, the scale factor.
  std::string selection{default_selection};
  std::string label;  ///< Empty if the list has none.
};

/// All rows of a list of times, redshifts, scale factors or comoving distances, in the order of their dates.
std::vector<ListedOutput> parse_output_list(std::string_view text, std::string_view file_name,
                                            const RunInfo& run);

}  // namespace starling::io
