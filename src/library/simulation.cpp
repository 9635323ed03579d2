#include "starling/simulation.hpp"

#include <exception>
#include <memory>

#include "app/simulation_command.hpp"
#include "cli/failure.hpp"

namespace starling {
namespace {

class UsersPotential final : public potentials::Potential {
 public:
  explicit UsersPotential(const ExternalField& field) : field_(field) {}

  [[nodiscard]] potentials::Field at(const Vec3d& r, double time) const override {
    const auto [g, potential] = field_.at({r.x, r.y, r.z}, time);
    return {{g[0], g[1], g[2]}, potential};
  }

  [[nodiscard]] double longest_step(const Vec3d& r, const Vec3d& v, double time) const override {
    return field_.longest_step({r.x, r.y, r.z}, {v.x, v.y, v.z}, time);
  }

 private:
  const ExternalField& field_;
};

int simulate_with(int argc, char** argv, const app::Extension& extension) {
  try {
    return app::simulation_command(argc, argv, extension);
  } catch (const std::exception& error) {
    cli::report(error);
    return cli::status_of(error);
  }
}

}  // namespace

int simulate(int argc, char** argv, const ExternalField& field) {
  return simulate_with(argc, argv, {.field = std::make_shared<UsersPotential>(field)});
}

int simulate(int argc, char** argv, const std::vector<SourceTerm>& terms) {
  return simulate_with(argc, argv, {.source_terms = terms});
}

}  // namespace starling
