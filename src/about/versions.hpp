#pragma once

#include <string>

namespace starling::about {

/// What made this program, and the libraries that it runs with.
struct Toolchain {
  std::string compiler, compiler_version;
  std::string mpi;                ///< Its name and its version.
  std::string hdf5, fftw, metis;  ///< Their versions.
};

Toolchain toolchain();

std::string host_name();

/// What --version prints.
std::string versions();

}  // namespace starling::about
