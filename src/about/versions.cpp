#include "about/versions.hpp"

#include <fftw3.h>
#include <fmt/format.h>
#include <hdf5.h>
#include <hwloc.h>
#include <hwy/highway.h>
#include <metis.h>
#include <mpi.h>
#include <unistd.h>

#include <CLI/Version.hpp>
#include <array>
#include <string_view>

#include "simd/targets.hpp"
#include "starling/version.hpp"

namespace starling::about {

Toolchain toolchain() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view mpi = text.data();
  unsigned major = 0, minor = 0, patch = 0;
  H5get_libversion(&major, &minor, &patch);
  const std::string_view compiler = __VERSION__;                          // GCC gives only the number.
  const std::string_view fftw = static_cast<const char*>(fftwf_version);  // As in fftw-3.3.10-sse2.

  return {.compiler = compiler.find("Clang") == std::string_view::npos ? "GCC" : "Clang",
          .compiler_version = std::string(compiler),
          .mpi = std::string(mpi.substr(0, mpi.find_first_of(",\n"))),
          .hdf5 = fmt::format("{}.{}.{}", major, minor, patch),
          .fftw = std::string(fftw.substr(fftw.find('-') + 1)),
          .metis = fmt::format("{}.{}.{}", METIS_VER_MAJOR, METIS_VER_MINOR, METIS_VER_SUBMINOR)};
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string versions() {
  const Toolchain tools = toolchain();
  return fmt::format("Starling {}\nInstruction set: {}\nCompiler: {}\n", version, simd::target_name(),
                     tools.compiler_version) +
         fmt::format("Running with: {}, HDF5 {}, fftw-{}\n", tools.mpi, tools.hdf5, tools.fftw) +
         fmt::format("Built with: METIS {}, hwloc {}, Highway {}.{}.{}, fmt {}.{}.{}, CLI11 {}\n",
                     tools.metis, HWLOC_VERSION, HWY_MAJOR, HWY_MINOR, HWY_PATCH, FMT_VERSION / 10000,
                     FMT_VERSION / 100 % 100, FMT_VERSION % 100, CLI11_VERSION);
}

}  // namespace starling::about
