#include "partition/refine.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>

#include "partition/metis.hpp"

namespace starling::partition {
namespace {

/// The prices, as shares of all work, of cutting every edge, and of moving all work and all memory.
constexpr double price_of_traffic = 0.2, price_of_moving_work = 0.01, price_of_moving_memory = 0.2;

/// The load of each part in one phase, and a smooth stand-in for the largest. Near `fair`, its slope is
/// `price`.
class Loads {
 public:
  Loads(std::span<const double> weights, std::span<const int> owners, int parts, double price,
        double free_share)
      : weights_(weights), loads_(parts) {
    for (std::size_t cell = 0; cell < weights.size(); ++cell) loads_[owners[cell]] += weights[cell];
    const double fair =
        std::max(std::reduce(loads_.begin(), loads_.end()) / parts, std::ranges::max(weights));
    per_fair_ = fair > 0 ? 1 / fair : 0;
    price_ = price * fair / 8;
    free_ = free_share * fair;
    find_lightest();
  }

  [[nodiscard]] double price_of_adding(std::size_t cell, int to) const {
    return weights_[cell] == 0 ? 0 : strain(loads_[to] + weights_[cell]) - strain(loads_[to]);
  }

  [[nodiscard]] double gain_of_removing(std::size_t cell, int from) const {
    return strain(loads_[from]) - strain(loads_[from] - weights_[cell]);
  }

  void move(std::size_t cell, int from, int to) {
    loads_[from] -= weights_[cell];
    loads_[to] += weights_[cell];
    if (to == lightest_) find_lightest();
    if (loads_[from] < loads_[lightest_]) lightest_ = from;
  }

  [[nodiscard]] double strain() const {
    return std::transform_reduce(loads_.begin(), loads_.end(), 0.0, std::plus(),
                                 [this](double load) { return strain(load); });
  }

  [[nodiscard]] int lightest() const { return lightest_; }

 private:
  [[nodiscard]] double strain(double load) const {
    const double ratio = std::max(load, free_) * per_fair_, fourth = (ratio * ratio) * (ratio * ratio);
    return price_ * fourth * fourth;
  }

  void find_lightest() { lightest_ = static_cast<int>(std::ranges::min_element(loads_) - loads_.begin()); }

  std::span<const double> weights_;
  std::vector<double> loads_;
  double price_, per_fair_, free_;
  int lightest_ = 0;
};

/// Each cell's neighbours, in compressed rows.
class Ties {
 public:
  struct Tie {
    std::uint32_t cell;
    float price;  ///< Of having it in another part.
  };

  Ties(const CellGraph& graph, double price_of_all) : starts_(graph.work.size() + 2) {
    double bytes = 0;
    for (const auto& [a, b, crossing] : graph.edges) {
      if (a == b || crossing == 0) continue;
      bytes += crossing;
      ++starts_[a + 2];
      ++starts_[b + 2];
    }
    // Filling moves each row's cursor to where the next row starts.
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    ties_.resize(starts_.back());
    for (const auto& [a, b, crossing] : graph.edges) {
      if (a == b || crossing == 0) continue;
      const auto price = static_cast<float>(price_of_all * (crossing / bytes));
      ties_[starts_[a + 1]++] = {b, price};
      ties_[starts_[b + 1]++] = {a, price};
    }
  }

  std::span<const Tie> operator[](std::size_t cell) const {
    return {ties_.data() + starts_[cell], ties_.data() + starts_[cell + 1]};
  }

 private:
  std::vector<std::size_t> starts_;
  std::vector<Tie> ties_;
};

class Refinement {
 public:
  Refinement(const CellGraph& graph, int parts, std::span<int> owners)
      : graph_(graph),
        owners_(owners),
        work_(std::reduce(graph.work.begin(), graph.work.end())),
        ties_(graph, price_of_traffic * work_),
        sizes_(parts),
        pull_(parts) {
    const double memory = std::reduce(graph.memory.begin(), graph.memory.end());
    for (const std::span<const double> phase : graph.work_by_phase())
      loads_.emplace_back(phase, owners, parts, 1, 0);
    if (memory > 0) loads_.emplace_back(graph.memory, owners, parts, work_ / memory, 1 + memory_slack);
    price_of_memory_ = memory > 0 ? price_of_moving_memory * work_ / memory : 0;
    for (const int owner : owners) ++sizes_[owner];
  }

  [[nodiscard]] double mean_work() const { return work_ / static_cast<double>(owners_.size()); }

