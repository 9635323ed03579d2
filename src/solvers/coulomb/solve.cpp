#include "solvers/coulomb/solve.hpp"

#include <cstring>
#include <mutex>

#include "comm/mailbox.hpp"
#include "solvers/coulomb/far_field.hpp"
#include "solvers/coulomb/near_field.hpp"
#include "solvers/coulomb/ownership.hpp"
#include "solvers/coulomb/room.hpp"

namespace starling::coulomb {
namespace {

using tasks::TaskId;
using tasks::WorkerId;

/// One solve is a graph of six kinds of task for each group:
///
///   P2M -> M2M -> M2L -> L2L -> L2P
///                        P2P ---^
template <class Real>
class GraphPass final : public Solve {
 public:
  GraphPass(const Method& method, tasks::Scheduler& scheduler, const comm::World& world)
      : method_(method), scheduler_(scheduler), world_(world) {}

  Outcome run(std::span<const double> positions, std::span<const double> charges,
              const Coulomb::Results& results) override {
    results_ = results;
    refusal_ = nullptr;
    tree_.build(positions, charges);
    lists_.build();
    far_.lay_out();
    near_.lay_out();
    ownership_.cut(translation_cost(), pair_cost);
    run_graph();
    if (world_.size() > 1) share_results();
    if (refusal_) std::rethrow_exception(refusal_);

    Outcome total;
    for (const GroupTasks& group : by_group_) {
      total.energy += group.outcome.energy;
      total.errors += group.outcome.errors;
    }
    total.errors.rounding += far_.squared_rounding(total.errors);
    return total;
  }

 private:
  /// The tasks after which a group's multipoles, translations, local expansions and direct sums are ready.
  struct GroupTasks {
    TaskId merged = 0, translated = 0, handed_down = 0, summed = 0;
    Outcome outcome{};
  };

  static constexpr const char* pairs_kind = "P2P";

  // In nanoseconds.
  static constexpr float pair_cost = 0.1F * sizeof(Real);
  [[nodiscard]] float translation_cost() const {
    return 5 + 0.01F * sizeof(Real) * std::pow(method_.order + 1.0F, 3.0F);
  }

  [[nodiscard]] const Group& group(GroupId id) const { return tree_.groups()[id]; }
  [[nodiscard]] GroupId groups() const { return static_cast<GroupId>(tree_.groups().size()); }

  /// `work` has at most two words of captures, so that it takes no allocation. P2P yields to all else, so
  /// that L2P can follow it while a cell is still in the cache.
  TaskId add(const char* kind, float cost, GroupId id, std::function<void(WorkerId)> work) {
    return graph_.add({.kind = kind, .cost = cost, .home = group(id).home, .urgent = kind != pairs_kind},
                      std::move(work));
  }
  [[nodiscard]] float expansion_cost(GroupId id) const {
    return 0.1F * fmm::terms_up_to(method_.order) * tree_.nodes()[group(id).root].charges.size();
  }
  [[nodiscard]] float shift_cost(GroupId id) const {
    return translation_cost() * (8 + group(id).descendants.size());
  }

  void run_graph() {
    graph_.clear();
    by_group_.assign(groups(), {});
    leave_room(by_group_);
    comm::Mailbox mailbox(world_, graph_);
    has_far_field_ = method_.box > 0;
    for (GroupId id = 0; id < groups(); ++id) has_far_field_ |= lists_.of_group(id).translations > 0;

    for_own_cells(&GraphPass::add_cell_sources);
    for (int peer = 0; peer < world_.size(); ++peer) {
      if (peer == world_.rank()) continue;
      if (has_far_field_) exchange_multipoles(mailbox, peer);
      exchange_parcels(mailbox, peer);
    }
    if (has_far_field_) add_far_field();
    for_own_cells(&GraphPass::add_evaluation);
    scheduler_.leave_room_for(graph_);
    scheduler_.run(graph_, &mailbox);
  }

  void for_own_cells(void (GraphPass::*visit)(GroupId)) {
    for (GroupId id = 0; id < groups(); ++id) {
      if (group(id).is_cell && ownership_.is_own(id)) (this->*visit)(id);
    }
  }

  void add_cell_sources(GroupId id) {
    GroupTasks& tasks = by_group_[id];
    tasks.summed = add(pairs_kind, pair_cost * lists_.of_group(id).pairs, id,
                       [this, id](WorkerId w) { sum_pairs(id, w); });
    if (!has_far_field_) return;
    const TaskId expanded =
        add("P2M", expansion_cost(id), id, [this, id](WorkerId w) { far_.expand(group(id), w); });
    add_merge(id);
    graph_.depend(expanded, tasks.merged);
  }

  void add_merge(GroupId id) {
    by_group_[id].merged =
        add("M2M", shift_cost(id), id, [this, id](WorkerId w) { far_.merge(group(id), w); });
  }

