#pragma once

#include <functional>
#include <map>
#include <vector>

#include "engine/rank.hpp"

namespace starling::engine {

/// Keeps a rank informed of the cells in those blocks of its neighbours that a step involves. Both sides know
/// from the top of the tree which those are, and whether they have changed, so nothing is asked for.
/// It serves one atlas.
class Charts {
 public:
  using IsActive = std::function<bool(const Summary&)>;

  /// Lists the blocks, of those wanted, on which an active block's cells may depend.
  using FindNear = std::function<std::vector<BlockId>(BlockId, const fmm::Wanted&)>;

  /// All ranks call this, and neighbours swap a message. Returns, in rising order, the active cells that are
  /// this rank's or may depend on its cells.
  std::vector<CellId> update(Rank& rank, const IsActive& is_active, const FindNear& find_near);

 private:
  using ByPeer = std::map<int, std::vector<BlockId>>;

  void swap(Rank& rank, const ByPeer& outgoing, const ByPeer& incoming);

  /// The last change that a peer has of a block. This rank is among the peers.
  std::map<std::pair<int, BlockId>, Atlas::Edition> known_;
};

}  // namespace starling::engine
