#include "starling/coulomb.hpp"

#include <mutex>

#include "solvers/coulomb/solver.hpp"
#include "tasks/team_options.hpp"

namespace starling {

struct Coulomb::State {
  explicit State(const Options& options)
      : scheduler(tasks::options_for(options.team)), solver(options, scheduler, comm::World::alone()) {}

  tasks::Scheduler scheduler;
  coulomb::Solver solver;
  std::mutex in_use;
};

Coulomb::Coulomb(const Options& options) : state_(std::make_unique<State>(options)) {}
Coulomb::Coulomb(Coulomb&&) noexcept = default;
Coulomb& Coulomb::operator=(Coulomb&&) noexcept = default;
Coulomb::~Coulomb() = default;

double Coulomb::solve(std::span<const double> positions, std::span<const double> charges,
                      const Results& results) {
  const std::scoped_lock lock(state_->in_use);
  return state_->solver.solve(positions, charges, results);
}

}  // namespace starling