  void add_far_field() {
    const auto after_children = [&](GroupId id, TaskId GroupTasks::* theirs, TaskId own) {
      const Range children = group(id).is_cell ? Range{} : tree_.nodes()[group(id).root].children;
      for (NodeId child = children.begin; child < children.end; ++child) {
        const GroupId other = tree_.nodes()[child].group;
        if (theirs == &GroupTasks::merged || ownership_.is_own(other))
          graph_.depend(by_group_[other].*theirs, own);
      }
    };
    for (GroupId id = groups(); id-- > 0;) {
      if (group(id).is_cell) continue;
      add_merge(id);
      after_children(id, &GroupTasks::merged, by_group_[id].merged);
    }
    for (GroupId id = 0; id < groups(); ++id) {
      if (!ownership_.is_own(id)) continue;
      const Lists::OfGroup& lists = lists_.of_group(id);
      const TaskId task = by_group_[id].translated = add(
          "M2L", translation_cost() * lists.translations, id,
          [this, id](WorkerId w) { by_group_[id].outcome.errors.truncation = far_.translate(group(id), w); });
      for (const GroupId source : lists.far_groups) graph_.depend(by_group_[source].merged, task);
      if (id == 0) graph_.depend(by_group_[0].merged, task);
    }
    for (GroupId id = 0; id < groups(); ++id) {
      if (!ownership_.is_own(id)) continue;
      const TaskId task =
          add("L2L", shift_cost(id), id, [this, id](WorkerId w) { far_.hand_down(group(id), w); });
      graph_.depend(id == 0 ? by_group_[0].translated : by_group_[group(id).parent].handed_down, task);
      after_children(id, &GroupTasks::translated, task);
      by_group_[id].handed_down = task;
    }
  }

  void add_evaluation(GroupId id) {
    const TaskId task = add("L2P", expansion_cost(id), id, [this, id](WorkerId w) { evaluate(id, w); });
    if (has_far_field_) graph_.depend(by_group_[id].handed_down, task);
    graph_.depend(by_group_[id].summed, task);
    for (const auto& parcel : near_.parcels_for(id)) graph_.depend(by_group_[parcel.host].summed, task);
  }

  /// One message each way, of these stretches of memory. Returns the tasks that send and receive.
  static std::pair<TaskId, TaskId> exchange(comm::Mailbox& mailbox, int peer,
                                            std::vector<std::span<Real>> out,
                                            std::vector<std::span<Real>> in) {
    const TaskId send = mailbox.send(peer, [parts = std::move(out)](comm::Bytes& bytes) {
      for (const std::span<Real> part : parts)
        bytes.insert(bytes.end(), std::as_bytes(part).begin(), std::as_bytes(part).end());
    });
    return {send, mailbox.receive(peer, [parts = std::move(in)](std::span<const std::byte> bytes) {
              for (const std::span<Real> part : parts) {
                std::memcpy(part.data(), bytes.data(), part.size_bytes());
                bytes = bytes.subspan(part.size_bytes());
              }
            })};
  }

  void exchange_multipoles(comm::Mailbox& mailbox, int peer) {
    const auto parts = [&](int from, int to) {
      std::vector<std::span<Real>> all;
      for (const Range nodes : ownership_.multipoles(from, to)) all.push_back(far_.multipoles(nodes));
      return all;
    };
    link(peer, &GroupTasks::merged,
         exchange(mailbox, peer, parts(world_.rank(), peer), parts(peer, world_.rank())));
  }

  void exchange_parcels(comm::Mailbox& mailbox, int peer) {
    const auto parts = [&](int from, int to) {
      std::vector<std::span<Real>> all;
      for (const auto& parcel : near_.parcels()) {
        if (ownership_.owner(parcel.host) != from || ownership_.owner(parcel.guest) != to) continue;
        for (std::size_t column = 0; column < 4; ++column) all.push_back(near_.contents(parcel, column));
      }
      return all;
    };
    std::vector<std::span<Real>> out = parts(world_.rank(), peer), in = parts(peer, world_.rank());
    if (!out.empty() || !in.empty())
      link(peer, &GroupTasks::summed, exchange(mailbox, peer, std::move(out), std::move(in)));
  }

  /// The send follows a stage of this rank's cells, and the receive stands in for that of the peer's.
  void link(int peer, TaskId GroupTasks::* stage, std::pair<TaskId, TaskId> messages) {
    for (GroupId id = 0; id < groups(); ++id) {
      if (!group(id).is_cell) continue;
      if (ownership_.is_own(id)) graph_.depend(by_group_[id].*stage, messages.first);
      if (ownership_.owner(id) == peer) by_group_[id].*stage = messages.second;
    }
  }

  /// A refusal waits for the end of the graph, or other ranks would wait for this one's messages.
  void sum_pairs(GroupId cell, WorkerId worker) {
    try {
      const Errors errors = near_.sum(cell, worker);
      by_group_[cell].outcome.errors.nearest = errors.nearest;
      by_group_[cell].outcome.errors.rounding = errors.rounding;
    } catch (const std::invalid_argument&) {
      const std::scoped_lock lock(refusal_mutex_);
      refusal_ = std::current_exception();
    }
  }

