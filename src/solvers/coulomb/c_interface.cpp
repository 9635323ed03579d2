#include <array>
#include <cstdio>
#include <stdexcept>

#include "starling/coulomb.h"
#include "starling/coulomb.hpp"

struct starling_coulomb : starling::Coulomb {
  using Coulomb::Coulomb;
};

namespace {

thread_local std::array<char, 256> last_error{};

template <class Work>
int guarded(const Work& work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
    return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
  }
}

int create(starling::Coulomb::Options options, int threads, starling_coulomb** solver) {
  return guarded([&] {
    if (solver == nullptr) throw std::invalid_argument("The place for the solver is null.");
    *solver = nullptr;
    options.team.threads = static_cast<unsigned>(threads);
    *solver = new starling_coulomb(options);
  });
}

}  // namespace

int starling_coulomb_create(double tolerance, double box, int threads, starling_coulomb** solver) {
  return create({.tolerance = tolerance, .box = box}, threads, solver);
}

int starling_coulomb_create_octree(int order, int depth, int separation, double box, int threads,
                                   starling_coulomb** solver) {
  return create({.octree = {{order, depth, separation}}, .box = box}, threads, solver);
}

int starling_coulomb_solve(starling_coulomb* solver, size_t count, const double* positions,
                           const double* charges, double* potential, double* field, double* force,
                           double* energy) {
  return guarded([&] {
    if (solver == nullptr || (count > 0 && (positions == nullptr || charges == nullptr))) {
      throw std::invalid_argument("The solver, the positions or the charges are null.");
    }
    const auto wanted = [&](double* values, size_t each) {
      return std::span(values, values == nullptr ? 0 : each * count);
    };
    const double total = solver->solve({positions, 3 * count}, {charges, count},
                                       {wanted(potential, 1), wanted(field, 3), wanted(force, 3)});
    if (energy != nullptr) *energy = total;
  });
}

void starling_coulomb_destroy(starling_coulomb* solver) { delete solver; }

const char* starling_coulomb_error() { return last_error.data(); }
