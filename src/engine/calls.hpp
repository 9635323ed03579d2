#pragma once

#include <span>
#include <vector>

#include "engine/halo.hpp"
#include "engine/rank.hpp"

namespace starling::engine {

/// Which of this rank's cells have wake-up calls after a force loop, and which cells hold those.
class Calls {
 public:
  Calls() = default;

  /// The calls of the `halo`'s readers must have arrived.
  Calls(const Rank& rank, const Halo& halo);

  /// Both are in tree order.
  [[nodiscard]] std::vector<CellId> called() const;
  [[nodiscard]] std::vector<CellId> callers_of(std::uint32_t number) const;

  /// Frees the calls.
  void forget(const Rank& rank);

 private:
  struct Link {
    std::uint32_t called_number, holder_number;
    CellId called, holder;
    friend auto operator<=>(const Link&, const Link&) = default;
  };

  static void add_links(const Rank& rank, CellId holder, std::vector<Link>& links);

  std::vector<CellId> holders_;  ///< Of any rank. Many hold none.
  std::vector<Link> links_;      ///< In rising order.
};

}  // namespace starling::engine
