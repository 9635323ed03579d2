#include "domain/rebuild/top_leaves.hpp"

#include <algorithm>

namespace starling::engine {
namespace {

/// Sums over ranks are of integers, so that all get the same.
constexpr double nanoseconds = 1e9, whole_weight = 0x1p40;

std::uint64_t weight_of(const Load& load, const Load& total) {
  double shares = static_cast<double>(load.count) / static_cast<double>(total.count);
  for (std::size_t tier = 0; tier < load.work.size(); ++tier) {
    if (total.work[tier] > 0) shares += std::max(load.work[tier], 0.0F) / total.work[tier];
  }
  return static_cast<std::uint64_t>(whole_weight * shares);
}

}  // namespace

std::vector<Load> sum_loads(const comm::World& world, std::vector<Load> loads) {
  std::vector<std::uint64_t> numbers;
  for (const Load& load : loads) {
    numbers.push_back(load.count);
    for (const float work : load.work)
      numbers.push_back(static_cast<std::uint64_t>(std::max(work, 0.0F) * nanoseconds));
  }
  world.sum(numbers);
  for (auto number = numbers.begin(); Load & load : loads) {
    load.count = *number++;
    for (float& work : load.work) work = static_cast<float>(static_cast<double>(*number++) / nanoseconds);
  }
  return loads;
}

TopLeafFitter::TopLeafFitter(const comm::World& world, const JobSize& job, space::Regions& regions, Held held)
    : world_(world), regions_(regions), held_(std::move(held)) {
  for (Id id = 0; id < regions.size(); ++id) total_ += held_(id);
  total_ = sum_loads(world, {total_})[0];
  heaviest_ = weight_of(total_, total_) / shares_per_rank / job.ranks;
  fullest_ = total_.count / job.threads;
  weigh(0);
}

bool TopLeafFitter::needs_split(const space::Regions::Node& node) const {
  return (node.weight > heaviest_ || node.count > fullest_) && holds_several_cells(node, node.count);
}

void TopLeafFitter::weigh(Id first) {
  std::vector<std::uint64_t> numbers;
  for (Id id = first; id < regions_.size(); ++id) {
    const Load load = held_(id);
    numbers.insert(numbers.end(), {load.count, weight_of(load, total_)});
  }
  world_.sum(numbers);
  auto number = numbers.begin();
  for (Id id = first; id < regions_.size(); ++id) {
    regions_[id].count = *number++;
    regions_[id].weight = *number++;
  }
}

std::vector<TopLeafFitter::Id> TopLeafFitter::merge_light() {
  return regions_.prune([this](const space::Regions::Node& node) { return needs_split(node); });
}

void TopLeafFitter::split_heavy(const Divide& divide) {
  for (Id first = 0;;) {
    const Id end = regions_.size();
    std::vector<Id> heavy;
    for (Id id = std::exchange(first, end); id < end; ++id) {
      if (!regions_[id].is_leaf() || !needs_split(regions_[id])) continue;
      heavy.push_back(id);
      regions_.split(id);
    }
    if (heavy.empty()) return;
    divide(heavy);
    weigh(end);
  }
}

}  // namespace starling::engine
