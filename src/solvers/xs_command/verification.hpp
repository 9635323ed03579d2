#pragma once

#include <optional>

#include "solvers/xs/tables.hpp"
#include "solvers/xs_command/transport.hpp"

namespace starling::xs {

/// How a run compares with a plain reference, which follows one particle at a time and uses no index.
struct Verdict {
  static constexpr double tolerance = 1e-12;

  enum class Checksum : std::uint8_t { published, recomputed, unchecked };
  Checksum checksum = Checksum::unchecked;
  double largest_error = 0;  ///< Among the witnesses, relative to the largest channel of each.
  bool valid = false;
};

/// A checksum that XSBench has not published is recomputed if that takes only seconds, or if `all` is set.
Verdict verify(const Tally& tally, const Problem& problem, const Tables& tables,
               std::span<const Material> materials, tasks::Scheduler& scheduler, bool all);

}  // namespace starling::xs
