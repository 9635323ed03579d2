#pragma once

#include "solvers/coulomb/solve.hpp"

namespace starling::coulomb {

/// Starts with a method that suits disordered charges. Whenever a solve's estimate of its own error misses
/// the tolerance, it solves again with a stricter one, and keeps that.
class Solver {
 public:
  /// `options.team` is not read.
  Solver(const Coulomb::Options& options, tasks::Scheduler& scheduler, const comm::World& world)
      : method_(options),
        scheduler_(scheduler),
        world_(world),
        pass_(Solve::make(method_, scheduler, world)) {}

  /// Collective. Bad input throws std::invalid_argument, or on several ranks perhaps a SharedError.
  double solve(std::span<const double> positions, std::span<const double> charges,
               const Coulomb::Results& results);

  [[nodiscard]] const Method& method() const { return method_; }

 private:
  Method method_;
  tasks::Scheduler& scheduler_;
  comm::World world_;
  std::unique_ptr<Solve> pass_;
};

}  // namespace starling::coulomb
