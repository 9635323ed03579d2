#include "comm/session.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "comm/mailbox.hpp"
#include "comm/world.hpp"

// MPI starts only once in a process, so each Session here lives in a child.
namespace starling::comm {
namespace {

using testing::ExitedWithCode;

[[noreturn]] void start_with(const char* variable, const char* value) {
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
  setenv("OMPI_MCA_btl", "self", 1);
  setenv(variable, value, 1);
  try {
    const Session session;
    fmt::print(stderr, "{} rank, {}={}", World().size(), variable, std::getenv(variable));
  } catch (const InputError& error) {
    fmt::print(stderr, "{}", error.what());
    std::_Exit(2);
  }
  std::_Exit(0);
}

[[noreturn]] void start_and_abort(int status) {
  const Session session;
  World().abort(status);
}

TEST(SessionDeathTest, KeepsTheUsersSettings) {
  EXPECT_EXIT(start_with("OMPI_MCA_pml", "^ucx,cm"), ExitedWithCode(0), "1 rank, OMPI_MCA_pml=.ucx,cm");
}

TEST(SessionDeathTest, RefusesALauncherWhoseProcessesAreNotConnected) {
  EXPECT_EXIT(start_with("PMI_SIZE", "2"), ExitedWithCode(2), "started 2 processes.*another MPI");
}

TEST(SessionDeathTest, AcceptsAnyLauncherOfOneProcess) {
  EXPECT_EXIT(start_with("PMI_SIZE", "1"), ExitedWithCode(0), "1 rank");
}

TEST(SessionDeathTest, AbortGivesItsStatus) { EXPECT_EXIT(start_and_abort(3), ExitedWithCode(3), ""); }

TEST(WithoutASession, CollectivesActOnOneRank) {
  const World world;
  std::vector<std::uint64_t> values{1, 2};
  world.sum(values);
  world.broadcast(values);
  EXPECT_EQ(world.all_gather(values), (std::vector<std::uint64_t>{1, 2}));
  EXPECT_EQ(world.exchange<std::uint64_t>({values}).at(0), values);
  EXPECT_THROW(world.together([] { throw InputError("Bad."); }), SharedError);
}

TEST(WithoutASession, AnyIsAPlainJoin) {
  tasks::Graph graph;
  Mailbox mailbox(World(), graph);
  bool answer = false;
  mailbox.any({}, [] { return true; }, answer);
  tasks::Scheduler().run(graph, &mailbox);
  EXPECT_TRUE(answer);
  EXPECT_EQ(graph.events(), 0);
}

}  // namespace
}  // namespace starling::comm
