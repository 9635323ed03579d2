#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

namespace starling::engine {

/// Cuts sorted `routes` into messages of at `most` so many, in the order in which they should leave.
/// `ends(route)` gives its sender and its receiver.
///
/// A sender's peers take turns, from the next higher rank on. If all served the lowest first, the highest
/// would have nothing to work on until the end.
template <class Route>
std::vector<std::span<const Route>> bundle_in_turns(std::span<const Route> routes, std::size_t most,
                                                    const auto& ends) {
  struct Bundle {
    std::span<const Route> routes;
    std::tuple<double, unsigned> turn;
  };
  std::vector<Bundle> bundles;
  while (!routes.empty()) {
    const auto pair = ends(routes[0]);
    const auto is_alike = [&](const Route& route) { return ends(route) == pair; };
    const std::span<const Route> alike(routes.begin(), std::ranges::partition_point(routes, is_alike));
    for (std::size_t i = 0; i < alike.size(); i += most) {
      const double progress = static_cast<double>(i) / static_cast<double>(alike.size());
      bundles.push_back({alike.subspan(i, std::min(most, alike.size() - i)),
                         {progress, static_cast<unsigned>(pair.second - pair.first)}});
    }
    routes = routes.subspan(alike.size());
  }
  std::ranges::stable_sort(bundles, {}, &Bundle::turn);
  std::vector<std::span<const Route>> in_turn(bundles.size());
  std::ranges::transform(bundles, in_turn.begin(), &Bundle::routes);
  return in_turn;
}

/// Cuts sorted `updates` of the remote tree into messages. One ends with the top leaf that brings it to 64
/// cells, so that threads share the copying. `ends(update)` tells its sender and its receiver.
template <class Update>
std::vector<std::span<const Update>> bundle_top_leaves(std::span<const Update> updates, const auto& ends,
                                                       const auto& top_leaf_of, const auto& cells_of) {
  constexpr std::size_t cells_per_message = 64;
  std::vector<std::span<const Update>> bundles;
  for (std::size_t first = 0, cells = 0, i = 1; i <= updates.size(); ++i) {
    const Update& last = updates[i - 1];
    cells += cells_of(last);
    const bool goes_on = i < updates.size() && ends(updates[i]) == ends(last) &&
                         (cells < cells_per_message || top_leaf_of(updates[i]) == top_leaf_of(last));
    if (goes_on) continue;
    bundles.push_back(updates.subspan(first, i - first));
    first = i;
    cells = 0;
  }
  return bundles;
}

}  // namespace starling::engine
