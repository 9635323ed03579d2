#include <fmt/format.h>
#include <gtest/gtest.h>

#include "comm/session.hpp"
#include "comm/world.hpp"

namespace {

/// Ends the job at the first failure, since the other ranks may be waiting for the one that failed.
class AbortOnFailure : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    const starling::comm::World world;
    fmt::print(stderr, "Rank {} of {} failed at {}:{}\n{}\n", world.rank(), world.size(),
               result.file_name() != nullptr ? result.file_name() : "?", result.line_number(),
               result.message());
    world.abort(1);
  }
};

}  // namespace

int main(int argc, char** argv) {
  const starling::comm::Session session;
  const starling::comm::World world;
  testing::InitGoogleTest(&argc, argv);

  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (world.rank() > 0) delete listeners.Release(listeners.default_result_printer());
  if (world.size() > 1) listeners.Append(new AbortOnFailure);
  return RUN_ALL_TESTS();
}
