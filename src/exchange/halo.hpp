#pragma once

#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "comm/bytes.hpp"
#include "comm/mailbox.hpp"
#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"

namespace starling::engine {

/// The ranks whose cells this one may read in a step, and those that may read its own.
struct Peers {
  std::set<int> asked, asking;
};

/// Which cells this rank's read in one step, and from that, what crosses to and from each other rank.
class Halo {
 public:
  /// Its sources, sorted out while they are found.
  struct Reader {
    std::vector<CellId> across;  ///< Those of other ranks.
    std::vector<NodeId>
        awaited;  ///< This rank's that are written in the same graph: cells, or their top leaves.
    std::vector<CellId> near;  ///< All of this rank's. Only a recorder or a wavefront needs them.
  };

  struct Route {
    int peer;
    CellId cell;
    friend bool operator==(const Route&, const Route&) = default;
  };

  /// By peer and then along the tree, so that one rank's exports to another are that one's imports from it.
  struct Routes {
    std::vector<Route> imports, exports;
  };

  enum class Use : std::uint8_t {
    lasting_sources,  ///< A cell is imported only if it has changed since the last time.
    replies           ///< It is imported for one step, and its readers answer.
  };

  Halo(const Runtime& runtime, const Domain& domain, Use use)
      : runtime_(runtime), domain_(domain), use_(use), by_worker_(runtime.scheduler.workers()) {}

  /// Forgets the last step, and makes room for all cells of the tree.
  void begin(const Peers& peers);

  /// Empties the lists of a reader, for any task to fill and then to submit. They keep their memory from step
  /// to step.
  Reader& enter(CellId cell);
  void submit(CellId cell, tasks::WorkerId worker);

  /// In tree order. One that was never entered has no sources.
  void set_readers(std::vector<CellId> readers) { readers_ = std::move(readers); }

  /// Ends the plans of some `halos`: each rank tells its peers what it needs. All ranks call this.
  static void swap_requests(const Runtime& runtime, comm::Post& post, const Peers& peers,
                            std::span<Halo* const> halos);

  /// For a new tree.
  void forget_imports() { imported_at_.clear(); }

  [[nodiscard]] const Reader& reader(CellId cell) const { return by_cell_[cell]; }
  [[nodiscard]] std::span<const CellId> readers() const { return readers_; }

  /// Of the sources, to the ranks that read them.
  [[nodiscard]] const Routes& sources() const { return sources_; }

  /// Of the readers, to the ranks that they read from.
  [[nodiscard]] const Routes& replies() const { return replies_; }

 private:
  /// What one rank asks of another: `sources`, for the sake of `readers`.
  struct Request {
    std::vector<CellId> sources, readers;
  };

  struct alignas(64) Requests {
    std::map<int, Request> by_peer;
  };

  void write_request(int peer, comm::Writer& writer);
  void read_request(int peer, comm::Reader& reader);
  void list_routes();

  const Runtime& runtime_;
  const Domain& domain_;
  Use use_;
  CellArray<Reader> by_cell_;
  std::vector<CellId> readers_;
  std::vector<std::uint64_t> imported_at_;  ///< By cell: its version then or, with replies, the round.
  std::uint64_t round_ = 0;
  std::vector<Requests> by_worker_;
  std::map<int, Request> made_, received_;
  Routes sources_, replies_;
};

}  // namespace starling::engine
