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
#include "engine/field.hpp"
#include "engine/halo.hpp"
#include "engine/rank.hpp"
#include "tasks/graph.hpp"

namespace starling::engine {

/// Builds a step's graph from what each stage reads and writes. A task waits for the last writer of what it
/// reads. Where that is a cell of another rank, the sends and receives are added for it.
/// All ranks add the same stages in the same order, even with no cells of their own.
class Dataflow {
 public:
  struct Read {
    Field field;
    const Halo* halo = nullptr;  ///< Without one, a task reads its own cell only.
  };

  struct Stage {
    const char* kind;
    float cost;               ///< Nanoseconds for each of a cell's updates.
    bool visits_all = false;  ///< Then the cost is for each of its particles.
    bool urgent = false;
    std::vector<Read> reads{};
    std::vector<Field> writes{};
    bool joins_blocks = false;               ///< Then readers may wait for all that it writes in a block.
    std::span<const std::uint32_t> turns{};  ///< By cell, if its tasks take turns.
  };

  using Body = std::function<void(CellId, tasks::WorkerId)>;

  /// Work that a stage shares out. A cell's parts run side by side, and its own task follows them.
  struct Parts {
    std::function<std::uint32_t(CellId)> count;
    std::function<void(CellId, std::uint32_t part, tasks::WorkerId)> body;
  };

  explicit Dataflow(Rank& rank) : rank_(rank) {}

  /// Lets a field cross ranks. `list(cell, archive)` hands its parts to a comm::Writer or a comm::Reader.
  template <class List>
  void share(Field field, const List& list) {
    state(field).pack = list;
    state(field).unpack = list;
  }

  /// Starts an empty graph.
  void begin();

  /// One task for each of `cells`, which this rank owns. If it names no fields, a task may take several,
  /// and there are no parts.
  std::vector<tasks::TaskId> add(const Stage& stage, std::span<const CellId> cells, Body body,
                                 Parts parts = {});

  /// Calls `release` as soon as a field has been sent and its `readers` have ended.
  void add_release(Field field, std::span<const tasks::TaskId> readers, std::function<void()> release);

  /// Takes a field of the last stage's cells to the ranks that they read from, by the end of the graph.
  void reply(Field field, const Halo& halo);

  /// Sets `answer`, by the end of the graph, to whether `mine` holds on any rank once the `tasks` of the last
  /// stage have ended.
  void vote(std::span<const tasks::TaskId> tasks, std::function<bool()> mine, bool& answer);

  /// For work that adds its own tasks: adopt() then names one that writes a field of `cells`.
  tasks::Graph& graph() { return graph_; }
  comm::Mailbox& mailbox() { return *mailbox_; }
  void adopt(Field field, std::span<const CellId> cells, tasks::TaskId writer);

  /// Adds the time of each stage's tasks to the work of their cells in a `tier`.
  void run(std::size_t tier);

 private:
  static constexpr tasks::TaskId no_task = ~tasks::TaskId{0};

  struct FieldState {
    std::function<void(CellId, comm::Writer&)> pack;
    std::function<void(CellId, comm::Reader&)> unpack;
    std::vector<tasks::TaskId> writer;  ///< By cell.
    std::vector<CellId> written;        ///< The entries of `writer` to clear, so that few are visited.
    const Halo* halo = nullptr;         ///< A field crosses ranks once, so all who read it use the same.
    bool is_written_here = false;
    std::vector<tasks::TaskId> sends;
    std::atomic<std::size_t> bytes_per_cell = 0;  ///< A generous guess, so that a message seldom has to grow.

    void set_writer(CellId cell, tasks::TaskId task);
  };

  struct Bodies {
    Body own;
    Parts parts;

    [[nodiscard]] std::uint32_t parts_of(CellId cell) const { return parts.count ? parts.count(cell) : 0; }
  };

  /// A stage's work on one cell, or a part of it.
  struct Job {
    const Bodies* bodies;
    CellId cell;
    std::optional<std::uint32_t> part{};
    float seconds = 0;
  };

  [[nodiscard]] float cost_of(const Stage& stage, CellId cell) const;
  void prefetch(const Stage& stage, std::span<const CellId> coming) const;
  tasks::TaskId add_cell(const Stage& stage, CellId cell);
  tasks::TaskId add_task(const Stage& stage, std::uint32_t jobs, float cost_each);
  void join_blocks(FieldState& field, std::span<const CellId> cells);
  void wait_for_fields(const Stage& stage, CellId cell, tasks::TaskId task);
  void do_jobs(std::span<Job> jobs, tasks::WorkerId worker) const;
  void log_stage(const Stage& stage, std::span<const Job> jobs);
  void log_graph();
  void log_part(Field field, CellId id);
  FieldState& state(Field field) { return fields_[static_cast<std::size_t>(field)]; }
  void exchange(FieldState& field, const Halo::Routes& routes, std::size_t bundle_size);
  void wait_for(const FieldState& field, CellId cell, tasks::TaskId task);

  Rank& rank_;
  tasks::Graph graph_;
  std::unique_ptr<comm::Mailbox> mailbox_;
  std::array<FieldState, static_cast<std::size_t>(Field::count)> fields_;
  std::deque<Bodies> bodies_;               ///< By stage.
  std::vector<tasks::TaskId> last_waiter_;  ///< By task. It spares the graph most repeats.

  bool is_timed_ = false;
  std::size_t tier_ = 0;
  std::vector<Job> jobs_;
};

}  // namespace starling::engine
