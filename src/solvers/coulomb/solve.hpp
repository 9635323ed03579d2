#pragma once

#include <memory>
#include <span>

#include "comm/world.hpp"
#include "solvers/coulomb/errors.hpp"
#include "solvers/coulomb/method.hpp"
#include "tasks/scheduler.hpp"

namespace starling::coulomb {

/// The sums by one method. Every rank has all the charges and builds the whole tree. It computes its own
/// cells, and gets all results.
class Solve {
 public:
  struct Outcome {
    double energy = 0;
    Errors errors;
  };

  static std::unique_ptr<Solve> make(const Method& method, tasks::Scheduler& scheduler,
                                     const comm::World& world);
  virtual ~Solve() = default;

  /// There must be a charge.
  virtual Outcome run(std::span<const double> positions, std::span<const double> charges,
                      const Coulomb::Results& results) = 0;
};

}  // namespace starling::coulomb
