#include "partition/metis.hpp"

#include <fcntl.h>
#include <metis.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <limits>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

namespace starling::partition {
namespace {

/// METIS adds weights in 32 bits and crashes on zeros: these are at least 1 and sum to about 2^28.
std::vector<idx_t> integer_weights(std::span<const double> weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  std::vector<idx_t> integers(weights.size(), 1);
  if (total == 0) return integers;
  for (std::size_t i = 0; i < weights.size(); ++i)
    integers[i] += static_cast<idx_t>(weights[i] / total * 0x1p28);
  return integers;
}

/// Compressed rows that hold every edge once in each direction, and no loops.
struct Adjacency {
  std::vector<idx_t> starts, neighbours, weights;
};

Adjacency adjacency_of(const CellGraph& graph) {
  std::vector<CellGraph::Edge> arcs;
  arcs.reserve(2 * graph.edges.size());
  for (const auto& [a, b, bytes] : graph.edges) {
    if (a != b) arcs.insert(arcs.end(), {{a, b, bytes}, {b, a, bytes}});
  }
  // Repeats are sorted by size too, so that both directions add up to the same bits.
  std::ranges::sort(arcs, {}, [](const auto& arc) { return std::tuple(arc.a, arc.b, arc.bytes); });

  Adjacency adjacency;
  adjacency.starts.resize(graph.work.size() + 1);
  std::vector<double> bytes;
  for (std::size_t i = 0; i < arcs.size(); ++i) {
    if (i == 0 || arcs[i].a != arcs[i - 1].a || arcs[i].b != arcs[i - 1].b) {
      ++adjacency.starts[arcs[i].a + 1];
      adjacency.neighbours.push_back(static_cast<idx_t>(arcs[i].b));
      bytes.push_back(0);
    }
    bytes.back() += arcs[i].bytes;
  }
  std::partial_sum(adjacency.starts.begin(), adjacency.starts.end(), adjacency.starts.begin());
  adjacency.weights = integer_weights(bytes);
  return adjacency;
}

/// The work of each phase and the memory, interleaved.
std::vector<idx_t> cell_weights(const CellGraph& graph) {
  std::vector<std::span<const double>> kinds = graph.work_by_phase();
  kinds.emplace_back(graph.memory);
  std::vector<idx_t> all(kinds.size() * graph.work.size());
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    for (std::size_t cell = 0; const idx_t weight : integer_weights(kinds[kind]))
      all[cell++ * kinds.size() + kind] = weight;
  }
  return all;
}

/// Shields the process from a call of METIS, which draws from the global rand(), complains on standard
/// output, and puts back the handler of SIGTERM without its flags.
class Quarantine {
 public:
  Quarantine() : lock_(mutex()), stdout_(dup(STDOUT_FILENO)) {
    sigaction(SIGTERM, nullptr, &on_terminate_);
    if (stdout_ >= 0) redirect_stdout(open("/dev/null", O_WRONLY | O_CLOEXEC));
  }

  ~Quarantine() {
    redirect_stdout(stdout_);
    sigaction(SIGTERM, &on_terminate_, nullptr);
  }

  Quarantine(const Quarantine&) = delete;
  Quarantine& operator=(const Quarantine&) = delete;

 private:
  static std::mutex& mutex() {
    static std::mutex one_at_a_time;
    return one_at_a_time;
  }

  static void redirect_stdout(int descriptor) {
    if (descriptor < 0) return;
    std::fflush(stdout);
    dup2(descriptor, STDOUT_FILENO);
    close(descriptor);
  }

  std::scoped_lock<std::mutex> lock_;
  int stdout_;
  struct sigaction on_terminate_{};
};

bool uses_every_part(std::span<const idx_t> owners, int parts) {
  std::vector<bool> used(parts);
  for (const idx_t owner : owners) {
    if (owner < 0 || owner >= parts) return false;
    used[owner] = true;
  }
  return std::ranges::count(used, false) == 0;
}

}  // namespace

std::optional<std::vector<int>> cut_with_metis(const CellGraph& graph, int parts, Method method) {
  constexpr std::size_t largest = std::numeric_limits<idx_t>::max() / 8;
  if (std::max(graph.work.size(), graph.edges.size()) > largest) return std::nullopt;
  Adjacency adjacency = adjacency_of(graph);
  if (adjacency.neighbours.empty()) return std::nullopt;
  std::vector<idx_t> weights = cell_weights(graph);
  std::vector<idx_t> owners(graph.work.size());

  const auto call = [&] {
    auto cells = static_cast<idx_t>(owners.size());
    idx_t constraints = static_cast<idx_t>(weights.size()) / cells, part_count = parts, bytes_cut = 0;
    std::vector tolerances(constraints, static_cast<real_t>(1 + work_slack));
    tolerances.back() = static_cast<real_t>(1 + memory_slack);
    const auto metis = method == Method::k_way ? METIS_PartGraphKway : METIS_PartGraphRecursive;
    const Quarantine quarantine;
    return metis(&cells, &constraints, adjacency.starts.data(), adjacency.neighbours.data(), weights.data(),
                 nullptr, adjacency.weights.data(), &part_count, nullptr, tolerances.data(), nullptr,
                 &bytes_cut, owners.data());
  };
  int status = call();
  if (status == METIS_ERROR) {
    // That is how METIS reports a SIGTERM, which it has caught in the program's place.
    std::raise(SIGTERM);
    status = call();
  }
  if (status != METIS_OK || !uses_every_part(owners, parts)) return std::nullopt;
  return std::vector<int>(owners.begin(), owners.end());
}

}  // namespace starling::partition
