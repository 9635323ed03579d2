#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "tasks/graph.hpp"

namespace starling::tasks {

/// The targets of links, grouped by task in compressed rows.
class Adjacency {
 public:
  void assign(TaskId tasks, std::span<const Link> links) {
    // Counts sit two slots up, so that filling moves each row's cursor to where the next row starts.
    first_.assign(std::size_t{tasks} + 2, 0);
    for (const Link& link : links) ++first_[link.task + 2];
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    if (targets_.size() < links.size()) targets_.resize(links.size());
    for (const Link& link : links) targets_[first_[link.task + 1]++] = link.target;
  }

  std::span<const std::uint32_t> operator[](TaskId task) const {
    return {targets_.data() + first_[task], targets_.data() + first_[task + 1]};
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<std::uint32_t> targets_;
};

}  // namespace starling::tasks
