#pragma once

#include <compare>
#include <span>
#include <vector>

#include "engine/atlas.hpp"

namespace starling::engine {

/// Which cells read which in one step, and from that, what crosses to and from each other rank.
class Halo {
 public:
  /// Tasks sort out its sources, so that the one thread that builds the graph visits few.
  struct Reader {
    std::vector<CellId> across;  ///< On the other side of this rank's border.
    std::vector<CellId> busy;    ///< On this side, and written in the same graph.
    std::vector<CellId> idle;    ///< The rest. Only a logbook or a sweep needs them.
  };

  struct Route {
    int peer;
    std::uint32_t number;  ///< The cell's, on all ranks.
    CellId cell;
    friend auto operator<=>(const Route&, const Route&) = default;
  };

  /// In rising order, so that one rank's exports to another are that one's imports from it.
  struct Routes {
    std::vector<Route> imports, exports;
  };

  /// Forgets the last step, and makes room for all cells of the atlas.
  void begin(const Atlas& atlas);

  /// Empties a cell's lists, for any task to fill. They keep their memory from step to step.
  Reader& enter(CellId cell);

  /// Ends the plan. `readers` have been entered, and may be of any rank.
  void connect(const Atlas& atlas, std::vector<CellId> readers);

  /// For what the reader already has. Both ends must answer alike.
  void drop_routes(const auto& is_needless) {
    std::erase_if(sources_.imports, is_needless);
    std::erase_if(sources_.exports, is_needless);
  }

  [[nodiscard]] const Reader& reader(CellId cell) const { return by_cell_[cell]; }
  [[nodiscard]] std::span<const CellId> own_readers() const { return own_readers_; }

  /// For a reader of this rank.
  void for_each_own_source(CellId cell, const auto& visit) const {
    for (const CellId source : by_cell_[cell].busy) visit(source);
    for (const CellId source : by_cell_[cell].idle) visit(source);
  }

  /// This rank's cells that any reader reads, in rising order.
  [[nodiscard]] std::vector<CellId> own_sources(const Atlas& atlas) const;

  /// Of the sources, to the ranks that read them.
  [[nodiscard]] const Routes& sources() const { return sources_; }

  /// Of the readers, to the ranks that they read from.
  [[nodiscard]] const Routes& replies() const { return replies_; }

 private:
  std::vector<Reader> by_cell_;
  std::vector<CellId> readers_, own_readers_;
  Routes sources_, replies_;
};

}  // namespace starling::engine
