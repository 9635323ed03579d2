#include "analysis/power/shells.hpp"

#include <cmath>
#include <numbers>

#include "mesh/cloud.hpp"

namespace starling::power {

Shells::Shells(const mesh::Slabs& slabs, int window_order) : slabs_(slabs) {
  for (int index = 0; index < slabs.side(); ++index) {
    const double phase = 2 * std::numbers::pi * slabs.frequency(index) / slabs.side();
    boost_.push_back(std::pow(mesh::window(window_order, phase), -2));
  }
}

void Shells::add(int y, std::span<const mesh::Mode> first, std::span<const mesh::Mode> second,
                 std::span<ShellSums> sums) const {
  const int side = slabs_.side();
  const auto square = [](int n) { return n * n; };
  for (int x = 0; x < side; ++x) {
    const int across = square(slabs_.frequency(x)) + square(slabs_.frequency(y));
    const std::size_t line = x * (first.size() / side);
    int shell = 1;
    for (int z = across == 0 ? 1 : 0; across + square(z) <= square(count()); ++z) {
      while (across + square(z) > shell * (shell + 1)) ++shell;
      const std::complex<double> a = first[line + z], b = second[line + z];
      const double power = boost_[x] * boost_[y] * boost_[z] * (a.real() * b.real() + a.imag() * b.imag());

      // A mode also stands for its conjugate, unless that is stored as well.
      const double modes = z == 0 || 2 * z == side ? 1 : 2;
      sums[shell - 1] += {modes, modes * std::sqrt(across + square(z)), modes * power};
    }
  }
}

}  // namespace starling::power
