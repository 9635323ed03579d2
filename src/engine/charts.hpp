#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "comm/mailbox.hpp"
#include "engine/halo.hpp"

namespace starling::engine {

/// Keeps a rank informed of the cells in those blocks of its neighbours that a step involves. Both sides know
/// from the top of the tree which those are, and whether they have changed, so nothing is asked for.
/// It serves one atlas.
class Charts {
 public:
  using IsActive = std::function<bool(const Summary&)>;

  /// The blocks on which an active block's cells may depend. It needs the multipoles of those that it may
  /// open, and the summaries of those that its gas may reach. These get replies, and so need its summaries
  /// too.
  struct Near {
    std::vector<BlockId> opened, reached;
  };
  using FindNear = std::function<Near(BlockId, const fmm::Wanted&)>;

  Charts() = default;
  explicit Charts(const Rank& rank);

  struct Survey {
    std::vector<CellId> active;  ///< This rank's, in tree order.
    Peers peers;
  };

  /// All ranks call this, and neighbours swap messages.
  Survey update(Rank& rank, comm::Post& post, const IsActive& is_active, const FindNear& find_near);

 private:
  enum class Kind : std::uint8_t { multipoles, summaries };

  /// A chart that is to be sent to a peer, or to come from it.
  struct Need {
    int peer;
    BlockId block;
    Kind kind;
    Atlas::Edition since;

    friend auto operator<=>(const Need&, const Need&) = default;
  };

  /// From any task. Adds to `needs` only if the block has changed since the last time.
  void note(const Atlas& atlas, BlockId block, Kind kind, int peer, std::vector<Need>& needs);

  /// Sorts the needs, and cuts them into messages.
  static std::vector<std::span<const Need>> bundle(const Atlas& atlas, std::span<Need> needs);
  static void pack(Rank& rank, const Need& need, comm::Writer& writer);
  static void unpack(Rank& rank, const Need& need, comm::Reader& reader);
  static void swap(Rank& rank, comm::Post& post, std::span<Need> outgoing, std::span<Need> incoming);

  /// By block: its last change that each rank has or, if it is another's, that this one has. Then by Kind.
  std::vector<std::array<Atlas::Edition, 2>> known_;
  std::vector<std::size_t> first_known_;  ///< By block.
};

}  // namespace starling::engine
