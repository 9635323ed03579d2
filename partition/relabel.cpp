#include "partition/relabel.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace starling::partition {
namespace {

using Match = std::pair<int, int>;  // A new part and an old one.
using Overlap = std::pair<Match, double>;

std::vector<Overlap> overlaps_by_size(std::span<const int> owners, int parts, std::span<const int> previous,
                                      std::span<const double> memory) {
  std::map<Match, double> shared;
  for (std::size_t cell = 0; cell < owners.size(); ++cell) {
    if (previous[cell] >= 0 && previous[cell] < parts) shared[{owners[cell], previous[cell]}] += memory[cell];
  }
  std::vector<Overlap> overlaps(shared.begin(), shared.end());
  std::ranges::stable_sort(overlaps, std::greater{}, &Overlap::second);
  return overlaps;
}

}  // namespace

void relabel(std::span<int> owners, int parts, std::span<const int> previous,
             std::span<const double> memory) {
  constexpr int unmatched = -1;
  std::vector<int> labels(parts, unmatched);
  std::vector<bool> taken(parts);
  for (const Overlap& overlap : overlaps_by_size(owners, parts, previous, memory)) {
    const auto [part, label] = overlap.first;
    if (labels[part] != unmatched || taken[label]) continue;
    labels[part] = label;
    taken[label] = true;
  }
  int spare = 0;
  for (int& label : labels) {
    if (label != unmatched) continue;
    while (taken[spare]) ++spare;
    label = spare++;
  }
  for (int& owner : owners) owner = labels[owner];
}

}  // namespace starling::partition
