#include "about/versions.hpp"

#include <fftw3.h>
#include <fmt/format.h>
#include <hdf5.h>
#include <hwloc.h>
#include <hwy/highway.h>
#include <metis.h>
#include <mpi.h>

#include <CLI/Version.hpp>
#include <array>
#include <string_view>

#include "simd/targets.hpp"
#include "starling/version.hpp"

namespace starling::about {

std::string versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view mpi = text.data();
  unsigned major = 0, minor = 0, patch = 0;
  H5get_libversion(&major, &minor, &patch);

  return fmt::format("Starling {}\nInstruction set: {}\nCompiler: {}\n", version, simd::target_name(),
                     __VERSION__) +
         fmt::format("Running with: {}, HDF5 {}.{}.{}, {}\n", mpi.substr(0, mpi.find_first_of(",\n")), major,
                     minor, patch, static_cast<const char*>(fftwf_version)) +
         fmt::format("Built with: METIS {}.{}.{}, hwloc {}, Highway {}.{}.{}, fmt {}.{}.{}, CLI11 {}\n",
                     METIS_VER_MAJOR, METIS_VER_MINOR, METIS_VER_SUBMINOR, HWLOC_VERSION, HWY_MAJOR,
                     HWY_MINOR, HWY_PATCH, FMT_VERSION / 10000, FMT_VERSION / 100 % 100, FMT_VERSION % 100,
                     CLI11_VERSION);
}

}  // namespace starling::about
