#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "comm/mailbox.hpp"
#include "exchange/halo.hpp"
#include "physics/gravity/traversal.hpp"

namespace starling::engine {

/// Keeps a rank informed of the cells in those top leaves of its neighbours that a step involves. Both sides
/// know from the top of the tree which those are, and whether they have changed, so nothing is asked for. It
/// serves one tree.
class RemoteTree {
 public:
  using IsActive = std::function<bool(const Summary&)>;

  /// The top leaves on which an active top leaf's cells may depend. It needs the multipoles of those that it
  /// may open, and the summaries of those that its gas may reach. These get replies, and so need its
  /// summaries too.
  struct Near {
    std::vector<TopLeafId> opened, reached;
  };
  using FindNear = std::function<Near(TopLeafId, const fmm::Wanted&)>;

  RemoteTree() = default;
  explicit RemoteTree(const Runtime& runtime, const Domain& domain);

  struct Survey {
    std::vector<CellId> active;  ///< This rank's, in tree order.
    Peers peers;
  };

  /// All ranks call this, and neighbours swap messages.
  Survey update(const Runtime& runtime, Domain& domain, const StepContext& now, comm::Post& post,
                const IsActive& is_active, const FindNear& find_near);

 private:
  enum class Kind : std::uint8_t { multipoles, summaries };

  /// A subtree that is to be sent to a peer, or to come from it.
  struct Need {
    int peer;
    TopLeafId top_leaf;
    Kind kind;
    GlobalTree::Version since;

    friend auto operator<=>(const Need&, const Need&) = default;
  };

  /// From any task. Adds to `needs` only if the top leaf has changed since the last time.
  void note(const GlobalTree& tree, TopLeafId top_leaf, Kind kind, int peer, std::vector<Need>& needs);

  /// Sorts the needs, and cuts them into messages.
  static std::vector<std::span<const Need>> bundle(const GlobalTree& tree, std::span<Need> needs);
  static void pack(Domain& domain, const Need& need, comm::Writer& writer);
  static void unpack(Domain& domain, const Need& need, comm::Reader& reader);
  static void swap(const Runtime& runtime, Domain& domain, const StepContext& now, comm::Post& post,
                   std::span<Need> outgoing, std::span<Need> incoming);

  /// What a rank has of some top leaves: the version of each, by Kind.
  using Known = std::vector<std::array<GlobalTree::Version, 2>>;

  /// It stays empty unless that rank needs a subtree.
  struct Peer {
    std::once_flag met;
    Known known;  ///< By this rank's top leaf.
  };

  /// From any task.
  Known& known_to(const GlobalTree& tree, int peer);

  Known known_here_;  ///< By top leaf.
  std::vector<Peer> peers_;
  std::vector<std::uint32_t> own_place_;  ///< By top leaf: its place among this rank's.
};

}  // namespace starling::engine
