#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <mutex>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "exchange/dataflow.hpp"

namespace starling::engine {

/// How a loop over neighbours changes them. No task writes to another cell, so it posts a message to the
/// particle, and that particle's cell applies it later. A cell gets its messages by particle and then by
/// their senders' places in the tree, which is the same order on any number of ranks.
///
/// A Message has the `cell` of its particle, by number, and the particle's `index` there.
template <class Message>
class Inbox {
 public:
  Inbox(const Runtime& runtime, const Domain& domain, Dataflow& flow)
      : runtime_(runtime), tree_(domain.tree), data_(flow.add_data()) {
    flow.share(data_, [this](CellId id, auto& archive) { archive(cells_[id].posted); });
  }

  /// The stage that posts must write it, and Dataflow::reply() takes it to the other ranks.
  [[nodiscard]] DataId data() const { return data_; }

  /// Before that stage's graph runs.
  void fit() { cells_.fit(tree_); }

  /// From the sender's task. The messages are sorted by cell.
  void post(CellId sender, std::vector<Message> messages) { cells_[sender].posted = std::move(messages); }

  /// Once the graph has run: tells this rank's cells who has written to them. Returns, in tree order, the
  /// `active` cells and the others that have messages. The former have a particle in `active_bin` or below.
  [[nodiscard]] std::vector<CellId> deliver(const Halo& halo, std::span<const CellId> active,
                                            Bin active_bin) {
    senders_.assign(halo.readers().begin(), halo.readers().end());
    std::ranges::transform(halo.replies().imports, std::back_inserter(senders_), &Halo::Route::cell);
    std::array<std::mutex, 256> locks;
    const std::vector by_worker = runtime_.scheduler.template tally<std::vector<CellId>>(
        {.kind = "plan", .cost = 300}, senders_.size(), [&](std::size_t i, std::vector<CellId>& idle) {
          for (std::optional<std::uint32_t> last; const Message& message : cells_[senders_[i]].posted) {
            if (std::exchange(last, message.cell) == message.cell ||
                !tree_.is_own(tree_.top_leaf_holding(message.cell)))
              continue;
            const CellId receiver = tree_.cell_numbered(message.cell);
            const std::scoped_lock lock(locks[message.cell % locks.size()]);
            if (cells_[receiver].senders.empty() && tree_[receiver].lowest > active_bin)
              idle.push_back(receiver);
            cells_[receiver].senders.push_back(senders_[i]);
          }
        });
    std::vector<CellId> idle;
    std::ranges::copy(by_worker | std::views::join, std::back_inserter(idle));
    std::ranges::sort(idle, {}, number_of());
    return merged(active, idle);
  }

  /// From the receiver's task.
  std::vector<Message> take(CellId receiver) {
    std::vector<CellId> senders = std::exchange(cells_[receiver].senders, {});
    std::ranges::sort(senders, {}, number_of());
    std::vector<Message> messages;
    for (const CellId sender : senders) {
      std::ranges::copy(
          std::ranges::equal_range(cells_[sender].posted, tree_.number(receiver), {}, &Message::cell),
          std::back_inserter(messages));
    }
    std::ranges::stable_sort(messages, {},
                             [](const Message& message) -> std::uint32_t { return message.index; });
    return messages;
  }

  /// Frees the messages, once all have been taken.
  void clear() {
    runtime_.scheduler.for_each({.kind = "plan", .cost = 50}, senders_.size(),
                                [&](std::size_t i, tasks::WorkerId) { post(senders_[i], {}); });
  }

 private:
  struct Mail {
    std::vector<Message> posted;
    std::vector<CellId> senders;  ///< The cells, of any rank, that have posted to this one.
  };

  [[nodiscard]] auto number_of() const {
    return [this](CellId id) { return tree_.number(id); };
  }

  // Unlike std::merge, it looks up the numbers of only a few of the many.
  [[nodiscard]] std::vector<CellId> merged(std::span<const CellId> many, std::span<const CellId> few) const {
    std::vector<CellId> all;
    all.reserve(many.size() + few.size());
    auto rest = many.begin();
    for (const CellId id : few) {
      const auto next = std::ranges::lower_bound(rest, many.end(), tree_.number(id), {}, number_of());
      all.insert(all.end(), std::exchange(rest, next), next);
      all.push_back(id);
    }
    all.insert(all.end(), rest, many.end());
    return all;
  }

  const Runtime& runtime_;
  const GlobalTree& tree_;
  DataId data_;
  CellArray<Mail> cells_;
  std::vector<CellId> senders_;  ///< Of any rank. Many have posted nothing.
};

}  // namespace starling::engine
