#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tasks/priorities.hpp"

namespace starling::tasks {

/// A priority queue of distinct tickets, as a tree of 64-bit words. Level 0 has a bit for each ticket; a
/// bit on a higher level is set exactly when the word below it is not zero. The top level is one word.
class TicketSet {
 public:
  /// Empties the set, for tickets below `limit`.
  void reset(std::size_t limit) {
    depth_ = 0;
    do {
      limit = limit <= 64 ? 1 : (limit + 63) / 64;
      levels_[depth_++].assign(limit, 0);
    } while (limit > 1);
  }

  [[nodiscard]] bool empty() const { return levels_[depth_ - 1][0] == 0; }

  void insert(Ticket ticket) {
    for (std::size_t level = 0; level < depth_; ++level, ticket /= 64) {
      levels_[level][ticket / 64] |= std::uint64_t{1} << (ticket % 64);
    }
  }

  /// The set must not be empty.
  Ticket take_lowest() {
    Ticket lowest = 0;
    for (std::size_t level = depth_; level-- > 0;) {
      lowest = lowest * 64 + static_cast<Ticket>(std::countr_zero(levels_[level][lowest]));
    }
    for (std::size_t level = 0, index = lowest / 64; level < depth_; ++level, index /= 64) {
      std::uint64_t& word = levels_[level][index];
      word &= word - 1;
      if (word != 0) break;
    }
    return lowest;
  }

 private:
  std::array<std::vector<std::uint64_t>, 6> levels_;  // 64^6 exceeds every ticket.
  std::size_t depth_ = 0;
};

}  // namespace starling::tasks
