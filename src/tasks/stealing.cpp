#include "tasks/stealing.hpp"

#include <algorithm>
#include <cstddef>

namespace starling::tasks {

std::vector<WorkerId> victims_of(WorkerId thief, std::span<const unsigned> nodes, Stealing stealing) {
  // Each thief starts at its own neighbour, so that they do not all rob the same queue.
  std::vector<WorkerId> victims(nodes.size() - 1);
  for (std::size_t i = 0; i < victims.size(); ++i) {
    victims[i] = static_cast<WorkerId>((thief + 1 + i) % nodes.size());
  }
  if (stealing == Stealing::local_and_remote) return victims;

  const auto remote = std::stable_partition(victims.begin(), victims.end(),
                                            [&](WorkerId victim) { return nodes[victim] == nodes[thief]; });
  if (stealing == Stealing::local_only) victims.erase(remote, victims.end());
  return victims;
}

}  // namespace starling::tasks
