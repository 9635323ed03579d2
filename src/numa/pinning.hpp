#pragma once

#include <cstdint>
#include <vector>

#include "numa/topology.hpp"

namespace starling::numa {

/// After Morgenstern, Haensel, Beckmann and Kabadshow, "NUMA-Awareness as a Plug-In for an Eventify-based
/// Fast Multipole Method".
enum class Pinning : std::uint8_t {
  equal,    ///< The same number of threads on each NUMA node, as far as the nodes' sizes allow.
  compact,  ///< One node's cores after another. From one thread a core upwards it is `equal`.
  none,     ///< The operating system decides.
};

/// The place of each thread, in NUMA order; empty for `none`. Every core gets a thread before any gets a
/// second, and every hardware thread likewise.
std::vector<Place> place_threads(const Topology& topology, Pinning pinning, unsigned threads);

}  // namespace starling::numa
