#pragma once

#include <vector>

#include "solvers/xs/kernel.hpp"
#include "solvers/xs/tables.hpp"

// Kernels that answer queries in the order given, and so wait on memory.
namespace starling::xs {

/// One lookup at a time, nuclide by nuclide.
class PlainKernel : public Kernel {
 public:
  PlainKernel(tasks::Scheduler& scheduler, const Tables& tables, std::span<const Material> materials)
      : scheduler_(scheduler), tables_(tables), materials_(materials) {}

  void look_up(std::size_t count, const Source& source, const Sink& sink) override;

 private:
  tasks::Scheduler& scheduler_;
  const Tables& tables_;
  std::span<const Material> materials_;
};

/// A material's cross sections are linear between the energies of its nuclides, so a table of them there
/// makes a lookup one interpolation. No grid may repeat an energy, and all energies must lie in [0, 1].
class MaterialKernel : public Kernel {
 public:
  /// The tables have the swept layout.
  MaterialKernel(tasks::Scheduler& scheduler, const Tables& tables, std::span<const Material> materials);

  void look_up(std::size_t count, const Source& source, const Sink& sink) override;

 private:
  tasks::Scheduler& scheduler_;
  std::vector<Tables> by_material_;  ///< Each as of a single nuclide.
};

}  // namespace starling::xs
