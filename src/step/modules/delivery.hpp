#pragma once

#include <functional>
#include <span>
#include <vector>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/stellar_loop.hpp"

namespace starling::engine {

/// One round of letters from stars and black holes, or to them.
class Delivery {
 public:
  /// Takes the letters in the workers' `bags` to the ranks of their particles. Collective.
  Delivery(const Runtime& runtime, const Domain& domain, std::vector<Mailbag> bags);

  /// This rank's cells that have letters, in tree order.
  [[nodiscard]] std::span<const CellId> cells() const { return cells_; }

  /// Calls `read(index, loop, letters)` for each of a cell's particles, and for each loop that wrote to it.
  /// The order is the same on any layout.
  using Reader = std::function<void(std::uint32_t, std::uint32_t, std::span<const Letter>)>;
  void hand_out(CellId id, const Reader& read) const;

 private:
  void swap_with_others(const comm::World& world);

  const GlobalTree& tree_;
  std::vector<Mailbag> bags_;  ///< Each is sorted by address.
  std::vector<CellId> cells_;
};

}  // namespace starling::engine