  void evaluate(GroupId cell, WorkerId worker) {
    near_.collect(cell);
    group(cell).downward([&](NodeId id) {
      const Node& node = tree_.nodes()[id];
      if (has_far_field_ && node.is_leaf()) far_.evaluate(id, near_.fields(node), worker);
    });
    publish(cell);
  }

  /// Calls `write(i, to)` for the i-th of these charges, with its place among results of `size` values each.
  /// The user's order is random to the cache.
  template <std::size_t size>
  void scatter(Range charges, std::span<double> results, const auto& write) const {
    constexpr std::uint32_t ahead = 48;
    if (results.empty()) return;
    for (std::uint32_t i = charges.begin; i < charges.end; ++i) {
      const double* soon = &results[size * tree_.input_index(std::min(i + ahead, charges.end - 1))];
      __builtin_prefetch(soon, 1);
      if (size > 1) __builtin_prefetch(soon + size - 1, 1);
      write(i - charges.begin, &results[size * tree_.input_index(i)]);
    }
  }

  /// Writes a cell's results in the user's order and units.
  void publish(GroupId cell) {
    const Node& root = tree_.nodes()[group(cell).root];
    const fmm::Fields<Real> fields = near_.fields(root);
    const double* charges = tree_.charges(root.charges).q;
    const double charge_unit = tree_.charge_unit(), potential_unit = charge_unit / tree_.length_unit(),
                 field_unit = potential_unit / tree_.length_unit();
    const auto write_field = [=](std::uint32_t i, double factor, double* to) {
      for (std::size_t axis = 0; axis < 3; ++axis) to[axis] = factor * (fields[1 + axis][i] * field_unit);
    };
    scatter<1>(root.charges, results_.potential,
               [=](std::uint32_t i, double* to) { *to = fields[0][i] * potential_unit; });
    scatter<3>(root.charges, results_.field, [=](std::uint32_t i, double* to) { write_field(i, 1, to); });
    scatter<3>(root.charges, results_.force,
               [=](std::uint32_t i, double* to) { write_field(i, charges[i] * charge_unit, to); });

    double energy = 0, squared_potential = 0, squares = 0;
    for (std::uint32_t i = 0; i < root.charges.size(); ++i) {
      const Vec3d field{fields[1][i], fields[2][i], fields[3][i]};
      energy += 0.5 * (charges[i] * charge_unit) * (fields[0][i] * potential_unit);
      squared_potential += double{fields[0][i]} * fields[0][i];
      squares += dot(field, field);
    }
    by_group_[cell].outcome.energy = energy;
    by_group_[cell].outcome.errors.potential = squared_potential;
    by_group_[cell].outcome.errors.field = squares;
  }

  void share_results() {
    world_.together([&] {
      try {
        if (refusal_) std::rethrow_exception(refusal_);
      } catch (const std::invalid_argument& error) {
        throw InputError(error.what());
      }
    });
    const auto for_columns = [&](int rank, const auto& visit) {
      for (GroupId id = 0; id < groups(); ++id) {
        if (!group(id).is_cell || ownership_.owner(id) != rank) continue;
        const Node& root = tree_.nodes()[group(id).root];
        for (Real* column : near_.fields(root)) visit(std::span(column, root.charges.size()));
      }
    };
    std::vector<Real> own;
    for_columns(world_.rank(),
                [&](std::span<Real> column) { own.insert(own.end(), column.begin(), column.end()); });
    const std::vector<Real> all = world_.all_gather(own);
    const Real* next = all.data();
    for (int rank = 0; rank < world_.size(); ++rank) {
      for_columns(rank, [&](std::span<Real> column) {
        next = std::ranges::copy_n(next, std::ssize(column), column.begin()).in;
      });
    }
    std::vector<Outcome> outcomes(by_group_.size());
    std::ranges::transform(by_group_, outcomes.begin(), &GroupTasks::outcome);
    outcomes = world_.all_gather(outcomes);
    for (GroupId id = 0; id < groups(); ++id) {
      if (ownership_.is_own(id)) continue;
      by_group_[id].outcome = outcomes[ownership_.owner(id) * by_group_.size() + id];
      publish(id);
    }
  }

  Method method_;
  tasks::Scheduler& scheduler_;
  comm::World world_;
  Tree tree_{method_, scheduler_};
  Lists lists_{method_, tree_, scheduler_};
  FarField<Real> far_{method_, tree_, lists_, scheduler_};
  NearField<Real> near_{method_, tree_, lists_, scheduler_};
  Ownership ownership_{tree_, lists_, world_};
  tasks::Graph graph_;

  // The solve under way.
  std::vector<GroupTasks> by_group_;
  bool has_far_field_ = false;
  Coulomb::Results results_;
  std::mutex refusal_mutex_;
  std::exception_ptr refusal_;
};

}  // namespace

std::unique_ptr<Solve> Solve::make(const Method& method, tasks::Scheduler& scheduler,
                                   const comm::World& world) {
  if (method.single) return std::make_unique<GraphPass<float>>(method, scheduler, world);
  return std::make_unique<GraphPass<double>>(method, scheduler, world);
}

}  // namespace starling::coulomb
