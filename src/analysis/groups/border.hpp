#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "analysis/groups/metric.hpp"
#include "analysis/groups/routing.hpp"
#include "analysis/groups/tree.hpp"
#include "comm/mailbox.hpp"

namespace starling::groups {

/// Gives each rank its ghosts: copies of the other ranks' linking points that may be within reach of its own
/// points. The constructor and fetch() are collective.
class Border {
 public:
  /// Adds the tasks that choose, send and receive the ghosts.
  Border(const Tree& linking, const Tree& attaching, const Metric& metric, double length,
         const comm::World& world, comm::Mailbox& mailbox);
  Border(const Border&) = delete;
  Border& operator=(const Border&) = delete;

  /// Once the tasks have run. Their slots count from 0.
  [[nodiscard]] std::vector<Point> take_ghosts();

  /// For each ghost's slot, what value_of(index in its tree) is on the rank that owns it.
  template <class ValueOf>
  [[nodiscard]] std::vector<std::uint64_t> fetch(const ValueOf& value_of) const {
    std::vector<std::vector<std::uint64_t>> outgoing(world_.size());
    for (int peer = 0; peer < world_.size(); ++peer) {
      for (const std::uint32_t index : sent_[peer]) outgoing[peer].push_back(value_of(index));
    }
    return joined(world_.exchange(std::move(outgoing)));
  }

 private:
  const comm::World& world_;
  std::vector<std::vector<std::uint32_t>> sent_;  ///< By peer.
  std::vector<std::vector<Point>> received_;
};

}  // namespace starling::groups
