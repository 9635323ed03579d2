#include "tasks/tracer.hpp"

#include <gmock/gmock.h>

#include <sstream>
#include <string>

#include "tasks/support.hpp"

namespace starling::tasks {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;

Span span(const char* kind, int start, int end) {
  return {kind, Clock::time_point(seconds(start)), Clock::time_point(seconds(end))};
}

std::string trace_of(const auto& source) {
  std::ostringstream out;
  source.write_trace(out, 5);
  return out.str();
}

TEST(Tracer, AChoreFollowsEachRunAndCountsAsATask) {
  static std::string done;
  done.clear();
  Scheduler scheduler;
  scheduler.end_runs_with("chore", [] { done += '.'; });
  for (const std::size_t jobs : {2, 1})
    scheduler.for_each({.kind = "job"}, jobs, [](std::size_t, WorkerId) { done += 'j'; });
  EXPECT_EQ(done, "jj.j.");
  EXPECT_THAT(scheduler.times().front(), FieldsAre("chore", testing::_, 2U));
}

TEST(Tracer, SumsKindsByNameAndAveragesTheRest) {
  const std::string same_name = "force";
  Tracer tracer(2, 0);
  tracer.add_task(0, span("force", 0, 3));
  tracer.add_task(1, span(same_name.c_str(), 0, 2));
  tracer.add_task(1, span("density", 2, 3));
  tracer.add_event(1, span("message", 0, 4));
  tracer.add_run(seconds(4));
  EXPECT_THAT(tracer.times(), ElementsAre(FieldsAre("density", 1.0, 1U), FieldsAre("force", 5.0, 2U)));
  EXPECT_EQ(tracer.idle_seconds(), 1.0);
}

TEST(Tracer, WritesEventsOnATrackOfTheirOwnAndCountsWhatItDrops) {
  Tracer tracer(1, 2);
  tracer.add_task(0, span("a \"b\"", 1, 3));
  tracer.add_event(0, span("message", 0, 4));
  tracer.add_task(0, span("one too many", 4, 5));
  EXPECT_EQ(trace_of(tracer), R"({"traceEvents":[
{"name":"process_name","ph":"M","pid":5,"args":{"name":"rank 5"}},
{"name":"thread_name","ph":"M","pid":5,"tid":1,"args":{"name":"events"}},
{"name":"thread_name","ph":"M","pid":5,"tid":0,"args":{"name":"worker 0"}},
{"name":"a \u0022b\u0022","ph":"X","pid":5,"tid":0,"cat":"task","ts":1000000.000,"dur":2000000.000},
{"name":"message","ph":"b","pid":5,"tid":1,"cat":"event","id":"5.0","ts":0.000},
{"name":"message","ph":"e","pid":5,"tid":1,"cat":"event","id":"5.0","ts":4000000.000}
],"otherData":{"dropped":1}}
)");
}

TEST(Tracer, TheSchedulerCountsAlwaysAndTracesOnRequest) {
  for (const bool trace : {false, true}) {
    Scheduler scheduler({.threads = 2, .trace = trace});
    Graph graph;
    const TaskId event = graph.add_event({.kind = "message"});
    graph.add(heavy, nothing);
    PollWith poller([&](std::vector<TaskId>& happened) { happened.push_back(event); });
    scheduler.run(graph, &poller);
    scheduler.for_each(heavy, 4, [](std::size_t, WorkerId) {});

    EXPECT_THAT(scheduler.times(), ElementsAre(FieldsAre("heavy", testing::Ge(0), 5U)));
    EXPECT_GE(scheduler.idle_seconds(), 0);
    if (trace) {
      EXPECT_THAT(trace_of(scheduler), AllOf(HasSubstr("heavy"), HasSubstr("message")));
    } else {
      EXPECT_THAT(trace_of(scheduler), Not(HasSubstr("\"ts\"")));
    }
  }
}

}  // namespace
}  // namespace starling::tasks
