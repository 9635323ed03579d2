#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <system_error>
#include <vector>

#include "numa/mapping.hpp"
#include "numa/placement.hpp"

namespace starling::numa {

/// Data, and the homes in [0, 1] of its two ends, as tasks name them. By default all workers share it evenly.
struct Piece {
  std::span<const std::byte> bytes;
  float first_home = 0, last_home = 1;
};

/// Where the pages of some data are, by the kernel's account. All figures are bytes.
struct Census {
  Policy policy = Policy::first_touch;  ///< The one in effect.
  std::size_t total = 0;
  std::map<int, std::size_t> on_node;  ///< By the system's numbers. Untouched pages are on none.
  std::size_t in_place = 0;            ///< Where the policy says. Under `first_touch`, any node will do.
  std::size_t huge = 0;
};

/// One array's pages, on each node if it is replicated. See array.hpp.
struct Copies {
  Policy policy = Policy::first_touch;
  std::vector<Mapping> mappings;
  std::vector<unsigned> of_worker;  ///< Empty unless replicated.
};

/// Places pages for a team of workers. Where the system refuses, it warns once and leaves them as they fall.
/// Use it from the thread that owns the team, and not from a task.
class Memory {
 public:
  /// Nodes have the system's numbers. Both lists are empty for a team that is not pinned.
  struct Nodes {
    std::vector<int> of_worker, of_mask;
  };

  /// A `quiet` one does not warn: of many ranks, one speaks.
  Memory(Placement usual, Nodes nodes, bool quiet);

  /// What the user asked for.
  [[nodiscard]] Placement usual() const { return usual_; }

  /// How many copies a read-only table has under this policy.
  [[nodiscard]] std::size_t copies(Policy policy) const;

  [[nodiscard]] Copies allocate(std::size_t bytes, Placement placement) const;
  [[nodiscard]] Census census(const Copies& copies) const;

  /// Moves data that is already in use, such as many small vectors, to where the usual placement says.
  /// Addresses and contents stay.
  void settle(std::span<const Piece> pieces) const;

  /// Whether settle() does anything. On one node without huge pages it does not.
  [[nodiscard]] bool settles() const { return usual_.huge_pages || moves_pages(); }

  [[nodiscard]] Census census(std::span<const Piece> pieces) const;

 private:
  struct Share;

  [[nodiscard]] bool moves_pages() const;
  [[nodiscard]] Policy in_effect(Policy policy) const;
  [[nodiscard]] const std::vector<int>& mask_nodes() const;
  [[nodiscard]] std::vector<int> worker_nodes() const;
  [[nodiscard]] std::vector<Share> shares(std::span<const Piece> pieces, Policy asked) const;
  [[nodiscard]] Census count(std::span<const Share> shares, Policy policy) const;
  void note(std::error_code refusal, std::string_view what, bool& said) const;

  Placement usual_;
  mutable Nodes nodes_;
  mutable bool said_policy_, said_huge_;
};

}  // namespace starling::numa
