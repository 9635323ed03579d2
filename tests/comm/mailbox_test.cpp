#include "comm/mailbox.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>

namespace starling::comm {
namespace {

using tasks::TaskId;
using tasks::WorkerId;
using Size = std::function<std::size_t(int number)>;

Bytes letter(int from, int to, int number, std::size_t size) {
  Bytes bytes(size);
  std::minstd_rand random(1 + from + 16 * to + 256 * number);
  std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
  return bytes;
}

/// The parameter is the number of threads.
class MailboxTest : public testing::TestWithParam<unsigned> {
 protected:
  [[nodiscard]] int next() const { return (world.rank() + 1) % world.size(); }
  [[nodiscard]] int previous() const { return (world.rank() + world.size() - 1) % world.size(); }

  /// Sends `count` letters, which are packed from the last to the first.
  void send_backwards(Mailbox& mailbox, int to, int count, const Size& size) {
    std::vector<TaskId> gates(count);
    for (int number = count - 1; number >= 0; --number) {
      gates[number] = graph.add({.kind = "gate"}, [](WorkerId) {});
      if (number + 1 < count) graph.depend(gates[number + 1], gates[number]);
    }
    for (int number = 0; number < count; ++number) {
      const auto pack = [=, this](Bytes& bytes) { bytes = letter(world.rank(), to, number, size(number)); };
      graph.depend(gates[number], mailbox.send(to, pack));
    }
  }

  /// Each of `count` letters that arrives as it was sent adds one to `intact`.
  void receive_letters(Mailbox& mailbox, int from, int count, const Size& size) {
    for (int number = 0; number < count; ++number) {
      mailbox.receive(from, [=, this](std::span<const std::byte> bytes) {
        if (std::ranges::equal(bytes, letter(from, world.rank(), number, size(number)))) ++intact;
      });
    }
  }

