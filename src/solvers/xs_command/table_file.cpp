// In the machine's byte order: a Header, and then each nuclide's points followed by their digest.
#include "solvers/xs_command/table_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "base/error.hpp"

namespace starling::xs {
namespace {

constexpr const char* path = "XS_data.dat";
constexpr const char* partial_path = "XS_data.dat.partial";

struct Header {
  std::array<char, 16> magic{"Starling tables"};
  std::uint64_t version = 1, nuclides = 0, points = 0;
};

/// A change to any one number changes it.
std::uint64_t digest_of(std::size_t nuclide, std::span<const Point> points) {
  std::uint64_t digest = nuclide + 1;
  for (const Point& point : points) {
    for (const std::uint64_t word : std::bit_cast<std::array<std::uint64_t, 1 + channels>>(point)) {
      digest = std::rotl((digest ^ word) * 0x9E3779B97F4A7C15, 29);
    }
  }
  return digest;
}

template <class T>
void put(std::ostream& file, const T* items, std::size_t count = 1) {
  file.write(reinterpret_cast<const char*>(items), static_cast<std::streamsize>(count * sizeof(T)));
}

template <class T>
void get(std::istream& file, T* items, std::size_t count = 1) {
  file.read(reinterpret_cast<char*>(items), static_cast<std::streamsize>(count * sizeof(T)));
}

}  // namespace

void write_tables(std::span<const Grid> grids) {
  const Header header{.nuclides = grids.size(), .points = grids[0].last_interval + std::uint64_t{2}};
  std::ofstream file(partial_path, std::ios::binary);
  put(file, &header);
  std::vector<Point> points(header.points);
  for (std::size_t n = 0; n < grids.size() && file; ++n) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i].energy = grids[n].energy(i);
      for (std::size_t k = 0; k < channels; ++k) points[i].sigma[k] = grids[n].sigma(i, k);
    }
    const std::uint64_t digest = digest_of(n, points);
    put(file, points.data(), points.size());
    put(file, &digest);
  }
  file.close();
  if (file && std::rename(partial_path, path) == 0) return;
  const int cause = errno;
  std::remove(partial_path);
  throw RunError("Cannot write {}: {}.", path, std::strerror(cause));
}

Tables::Fill read_tables(const Problem& problem) {
  std::ifstream start(path, std::ios::binary);
  if (!start) throw InputError("Cannot read {}: {}. Make it with -b write.", path, std::strerror(errno));
  Header header;
  get(start, &header);
  if (!start || header.magic != Header().magic) {
    throw InputError("{} is not one of Starling's, and XSBench's cannot be read. Make it with -b write.",
                     path);
  }
  if (header.version != Header().version) {
    throw InputError("{} has format {}, and this Starling reads format 1. Make it again with -b write.", path,
                     header.version);
  }
  if (header.nuclides != problem.nuclides || header.points != problem.points) {
    throw InputError("{} holds tables of another size. Give -s {} -g {}, or make it again with -b write.",
                     path, header.nuclides == Problem::small_nuclides ? "small" : "large", header.points);
  }
  return [](std::size_t n, std::span<Point> points) {
    std::uint64_t digest = 0;
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(sizeof(Header) + n * (points.size_bytes() + sizeof digest)));
    get(file, points.data(), points.size());
    get(file, &digest);
    if (!file || digest != digest_of(n, points)) {
      throw InputError("{} is {} at nuclide {}. Make it again with -b write.", path,
                       file ? "damaged" : "cut short", n);
    }
  };
}

}  // namespace starling::xs
