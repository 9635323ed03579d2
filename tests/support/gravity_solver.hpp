#pragma once

#include <algorithm>
#include <vector>

#include "physics/gravity/gravity.hpp"
#include "physics/gravity/near_field.hpp"

namespace starling::test {

/// The product's gravity over some cells, driven as the engine drives it. All calls into it are here.
/// Particles keep their velocities, and those in bin 0 are the active ones.
class GravitySolver {
 public:
  struct Solution {
    std::vector<AccelerationAndPotential> field;  ///< By ID.
    std::size_t direct_pairs = 0, sealed_nodes = 0;
  };

  /// Builds every cell at time 0. IDs must count from 0.
  GravitySolver(const GravitySettings& settings, std::vector<Particles> cells,
                float widest_moments = fmm::boundless)
      : settings_(settings), cells_(std::move(cells)), tree_(static_cast<std::uint32_t>(cells_.size())) {
    join(0, tree_.top_leaves());
    for (space::TopLeafId id = 0; id < tree_.top_leaves(); ++id) tree_.graft(id, {0}, tree_.make_room(1));
    forest_.limit_moments_to(widest_moments);
    forest_.reset(tree_);
    for (space::CellId id = 0; id < tree_.top_leaves(); ++id) {
      std::vector<space::NamedPoint> points;
      points.reserve(cells_[id].size());
      for (std::size_t i = 0; i < cells_[id].size(); ++i)
        points.push_back({cells_[id][i].position, cells_[id][i].id});
      orders_.push_back(space::kd_order(points));
      forest_.plant(id, static_cast<std::uint32_t>(points.size()));
      count_ += points.size();
    }
    for (space::CellId id = 0; id < tree_.top_leaves(); ++id) build(id, 0);
  }

  /// Only the cells with active particles are built anew. The others drift.
  Solution solve(double now = 0, const std::optional<fmm::Truncation>& truncation = {}) {
    std::vector<space::CellId> active;
    for (space::CellId id = 0; id < tree_.top_leaves(); ++id) {
      if (std::ranges::any_of(orders_[id], [&](std::uint32_t i) { return cells_[id][i].bin == 0; }))
        active.push_back(id);
    }
    for (const space::CellId id : active) build(id, now);
    Solution solution{.field = std::vector<AccelerationAndPotential>(count_)};
    for (const space::CellId id : active) solve_cell(id, now, truncation, solution);
    return solution;
  }

 private:
  static time::Clock clock_at(double now) {
    time::Clock clock;
    clock.elapsed.fill({now, now, now, now});
    return clock;
  }

  space::CellTree::NodeId join(std::uint32_t begin, std::uint32_t end) {
    if (end - begin == 1) return begin;
    const auto lower = join(begin, (begin + end) / 2);
    return tree_.join(lower, join((begin + end) / 2, end));
  }

  void build(space::CellId id, double now) {
    gravity::fill_sources(settings_, cells_[id], orders_[id], clock_at(now), now, forest_.sources(id));
    forest_.build(id);
    for (fmm::NodeId node = id; node != tree_.root();) {
      node = tree_.parent(node);
      forest_.merge(node, tree_.children(node));
    }
  }

  void solve_cell(space::CellId id, double now, const std::optional<fmm::Truncation>& truncation,
                  Solution& solution) {
    const gravity::Accuracy accuracy(settings_, true);
    const fmm::Opening opening{accuracy.theta(), now, truncation};
    fmm::Targets targets;
    targets.cell = id;
    gravity::choose_targets(accuracy, cells_[id], orders_[id], clock_at(now), targets);
    space::Box box;
    for (std::size_t i = 0; i < cells_[id].size(); ++i) box.add(forest_.sources(id).position[i]);
    const fmm::Frontier frontier =
        fmm::find_frontier(forest_, tree_, opening, {id, box, std::ranges::min(targets.tolerance)});
    fmm::compute_far_field(forest_, frontier, opening, targets, far_);
    gravity::add_near_field(forest_, targets, near_);

    std::vector<AccelerationAndPotential> field(cells_[id].size());
    gravity::store_field(settings_, targets, fmm::all_targets, orders_[id], field);
    for (std::size_t i = 0; i < field.size(); ++i) solution.field[cells_[id][i].id] = field[i];
    solution.sealed_nodes += frontier.sealed.size();
    for (const auto& [members, near] : targets.leaves) {
      for (std::uint32_t k = near.begin; k < near.end; ++k) {
        solution.direct_pairs +=
            members.size() * static_cast<std::size_t>(forest_.nodes()[targets.near[k]].count);
      }
    }
  }

  GravitySettings settings_;
  std::vector<Particles> cells_;
  std::vector<std::vector<std::uint32_t>> orders_;
  std::size_t count_ = 0;
  space::CellTree tree_;
  fmm::Forest forest_;
  fmm::TraversalScratch far_;
  gravity::NearScratch near_;
};

}  // namespace starling::test
