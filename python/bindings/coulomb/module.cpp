#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include "../arrays.hpp"
#include "starling/coulomb.hpp"

namespace {

namespace nb = nanobind;
using namespace starling::bindings;
using starling::Coulomb;

void construct(Coulomb* self, double tolerance, std::optional<std::array<int, 3>> octree, double box,
               const TeamNumbers& team) {
  Coulomb::Options options{.tolerance = tolerance, .box = box, .team = team_of(team)};
  if (octree) options.octree = {(*octree)[0], (*octree)[1], (*octree)[2]};
  new (self) Coulomb(options);
}

double solve(Coulomb& self, const Array<const double>& positions, const Array<const double>& charges,
             const Array<double>& potential, const Array<double>& field, const Array<double>& force) {
  const nb::gil_scoped_release unlocked;
  return self.solve(span_of(positions), span_of(charges),
                    {span_of(potential), span_of(field), span_of(force)});
}

}  // namespace

NB_MODULE(_coulomb, module) {
  nb::class_<Coulomb>(std::move(module), "Solver")
      .def("__init__", construct, nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("solve", solve);
}
