#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "numa/topology.hpp"

namespace starling::numa {

/// This host as hwloc sees it, or the one that HWLOC_SYNTHETIC or HWLOC_XMLFILE describes. On a described
/// machine the affinity mask does not apply and binding does nothing.
class Machine {
 public:
  /// Throws InputError if the description cannot be read.
  Machine();
  ~Machine();

  /// Cut to the affinity mask that the constructing thread had.
  [[nodiscard]] const Topology& topology() const { return topology_; }

  /// The system's number for the NUMA node of a place, and those of all places in rising order.
  [[nodiscard]] int system_node(const Place& place) const;
  [[nodiscard]] std::vector<int> system_nodes() const;

  void bind(std::thread& thread, const Place& place) const;

  /// Lasts until this object is destroyed, which gives the caller its mask back. Destroy it on that thread.
  void bind_caller(const Place& place);

 private:
  struct Hwloc;
  std::unique_ptr<Hwloc> hwloc_;
  Topology topology_;
  bool caller_bound_ = false;
};

}  // namespace starling::numa
