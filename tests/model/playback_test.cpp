#include "model/playback.hpp"

#include <gtest/gtest.h>

#include "model/builder.hpp"

namespace starling::model {
namespace {

using Kind = Schedule::Job::Kind;

TEST(Playback, EqualTasksRunInRoundsOfAsManyAsThereAreThreads) {
  Schedule schedule;
  for (int i = 0; i < 10; ++i) schedule.add({.kind = Kind::task, .seconds = 2});
  const auto [seconds, busy] = play(schedule, {.threads = 4});
  EXPECT_EQ(seconds, 6);
  EXPECT_EQ(busy, 20);
}

TEST(Playback, TheLowerTicketRunsFirstSoAMessageCanHideBehindWork) {
  for (const std::uint32_t ticket_of_send : {0, 2}) {
    Schedule schedule;
    schedule.add({.kind = Kind::task, .ticket = 1, .seconds = 10});
    const JobId send = schedule.add({.kind = Kind::task, .ticket = ticket_of_send, .seconds = 1});
    schedule.depend(send, schedule.add({.kind = Kind::message, .peer = 1, .bytes = 8}));
    EXPECT_EQ(play(schedule, {.ranks = 2, .latency = 3, .bandwidth = 2}).seconds,
              ticket_of_send == 0 ? 11 : 18);
  }
}

TEST(Playback, MessagesShareTheLinkAtEitherEnd) {
  Schedule out, in;
  for (int other = 1; other < 4; ++other) {
    out.add({.kind = Kind::message, .rank = 0, .peer = other, .bytes = 8});
    in.add({.kind = Kind::message, .rank = other, .peer = 0, .bytes = 8});
  }
  for (const Schedule& schedule : {out, in})
    EXPECT_EQ(play(schedule, {.ranks = 4, .latency = 1, .bandwidth = 2}).seconds, 13);
}

TEST(Builder, SimilarTasksKeepTheirOrderUnlessARankHasManyThreads) {
  for (const int threads : {2, 64}) {
    Builder builder(1, threads);
    const JobId shorter = builder.add_task(0, {.cost = 950}, 1),
                longer = builder.add_task(0, {.cost = 1000}, 1);
    for (int i = 0; i < 1000; ++i) builder.add_task(0, {.cost = 100}, 1);
    builder.end_graphs();
    EXPECT_EQ(std::move(builder).finish().jobs[threads == 2 ? shorter : longer].ticket, 0);
  }
}

TEST(Builder, AGatherTakesALatencyForEachDoublingAfterTheLastRankHasCome) {
  for (const auto& [ranks, rounds] : {std::pair(1, 0), {2, 1}, {8, 3}, {512, 9}}) {
    Builder builder(ranks, 1);
    std::vector<double> seconds(ranks);
    seconds.back() = 100;
    builder.run_tasks(seconds, 1);
    builder.run_gather(std::vector<double>(ranks));
    EXPECT_NEAR(play(std::move(builder).finish(), {.ranks = ranks, .latency = 1}).seconds, 100 + rounds,
                1e-3);
  }
}

}  // namespace
}  // namespace starling::model