  /// What the moves try to lower.
  [[nodiscard]] double price() const {
    double price = 0;
    for (const Loads& loads : loads_) price += loads.strain();
    for (std::size_t cell = 0; cell < owners_.size(); ++cell) {
      for (const auto& [other, tie] : ties_[cell]) price += owners_[other] != owners_[cell] ? tie / 2 : 0;
    }
    return price;
  }

  /// Moves the cell to where it does most good, if anywhere, and returns by how much.
  double improve(std::size_t cell) {
    const int from = owners_[cell];
    if (sizes_[from] == 1) return 0;
    choices_.clear();
    for (const auto& [other, price] : ties_[cell]) {
      const int part = owners_[other];
      if (pull_[part] == 0) choices_.push_back(part);
      pull_[part] += price;
    }
    const auto [gain, worst] = gain_of_leaving(cell);
    choices_.push_back(worst->lightest());

    int best = from;
    double most = 0;
    const double stake = gain - pull_[from] - price_of_moving_work * graph_.work[cell] -
                         price_of_memory_ * graph_.memory[cell];
    for (const int to : choices_) {
      const double bound = stake + std::exchange(pull_[to], 0);
      if (to == from || bound <= most) continue;
      if (const double net = bound - price_of_joining(cell, to); net > most)
        std::tie(best, most) = std::pair(to, net);
    }
    if (best != from) move(cell, best);
    return most;
  }

  /// Moves the cell to the part of a random neighbour, unless that costs much more than `heat`.
  void stir(std::size_t cell, double heat, std::minstd_rand& random) {
    const std::span<const Ties::Tie> ties = ties_[cell];
    const int from = owners_[cell];
    if (sizes_[from] == 1 || ties.empty()) return;
    const int to = owners_[ties[random() % ties.size()].cell];
    if (to == from) return;
    double price = price_of_joining(cell, to) - gain_of_leaving(cell).first;
    for (const auto& [other, tie] : ties) {
      if (owners_[other] == from) price += tie;
      if (owners_[other] == to) price -= tie;
    }
    if (price < heat * std::exponential_distribution()(random)) move(cell, to);
  }

 private:
  /// With the loads that gain most.
  [[nodiscard]] std::pair<double, const Loads*> gain_of_leaving(std::size_t cell) const {
    double all = 0, most = 0;
    const Loads* worst = loads_.data();
    for (const Loads& loads : loads_) {
      const double gain = loads.gain_of_removing(cell, owners_[cell]);
      all += gain;
      if (gain > most) std::tie(worst, most) = std::pair(&loads, gain);
    }
    return {all, worst};
  }

  [[nodiscard]] double price_of_joining(std::size_t cell, int to) const {
    double price = 0;
    for (const Loads& loads : loads_) price += loads.price_of_adding(cell, to);
    return price;
  }

  void move(std::size_t cell, int to) {
    const int from = std::exchange(owners_[cell], to);
    for (Loads& loads : loads_) loads.move(cell, from, to);
    --sizes_[from];
    ++sizes_[to];
  }

  const CellGraph& graph_;
  std::span<int> owners_;
  double work_, price_of_memory_;
  Ties ties_;
  std::vector<Loads> loads_;
  std::vector<std::size_t> sizes_;

  // Of the cell that is being improved.
  std::vector<double> pull_;  ///< By part: the price of its ties there.
  std::vector<int> choices_;
};

}  // namespace

void anneal(const CellGraph& graph, int parts, std::span<int> owners) {
  constexpr int sweeps = 400;
  constexpr double first_heat = 0.5, cooling = 0.02;  // In cells' mean work, and over all sweeps.
  if (owners.empty() || parts == 1) return;
  Refinement refinement(graph, parts, owners);
  const std::vector<int> before(owners.begin(), owners.end());
  const double price_before = refinement.price();
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): equal input gives equal output.
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    const double heat =
        first_heat * refinement.mean_work() * std::pow(cooling, static_cast<double>(sweep) / sweeps);
    for (std::size_t cell = 0; cell < owners.size(); ++cell) refinement.stir(cell, heat, random);
  }
  if (refinement.price() >= price_before) std::ranges::copy(before, owners.begin());
}

void refine(const CellGraph& graph, int parts, std::span<int> owners) {
  constexpr int most_sweeps = 12;
  constexpr double least_gain = 1e-3;  // For a sweep, as a share of all work.
  if (owners.empty()) return;
  Refinement refinement(graph, parts, owners);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    double gain = 0;
    for (std::size_t cell = 0; cell < owners.size(); ++cell) gain += refinement.improve(cell);
    if (gain <= least_gain * refinement.mean_work() * static_cast<double>(owners.size())) return;
  }
}

}  // namespace starling::partition
