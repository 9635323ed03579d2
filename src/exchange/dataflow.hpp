#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "comm/bytes.hpp"
#include "comm/mailbox.hpp"
#include "domain/data_id.hpp"
#include "domain/rank.hpp"
#include "exchange/halo.hpp"
#include "tasks/graph.hpp"
#include "tasks/loop.hpp"

namespace starling::engine {

/// Builds a step's graph from what each stage reads and writes. A task waits for the last writer of what it
/// reads. Where that is a cell of another rank, the sends and receives are added for it.
/// All ranks add the same stages in the same order, even with no cells of their own.
///
/// All threads make the tasks and find what they wait for. The caller alone only copies those links.
class Dataflow {
 public:
  struct Read {
    DataId field;
    const Halo* halo = nullptr;  ///< Without one, a task reads its own cell only.
  };

  struct Stage {
    const char* kind;
    float cost;               ///< Nanoseconds for each of a cell's updates.
    bool visits_all = false;  ///< Then the cost is for each of its particles.
    bool urgent = false;
    std::vector<Read> reads{};
    std::vector<DataId> writes{};
    bool joins_top_leaves = false;            ///< Then readers may wait for all that it writes in a top leaf.
    std::span<const std::uint32_t> turns{};   ///< By cell, if its tasks take turns.
    float (*cost_in)(const Cell&) = nullptr;  ///< Replaces `cost` in a cell where it is higher.
  };

  using Body = std::function<void(CellId, tasks::WorkerId)>;

  /// Work that a stage shares out. A cell's parts run side by side, and the stage's body follows the last.
  struct Parts {
    std::function<std::uint32_t(CellId)> count;
    std::function<void(CellId, std::uint32_t part, tasks::WorkerId)> body;
  };

  explicit Dataflow(Rank& rank) : rank_(rank), post_(rank.world), workers_(rank.scheduler.workers()) {}

  /// Lets a field cross ranks. `list(cell, archive)` hands its parts to a comm::Writer or a comm::Reader.
  template <class List>
  void share(DataId field, const List& list) {
    state(field).pack = list;
    state(field).unpack = list;
  }

  /// Starts an empty graph.
  void begin();

  /// One task for each of `cells`, which this rank owns, and which are in tree order and last until the run
  /// has ended. Returns tasks that end once all have.
  std::vector<tasks::TaskId> add(const Stage& stage, std::span<const CellId> cells, Body body,
                                 Parts parts = {});

  /// Calls `release` as soon as a field has been sent and its `readers` have ended.
  void add_release(DataId field, std::span<const tasks::TaskId> readers, std::function<void()> release);

  /// Takes a field of the last stage's cells to the ranks that they read from, by the end of the graph.
  void reply(DataId field, const Halo& halo);

  /// Sets `answer`, by the end of the graph, to whether `mine` holds on any rank once the `tasks` of the last
  /// stage have ended.
  void vote(std::span<const tasks::TaskId> tasks, std::function<bool()> mine, bool& answer);

  /// For work that adds its own tasks: adopt() then names one that writes a field of `cells`.
  tasks::Graph& graph() { return post_.graph; }
  comm::Mailbox& mailbox() { return post_.mailbox; }
  void adopt(DataId field, std::span<const CellId> cells, tasks::TaskId writer);

  /// Adds the time of each stage's tasks to the work of their cells in a `tier`.
  void run(std::size_t tier);

 private:
  struct DataState {
    std::function<void(CellId, comm::Writer&)> pack;
    std::function<void(CellId, comm::Reader&)> unpack;
    std::vector<std::uint64_t> writer;  ///< By node: a task, plus the `earlier_tasks_` of its graph.
    const Halo* halo = nullptr;         ///< A field crosses ranks once, so all who read it use the same.
    bool is_written_here = false;
    std::vector<std::span<const Halo::Route>> leaving, arriving;  ///< By message, and so are the tasks.
    std::vector<tasks::TaskId> sends, receives;
    std::atomic<std::size_t> bytes_per_cell = 0;  ///< A generous guess, so that a message seldom has to grow.
  };

  /// What a stage's tasks need in order to run. A cell goes by its place in `cells`.
  struct Jobs {
    std::span<const CellId> cells;
    Body own;
    Parts parts;
    Untouched<std::uint32_t> parts_left{};
    std::optional<tasks::Loop> loop{};
    std::size_t logged_stage = 0;
    std::vector<std::uint32_t> logged_at{};  ///< The first of a cell's tasks in the recorder.

    [[nodiscard]] std::uint32_t parts_of(CellId cell) const { return parts.count ? parts.count(cell) : 0; }
  };

  struct alignas(64) Worker {
    std::vector<tasks::Link> links;
    double seconds = 0;
  };

  [[nodiscard]] tasks::Task describe(const Stage& stage, CellId cell, std::uint32_t parts = 0) const;
  void add_loop(const Stage& stage, Jobs& jobs);
  void add_cells(const Stage& stage, Jobs& jobs);
  std::vector<tasks::TaskId> join_top_leaves(DataState& field, std::span<const CellId> cells,
                                             tasks::TaskId first);
  void exchange(DataId name, const Halo::Routes& routes, MessagePolicy policy);

  /// Calls `link(i, worker)` on all threads, for each i below `count`, and adds the links that it has found.
  void find_links(std::size_t count, float cost, const std::function<void(std::size_t, Worker&)>& link);
  void wait_for_fields(const Stage& stage, CellId cell, tasks::TaskId task, Worker& worker);
  void wait_for(const DataState& field, NodeId node, tasks::TaskId task, Worker& worker) const;
  void set_writer(DataState& field, NodeId node, tasks::TaskId task) const;
  DataState& state(DataId field) { return fields_[static_cast<std::size_t>(field)]; }

  void pack(DataState& field, std::span<const Halo::Route> bundle, comm::Bytes& bytes);
  void run_part(Jobs& jobs, std::size_t i, std::uint32_t part, tasks::WorkerId worker);
  [[nodiscard]] double read_clock() const;

  /// Counts the time from `since`, which it moves on, as that of a part. The body comes after the parts.
  void charge(const Jobs& jobs, std::size_t i, std::uint32_t part, double& since, tasks::WorkerId worker);

  void log_stage(const Stage& stage, Jobs& jobs);
  void log_graph();
  void log_part(DataId field, CellId id);

  Rank& rank_;
  comm::Post post_;
  std::uint64_t earlier_tasks_ = 1;  ///< It outdates the writers, which therefore need no clearing.
  std::array<DataState, static_cast<std::size_t>(DataId::count)> fields_;
  std::deque<Jobs> stages_;
  std::vector<Worker> workers_;

  bool is_timed_ = false;
  std::size_t tier_ = 0;
};

}  // namespace starling::engine
