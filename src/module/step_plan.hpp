#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include "module/stellar_loop.hpp"

namespace starling::engine {

/// An active particle of any species, before its closing kick. Values are in the run's working units.
struct Kick {
  std::uint64_t id;
  Vec3f& velocity;
  Vec3f& gravity;
  Vec3f& hydro_acceleration;
};

/// What the modules add to a run: fields, and work for its steps. Each function is called from many threads
/// at once. The results are the same on any layout as long as the functions keep no state.
class StepPlan {
 public:
  /// Room for a message.
  using Payload = std::array<std::byte, 56>;

  struct Source {
    Access access;
    std::function<void(GasRef&)> act;
    bool acts_at_start = false;
  };

  struct Event {
    Access access;
    std::function<bool(const Moment&)> is_due;
    std::function<void(GasRef&)> act;
  };

  struct Scatter {
    Access access;
    std::function<bool(const GasRef&)> sends;
    std::function<bool(const GasRef&, const GasNeighbour&, Payload&)> write;
    std::function<void(GasRef&, const Payload&)> receive;
  };

  struct Splitting {
    Access access;
    std::function<bool(const GasRef&)> is_due;
  };

  /// In phase 3, which may be repeated, so the result must not depend on how often it is called.
  void constrain(std::function<void(const Kick&)> constraint) {
    constraints.push_back(std::move(constraint));
  }

  /// Before each step, on one thread. It may change what the module's other functions read.
  void prepare(std::function<void(const Moment&)> preparation) {
    preparations.push_back(std::move(preparation));
  }

  /// In phase 4, once for each gas particle whose step has ended, and perhaps for each at the start of the
  /// run.
  void for_active(Access access, std::function<void(GasRef&)> act, bool acts_at_start = false) {
    access.settle(schema, seed);
    count_owed_time();
    sources.push_back({std::move(access), std::move(act), acts_at_start});
  }

  /// In phase 4 of the steps for which it `is_due`, on every gas particle.
  void for_all(Access access, std::function<bool(const Moment&)> is_due, std::function<void(GasRef&)> act) {
    access.settle(schema, seed);
    count_owed_time();
    events.push_back({std::move(access), std::move(is_due), std::move(act)});
  }

  /// In phase 4, after all work on the gas alone.
  void around(StellarLoop loop) {
    loop.access.settle(schema, seed);
    count_owed_time();
    if (!stellar_owed_time) {
      stellar_owed_time = schema.add({.name = "StellarOwedTimes",
                                      .meaning = "",
                                      .dimension = dimensions::time,
                                      .species = {false, false, true},
                                      .output = false});
    }
    stellar_loops.push_back(std::move(loop));
  }

  /// For the gas particles that Simulation::seed() is given.
  void seed_with(Access access, std::function<void(GasRef&)> act) {
    access.settle(schema, seed);
    seeding = {std::move(access), std::move(act)};
  }

  /// In phase 4. An active gas particle that `sends` may write a message to each other one within its kernel.
  /// Those receive their messages after all for_active() work, in the order of the senders in the tree.
  template <class Message>
  void scatter(Access access, std::function<bool(const GasRef&)> sends,
               std::function<std::optional<Message>(const GasRef&, const GasNeighbour&)> write,
               std::function<void(GasRef&, const Message&)> receive) {
    static_assert(std::is_trivially_copyable_v<Message> && sizeof(Message) <= sizeof(Payload));
    const auto pack = [write = std::move(write)](const GasRef& gas, const GasNeighbour& other,
                                                 Payload& payload) {
      const std::optional<Message> message = write(gas, other);
      if (message) std::memcpy(payload.data(), &*message, sizeof(Message));
      return message.has_value();
    };
    const auto unpack = [receive = std::move(receive)](GasRef& gas, const Payload& payload) {
      Message message;
      std::memcpy(&message, payload.data(), sizeof(Message));
      receive(gas, message);
    };
    access.settle(schema, seed);
    count_owed_time();
    scatters.push_back({std::move(access), std::move(sends), pack, unpack});
  }

  /// At each rebuild of the tree, a gas particle that `is_due` becomes two.
  void split_if(Access access, std::function<bool(const GasRef&)> is_due) {
    access.settle(schema, seed);
    splittings.push_back({std::move(access), std::move(is_due)});
  }

  /// Whether particles may be converted, removed or split.
  [[nodiscard]] bool may_edit() const { return owed_time || !splittings.empty(); }
  [[nodiscard]] bool conserves_energy() const { return !may_edit() && constraints.empty(); }

  std::uint64_t seed = 0;  ///< Of all random numbers. It is set before any work is added.
  Schema schema;
  std::vector<std::function<void(const Moment&)>> preparations;
  std::vector<std::function<void(const Kick&)>> constraints;
  std::vector<Source> sources;
  std::vector<Scatter> scatters;
  std::vector<Splitting> splittings;
  std::vector<Event> events;
  std::vector<StellarLoop> stellar_loops;
  std::optional<Source> seeding;

  std::optional<FieldId> star_formation_rate;  ///< Its positive values are summed in each step.
  std::optional<FieldId> progenitor;           ///< Both halves of a split particle get its ID there.

  /// Waking a particle moves the start of its step forward. This field has the time that no source has seen.
  std::optional<FieldId> owed_time;

  /// The same for a star or a black hole, whose step is cut short when a steered run is changed.
  std::optional<FieldId> stellar_owed_time;

  FieldId count_owed_time() {
    if (!owed_time)
      owed_time =
          schema.add({.name = "OwedTimes", .meaning = "", .dimension = dimensions::time, .output = false});
    return *owed_time;
  }
};

/// A piece of physics that a section of the parameter file switches on.
struct Module {
  std::string_view section;
  bool needs_gas = true;  ///< Then it is passed over without --hydro.

  /// Reads the keys, and adds fields and work to the plan.
  void (*add)(Parameters& parameters, const Units& units, StepPlan& plan) = nullptr;
};

}  // namespace starling::engine
