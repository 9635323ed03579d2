#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/step_plan.hpp"

namespace starling::engine {

/// Finds what lies around stars and black holes. They are few and their kernels are not known in advance, so
/// each asks the ranks that it reaches, where the gas imports whole cells. No particle may change while it
/// works.
class NeighbourFinder {
 public:
  /// In working units.
  struct Query {
    Vec3d centre;
    double radius;
    std::uint64_t id;
    std::uint32_t loop;
  };

  NeighbourFinder(const Runtime& runtime, const Domain& domain) : runtime_(runtime), domain_(domain) {}

  /// Returns, for each query, the neighbours on other ranks. Collective.
  std::vector<std::vector<Neighbour>> ask_others(const Moment& moment, std::span<const Query> queries);

  /// Appends those on this rank, in tree order. From any task, after ask_others(). Their weights are not set.
  void gather(const Moment& moment, const Query& query, std::vector<Neighbour>& found);

  /// Before any particle changes.
  void forget();

 private:
  /// A cell's gas as it is now.
  struct Places {
    std::vector<Vec3d> positions;
    std::vector<space::Box> chunks;
    bool is_made = false;
  };

  void for_each_image(const Moment& moment, const Query& query, NodeId node, const auto& visit) const;
  [[nodiscard]] bool reaches(const Moment& moment, const Query& query, NodeId node) const;
  const Places& places_in(const Moment& moment, CellId id);
  void gather_gas(const Moment& moment, const Query& query, CellId id, const Vec3d& centre,
                  std::vector<Neighbour>& found);
  void gather_peers(const Moment& moment, const Query& query, CellId id, const Vec3d& centre,
                    std::vector<Neighbour>& found) const;

  const Runtime& runtime_;
  const Domain& domain_;
  CellArray<Places> places_;
  std::array<std::mutex, 64> locks_;
  std::array<std::vector<CellId>, 64> made_;  ///< Under each lock.
};

}  // namespace starling::engine
