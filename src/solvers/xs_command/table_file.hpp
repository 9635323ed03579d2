#pragma once

#include "solvers/xs/tables.hpp"
#include "solvers/xs_command/problem.hpp"

// XS_data.dat, in the working directory: the nuclides' points, whatever the kernel and search method.
namespace starling::xs {

/// Replaces the file only once the new one is whole.
void write_tables(std::span<const Grid> grids);

/// Throws an InputError if the file is not for this problem. So does the function, at a damaged nuclide.
Tables::Fill read_tables(const Problem& problem);

}  // namespace starling::xs