  World world;
  tasks::Scheduler scheduler{{.threads = GetParam()}};
  tasks::Graph graph;
  std::atomic<int> intact = 0;
};

TEST_P(MailboxTest, LettersOfAnySizeMeetTheirReceivesInAnyOrder) {
  const std::vector<std::size_t> sizes{0, 1, 3'000'001, 0, 4096, 70'000, 17};
  const int count = static_cast<int>(sizes.size());
  const Size size = [&](int number) { return sizes[number]; };
  Mailbox mailbox(world, graph);
  for (int peer = 0; peer < world.size(); ++peer) {
    send_backwards(mailbox, peer, count, size);
    receive_letters(mailbox, peer, count, size);
  }
  scheduler.run(graph, &mailbox);
  EXPECT_EQ(intact, count * world.size());
}

TEST(Mailbox, WhatLeadsToALetterGoesAheadOfLongerTasksOnlyIfItHurries) {
  const World world;
  tasks::Scheduler scheduler;
  for (const Haste haste : {Haste::hurries, Haste::none}) {
    Post post(world);
    bool has_written = false, wrote_first = false;
    post.graph.add({.cost = 1e9}, [&](WorkerId) { wrote_first = has_written; });
    const TaskId writer = post.graph.add({}, [&](WorkerId) { has_written = true; });
    post.graph.depend(writer, post.mailbox.send(world.rank(), [](Bytes&) {}, haste));
    post.mailbox.receive(world.rank(), [](std::span<const std::byte>) {});
    scheduler.run(post.graph, &post.mailbox);
    EXPECT_EQ(wrote_first, haste == Haste::hurries);
  }
}

TEST_P(MailboxTest, CarriesMoreLettersThanThereAreTagsOrRequests) {
  constexpr int count = 33'500;
  const Size size = [](int number) { return number % 50 == 0 ? 10'000 : number % 7; };
  Mailbox mailbox(world, graph);
  send_backwards(mailbox, next(), count, size);
  receive_letters(mailbox, previous(), count, size);
  scheduler.run(graph, &mailbox);
  EXPECT_EQ(intact, count);
}

// The token cannot come back before this rank has computed and passed it on, so a receive that held up its
// worker would hang the single-threaded run.
TEST_P(MailboxTest, ComputesWhileAReceiveIsOutstanding) {
  constexpr int chores = 20;
  std::atomic<int> done = 0;
  int done_on_arrival = -1, token = 0;
  Mailbox mailbox(world, graph);
  const TaskId arrival = mailbox.receive(previous(), [&](std::span<const std::byte> bytes) {
    done_on_arrival = done;
    Reader{bytes}(token);
  });
  std::vector<TaskId> needed(chores);
  for (TaskId& chore : needed)
    chore = graph.add({.kind = "compute", .cost = 1e5F}, [&](WorkerId) { ++done; });
  if (world.rank() > 0) needed.push_back(arrival);
  const TaskId departure = mailbox.send(next(), [&](Bytes& bytes) { Writer{bytes}(token + 1); });
  for (const TaskId task : needed) graph.depend(task, departure);

  scheduler.run(graph, &mailbox);
  EXPECT_EQ(token, world.rank() > 0 ? world.rank() : world.size());
  if (world.rank() == 0) {
    EXPECT_EQ(done_on_arrival, chores);
  }
}

// Rank 0 only sends, so it runs many graphs ahead of the others.
TEST_P(MailboxTest, LeavesTheLettersOfLaterGraphsAlone) {
  std::vector<int> heard, steps(200);
  std::iota(steps.begin(), steps.end(), 0);
  for (const int step : steps) {
    graph.clear();
    Mailbox mailbox(world, graph);
    for (int peer = 0; world.rank() == 0 && peer < world.size(); ++peer) {
      mailbox.send(peer, [step](Bytes& bytes) { Writer{bytes}(step); });
    }
    mailbox.receive(0, [&](std::span<const std::byte> bytes) { Reader{bytes}(heard.emplace_back()); });
    scheduler.run(graph, &mailbox);
  }
  EXPECT_EQ(heard, steps);
}

TEST_P(MailboxTest, ServesAnotherRunOnceItIsCleared) {
  Mailbox mailbox(world, graph);
  for (const int count : {5, 0, 9, 2}) {
    const Size size = [count](int number) { return 100 * count + number; };
    graph.clear();
    mailbox.clear();
    intact = 0;
    send_backwards(mailbox, next(), count, size);
    receive_letters(mailbox, previous(), count, size);
    bool answer = false;
    mailbox.any({}, [count] { return count % 2 == 1; }, answer);
    scheduler.run(graph, &mailbox);
    EXPECT_EQ(intact, count);
    EXPECT_EQ(answer, count % 2 == 1);
  }
}

TEST_P(MailboxTest, AnyHearsASingleRank) {
  for (int voter = 0; voter <= world.size(); ++voter) {
    const bool expected = voter < world.size();
    bool mine = false, answer = !expected, seen = !expected;
    graph.clear();
    Mailbox mailbox(world, graph);
    const TaskId decide = graph.add({.kind = "decide"}, [&](WorkerId) { mine = world.rank() == voter; });
    const TaskId answered = mailbox.any({&decide, 1}, [&] { return mine; }, answer);
    graph.depend(answered, graph.add({.kind = "look"}, [&](WorkerId) { seen = answer; }));
    scheduler.run(graph, &mailbox);
    EXPECT_EQ(seen, expected);
  }
}

TEST_P(MailboxTest, RefusesARankThatDoesNotExist) {
  Mailbox mailbox(world, graph);
  EXPECT_THROW(mailbox.send(world.size(), [](Bytes&) {}), RunError);
  EXPECT_THROW(mailbox.receive(-1, [](std::span<const std::byte>) {}), RunError);
}

INSTANTIATE_TEST_SUITE_P(Threads, MailboxTest, testing::Values(1, 3));

}  // namespace
}  // namespace starling::comm
