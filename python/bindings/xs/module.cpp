#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "../arrays.hpp"
#include "starling/cross_sections.hpp"

namespace {

namespace nb = nanobind;
using starling::CrossSections;
using namespace starling::bindings;

void construct(CrossSections* self,
               const std::vector<std::pair<Array<const double>, Array<const double>>>& tables,
               const std::vector<std::vector<std::pair<std::int64_t, double>>>& compositions,
               const TeamNumbers& team) {
  std::vector<CrossSections::Nuclide> nuclides;
  nuclides.reserve(tables.size());
  for (const auto& [energies, values] : tables) nuclides.push_back({span_of(energies), span_of(values)});
  std::vector<CrossSections::Material> materials(compositions.size());
  for (std::size_t m = 0; m < materials.size(); ++m) {
    for (const auto& [nuclide, concentration] : compositions[m])
      materials[m].push_back({nuclide, concentration});
  }
  new (self) CrossSections(nuclides, materials, team_of(team));
}

void look_up(const CrossSections& self, const Array<const double>& energies,
             const Array<const std::int64_t>& materials, const Array<double>& results) {
  const nb::gil_scoped_release unlocked;
  self.look_up(span_of(energies), span_of(materials), span_of(results));
}

}  // namespace

NB_MODULE(_xs, module) {
  nb::class_<CrossSections>(std::move(module), "Tables").def("__init__", construct).def("look_up", look_up);
}
