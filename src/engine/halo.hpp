#pragma once

#include <compare>
#include <span>
#include <vector>

#include "engine/atlas.hpp"

namespace starling::engine {

/// Which cells read which in one step, and from that, what crosses to and from each other rank.
class Halo {
 public:
  struct Reader {
    CellId cell = 0;
    std::vector<CellId> sources;  ///< For another rank's reader, only those that this rank owns.
  };

  struct Route {
    int peer;
    std::uint32_t number;  ///< The cell's, on all ranks.
    CellId cell;
    friend auto operator<=>(const Route&, const Route&) = default;
  };

  Halo() = default;

  /// `readers` are in rising order, and may be of any rank.
  Halo(const Atlas& atlas, std::vector<Reader> readers);

  /// The halo in which each source reads its readers, in the order of the tree.
  [[nodiscard]] Halo reversed(const Atlas& atlas) const;

  /// For what the reader already has. Both ends must answer alike.
  void drop_routes(const auto& is_needless) {
    std::erase_if(imports_, is_needless);
    std::erase_if(exports_, is_needless);
  }

  [[nodiscard]] std::span<const CellId> sources_of(CellId reader) const;
  [[nodiscard]] std::span<const CellId> own_readers() const { return own_readers_; }

  /// This rank's cells that any reader reads, in rising order.
  [[nodiscard]] std::vector<CellId> own_sources(const Atlas& atlas) const;

  /// In rising order, so that one rank's exports to another are that one's imports from it.
  [[nodiscard]] std::span<const Route> imports() const { return imports_; }
  [[nodiscard]] std::span<const Route> exports() const { return exports_; }

 private:
  std::vector<Reader> readers_;
  std::vector<CellId> own_readers_;
  std::vector<Route> imports_, exports_;
};

}  // namespace starling::engine
