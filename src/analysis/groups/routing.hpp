#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "comm/world.hpp"

// Items sent to whichever rank looks after them. Both functions are collective.
namespace starling::groups {

template <class T>
std::vector<T> joined(const std::vector<std::vector<T>>& lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

/// Sends each item to rank_of(item), and returns what came from each rank.
template <class Item, class RankOf>
std::vector<std::vector<Item>> deliver(const comm::World& world, const std::vector<Item>& items,
                                       const RankOf& rank_of) {
  std::vector<std::vector<Item>> outgoing(world.size());
  for (const Item& item : items) outgoing[rank_of(item)].push_back(item);
  return world.exchange(std::move(outgoing));
}

/// Delivers the questions and returns their answers, in order. Every rank calls `answer` once, with all the
/// questions that came to it, for a vector of as many answers. That call may be collective.
template <class Question, class RankOf, class Answerer>
auto ask(const comm::World& world, const std::vector<Question>& questions, const RankOf& rank_of,
         const Answerer& answer) {
  const std::vector<std::vector<Question>> incoming = deliver(world, questions, rank_of);
  auto answers = answer(joined(incoming));

  std::vector<decltype(answers)> replies;
  auto next = answers.begin();
  for (const std::vector<Question>& asked : incoming) {
    replies.emplace_back(next, next + std::ssize(asked));
    next += std::ssize(asked);
  }
  replies = world.exchange(std::move(replies));

  answers.clear();
  std::vector<std::size_t> taken(world.size());
  for (const Question& question : questions) {
    const auto rank = rank_of(question);
    answers.push_back(replies[rank][taken[rank]++]);
  }
  return answers;
}

}  // namespace starling::groups
