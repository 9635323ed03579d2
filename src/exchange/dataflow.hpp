#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "comm/bytes.hpp"
#include "comm/mailbox.hpp"
#include "exchange/dependencies.hpp"
#include "exchange/observer.hpp"
#include "exchange/stage.hpp"
#include "tasks/graph.hpp"
#include "tasks/loop.hpp"

namespace starling::engine {

/// Builds a task graph from what each stage reads and writes. A task waits for the last writer of what it
/// reads. Where that is a cell of another rank, the sends and receives are added for it. A stage that writes
/// what earlier ones have read waits for all their tasks, and its data then cross ranks again.
/// All ranks add the same stages in the same order, even with no cells of their own.
///
/// All threads make the tasks and find what they wait for. The caller alone only copies those links.
class Dataflow {
 public:
  using Body = std::function<void(CellId, tasks::WorkerId)>;

  /// Work that a stage shares out. A cell's parts run side by side, and the stage's body follows the last.
  struct Parts {
    std::function<std::uint32_t(CellId)> count;
    std::function<void(CellId, std::uint32_t part, tasks::WorkerId)> body;
  };

  Dataflow(const Runtime& runtime, const Domain& domain, Observer& observer)
      : runtime_(runtime),
        domain_(domain),
        observer_(observer),
        post_(runtime.world),
        data_(static_cast<std::size_t>(DataId::first_added)),
        workers_(runtime.scheduler.workers()) {}

  /// Before the first graph, and in the same order on all ranks.
  DataId add_data() {
    data_.emplace_back();
    return static_cast<DataId>(data_.size() - 1);
  }

  /// Lets data cross ranks. `list(cell, archive)` hands their parts to a comm::Writer or a comm::Reader.
  template <class List>
  void share(DataId data, const List& list) {
    state(data).pack = list;
    state(data).unpack = list;
  }

  /// Starts an empty graph.
  void begin();

  /// One task for each of `cells`, which this rank owns, and which are in tree order and last until the run
  /// has ended. Returns tasks that end once all have.
  std::vector<tasks::TaskId> add(const Stage& stage, std::span<const CellId> cells, Body body,
                                 Parts parts = {});

  /// Calls `release` as soon as data have been sent and their `readers` have ended.
  void add_release(DataId data, std::span<const tasks::TaskId> readers, std::function<void()> release);

  /// Takes data of the last stage's cells to the ranks that they read from, by the end of the graph.
  void reply(DataId data, const Halo& halo, const MessagePolicy& policy);

  /// Sets `answer`, by the end of the graph, to whether `mine` holds on any rank once the `tasks` of the last
  /// stage have ended.
  void vote(std::span<const tasks::TaskId> tasks, std::function<bool()> mine, bool& answer);

  /// For work that adds its own tasks: adopt() then names one that writes data of `cells`.
  tasks::Graph& graph() { return post_.graph; }
  comm::Mailbox& mailbox() { return post_.mailbox; }
  void adopt(DataId data, std::span<const CellId> cells, tasks::TaskId writer);

  /// Adds the time of each stage's tasks to the work of their cells in a `tier`.
  void run(std::size_t tier);

  [[nodiscard]] Observer& observer() const { return observer_; }

 private:
  using Routes = std::span<const Halo::Route>;

  struct DataState {
    std::function<void(CellId, comm::Writer&)> pack;
    std::function<void(CellId, comm::Reader&)> unpack;
    std::atomic<std::size_t> bytes_per_cell = 0;  ///< A generous guess, so that a message seldom has to grow.

    // Since they were last written.
    bool has_crossed = false;  ///< All who read their neighbours' data use the same halo.
    std::vector<tasks::TaskId> sends;
    std::vector<space::Range> readers;  ///< Tasks, by stage.

    std::optional<tasks::TaskId> earlier_readers;  ///< The end of those from before, and of their sends.
  };

  /// The messages in which some data cross ranks.
  struct Exchange {
    DataState& data;
    std::vector<Routes> leaving, arriving;
  };

  /// What a stage's tasks need in order to run. A cell goes by its place in `cells`.
  struct Jobs {
    std::size_t stage;
    std::span<const CellId> cells;
    Body own;
    Parts parts;
    Untouched<std::uint32_t> parts_left{};
    std::optional<tasks::Loop> loop{};

    [[nodiscard]] std::uint32_t parts_of(CellId cell) const { return parts.count ? parts.count(cell) : 0; }
  };

  struct alignas(64) Worker {
    std::vector<tasks::Link> links;
    double seconds = 0;

    void link(tasks::TaskId before, tasks::TaskId after);
  };

  [[nodiscard]] tasks::Task describe(const Stage& stage, CellId cell, std::uint32_t parts = 0) const;
  void add_loop(const Stage& stage, Jobs& jobs);
  void add_cells(const Stage& stage, Jobs& jobs);
  std::vector<tasks::TaskId> join_top_leaves(DataId data, std::span<const CellId> cells, tasks::TaskId first);
  void join_readers(DataState& data);
  void exchange(DataId data, const Halo::Routes& routes, const MessagePolicy& policy);

  /// Calls `link(i, worker)` on all threads, for each i below `count`, and adds the links that it has found.
  void find_links(std::size_t count, float cost, const std::function<void(std::size_t, Worker&)>& link);
  DataState& state(DataId data) { return data_[static_cast<std::size_t>(data)]; }

  void pack(DataState& data, Routes bundle, comm::Bytes& bytes) const;
  void run_part(Jobs& jobs, std::size_t i, std::uint32_t part, tasks::WorkerId worker);
  [[nodiscard]] double read_clock() const;

  /// Counts the time from `since`, which it moves on, as that of a part. The body comes after the parts.
  void charge(const Jobs& jobs, std::size_t i, std::uint32_t part, double& since, tasks::WorkerId worker);

  const Runtime& runtime_;
  const Domain& domain_;
  Observer& observer_;
  comm::Post post_;
  Dependencies dependencies_;
  std::deque<DataState> data_;
  std::deque<Exchange> exchanges_;
  std::deque<Jobs> stages_;
  std::vector<Worker> workers_;
  std::size_t tier_ = 0;
};

}  // namespace starling::engine
