#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace starling::numa {

/// After Yoshii, Tramm, Siegel and Beckman, "Improving the scalability of neutron cross-section lookup codes
/// on multicore NUMA system". Unpinned workers have no node, so for them `local` and `replicate` are
/// `first_touch`.
enum class Policy : std::uint8_t {
  local,        ///< On the node of the worker that is home to the data.
  first_touch,  ///< On the node of the thread that writes a page first.
  interleave,   ///< Page by page over the nodes of the affinity mask.
  replicate,    ///< A read-only table is copied to each node with workers. Anything else is `local`.
};

struct Placement {
  Policy policy = Policy::local;
  bool huge_pages = false;
};

/// The worker that is home to a point of [0, 1). Workers divide that range evenly, in NUMA order.
inline std::size_t worker_at(double home, std::size_t workers) {
  const auto last = static_cast<double>(workers - 1);
  return static_cast<std::size_t>(std::min(last, std::max(0.0, home * static_cast<double>(workers))));
}

}  // namespace starling::numa
