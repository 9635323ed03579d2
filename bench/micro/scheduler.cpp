// A wavefront of empty tasks: each in a square waits for the one to its left and the one above it.
// Every round makes the graph and runs it, as a step does. The argument is the number of threads.
#include "tasks/scheduler.hpp"

#include <benchmark/benchmark.h>
#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>

#include <deque>
#include <vector>

namespace starling {
namespace {

constexpr std::uint32_t side = 128;
constexpr std::uint32_t task_count = side * side;

template <class Round>
void measure(benchmark::State& state, const Round& round) {
  while (state.KeepRunning()) round();
  state.counters["tasks"] = {task_count, benchmark::Counter::kIsIterationInvariantRate};
}

void starling_graph(benchmark::State& state) {
  tasks::Scheduler scheduler({.threads = static_cast<unsigned>(state.range(0))});
  tasks::Graph graph;
  measure(state, [&] {
    graph.clear();
    for (std::uint32_t i = 0; i < task_count; ++i) {
      // A cost this high keeps the graph from running on the caller alone.
      graph.add({.kind = "empty", .cost = 1e3, .home = static_cast<float>(i % side) / side},
                [](tasks::WorkerId) {});
      if (i % side > 0) graph.depend(i - 1, i);
      if (i >= side) graph.depend(i - side, i);
    }
    scheduler.run(graph);
  });
}

void openmp_tasks(benchmark::State& state) {
  std::vector<char> marks(std::size_t{side + 1} * (side + 1));
  measure(state, [&] {
#pragma omp parallel num_threads(state.range(0))
#pragma omp single
    for (std::uint32_t i = 0; i < task_count; ++i) {
      char* own = &marks[(i / side + 1) * (side + 1) + i % side + 1];
      [[maybe_unused]] const char* left = own - 1;
      [[maybe_unused]] const char* above = left - side;
#pragma omp task depend(in : *left, *above) depend(out : *own)
      benchmark::DoNotOptimize(own);
    }
  });
}

namespace flow = oneapi::tbb::flow;

/// A lightweight node is no task: its predecessor calls it, so the whole graph stays on one thread.
template <class Policy>
void tbb_flow_graph(benchmark::State& state) {
  const oneapi::tbb::global_control threads(oneapi::tbb::global_control::max_allowed_parallelism,
                                            state.range(0));
  measure(state, [] {
    flow::graph graph;
    std::deque<flow::continue_node<flow::continue_msg, Policy>> nodes;
    for (std::uint32_t i = 0; i < task_count; ++i) {
      nodes.emplace_back(graph, [](const flow::continue_msg&) noexcept { return flow::continue_msg(); });
      if (i % side > 0) flow::make_edge(nodes[i - 1], nodes[i]);
      if (i >= side) flow::make_edge(nodes[i - side], nodes[i]);
    }
    nodes.front().try_put({});
    graph.wait_for_all();
  });
}

BENCHMARK(starling_graph)->Arg(1)->Arg(2)->UseRealTime();
BENCHMARK(openmp_tasks)->Arg(1)->Arg(2)->UseRealTime();
BENCHMARK(tbb_flow_graph<flow::queueing>)->Arg(1)->Arg(2)->UseRealTime();
BENCHMARK(tbb_flow_graph<flow::lightweight>)->Arg(1)->Arg(2)->UseRealTime();

}  // namespace
}  // namespace starling
