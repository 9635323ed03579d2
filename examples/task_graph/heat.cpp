// Heat spreads around a ring, on Starling's scheduler. A block's step waits only for that block and its two
// neighbours, so there is no barrier between steps.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <numbers>
#include <starling/task_graph.hpp>
#include <vector>

int main() {
  constexpr std::size_t blocks = 16, width = 64, points = blocks * width, steps = 2000;
  constexpr double wavenumber = 2 * std::numbers::pi * 8 / points, conductivity = 0.25;
  std::array<std::vector<double>, 2> heat{std::vector<double>(points), std::vector<double>(points)};
  for (std::size_t i = 0; i < points; ++i) heat[0][i] = std::cos(wavenumber * static_cast<double>(i));

  starling::TaskGraph graph({.threads = 4});
  std::vector<starling::TaskGraph::Id> latest;
  for (std::size_t step = 0; step < steps; ++step) {
    std::vector<starling::TaskGraph::Id> next;
    for (std::size_t block = 0; block < blocks; ++block) {
      const auto diffuse = [&from = heat[step % 2], &to = heat[1 - step % 2], block] {
        for (std::size_t i = block * width; i < (block + 1) * width; ++i) {
          const double around = from[(i + points - 1) % points] + from[(i + 1) % points];
          to[i] = from[i] + conductivity * (around - 2 * from[i]);
        }
      };
      starling::TaskGraph::Options options;
      if (step > 0)
        options.after = {latest[(block + blocks - 1) % blocks], latest[block], latest[(block + 1) % blocks]};
      next.push_back(graph.add(diffuse, options));
    }
    latest = next;
  }

  // These tasks share a result, so they hold the same number and take turns.
  double peak = 0;
  for (std::size_t block = 0; block < blocks; ++block) {
    const auto measure = [&, block] {
      for (std::size_t i = block * width; i < (block + 1) * width; ++i)
        peak = std::max(peak, heat[steps % 2][i]);
    };
    graph.add(measure, {.after = {latest[block]}, .holds = {0}});
  }
  graph.run();

  const double exact = std::pow(1 - 2 * conductivity * (1 - std::cos(wavenumber)), steps);
  std::printf("peak %.12f, exact %.12f\n", peak, exact);
}
