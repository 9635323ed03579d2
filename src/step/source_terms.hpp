#pragma once

#include <vector>

#include "domain/runtime.hpp"
#include "io/run_info.hpp"
#include "module/step_context.hpp"
#include "starling/simulation.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// The user's functions for heating and accelerations. They see the active particles as predicted for the end
/// of their steps, and their rates join the forces in both kicks, so they are integrated to second order.
class SourceTerms {
 public:
  /// The functions take and give values in `units`.
  SourceTerms(const io::RunInfo& run, const Units& units) : run_(run), units_(units) {}

  /// Throws an InputError if the term could have no effect in this run.
  void check(const SourceTerm& term) const;
  void add(SourceTerm term);
  [[nodiscard]] std::size_t size() const { return terms_.size(); }

  /// Ahead of a step's forces. Collective. An exception from a function becomes a SharedError.
  void evaluate(const Runtime& runtime, const Domain& domain, const StepContext& now,
                CellArray<KickCell>& kicks) const;

 private:
  const io::RunInfo& run_;
  Units units_;
  std::vector<SourceTerm> terms_;
};

}  // namespace starling::engine
