// Starling with a drag on the gas, which so comes to rest. The program takes the flags and files of
// `starling`.
#include <algorithm>
#include <starling/simulation.hpp>

int main(int argc, char** argv) {
  using starling::SourceTerm;
  constexpr double stopping_time = 0.5;

  const auto drag = [](const starling::ParticleFields& gas, double /*time*/, const SourceTerm::Rates& rates) {
    std::ranges::transform(gas.read("Velocities"), rates.values.begin(),
                           [](double v) { return -v / stopping_time; });
    std::ranges::fill(rates.longest_steps, 0.05 * stopping_time);
  };
  return starling::simulate(argc, argv, {{.kind = SourceTerm::Kind::acceleration, .compute = drag}});
}
