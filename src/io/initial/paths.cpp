#include "io/initial/paths.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <optional>
#include <string>

#include "base/error.hpp"

namespace starling::io {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

bool is_counter(const fs::path& extension) {
  const std::string text = extension.string();
  return text.size() > 1 && text.find_first_not_of("0123456789", 1) == std::string::npos;
}

fs::path only_file_in(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator(folder, unreadable)) {
    const fs::path last = path.extension(), inner = path.stem().extension();
    const bool is_whole = !is_counter(inner) && (last == ".hdf5" || last == ".h5");
    if (is_file(path) && (is_whole || last == ".0" || inner == ".0")) found.push_back(path);
  }
  if (found.size() == 1) return found.front();
  throw InputError(
      "{} is a folder with {} sets of initial conditions. InitialConditions:file_name must name one.",
      folder.string(), found.size());
}

/// The start of a file as 32-bit words in one byte order.
class Words {
 public:
  Words(const fs::path& path, bool big_endian) : big_endian_(big_endian) {
    std::ifstream(path, std::ios::binary).read(bytes_.data(), std::ssize(bytes_));
  }

  /// 0 beyond the end.
  [[nodiscard]] std::uint64_t at(std::uint64_t offset) const {
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < 4 && offset + 4 <= bytes_.size(); ++i)
      word = word << 8U | static_cast<unsigned char>(bytes_.at(offset + (big_endian_ ? i : 3 - i)));
    return word;
  }

  [[nodiscard]] std::optional<std::string_view> format() const {
    // GADGET's blocks have their length before and after them. Format 2 starts with one of 8 bytes.
    if (const std::uint64_t length = at(0); length >= 8 && at(4 + length) == length) {
      if (std::string_view(&bytes_[4], 4) == "HEAD") return "GADGET binary file (format 2)";
      if (length >= 64) return "GADGET binary file (format 1)";
    }
    // Tipsy has the time, the number of particles, the dimension, and the numbers of its three kinds.
    if (at(8) > 0 && at(12) >= 1 && at(12) <= 3 && at(8) == at(16) + at(20) + at(24))
      return "Tipsy binary file";
    return std::nullopt;
  }

 private:
  std::array<char, 1024> bytes_{};
  bool big_endian_;
};

}  // namespace

fs::path find_initial_file(const fs::path& name) {
  if (is_file(name)) return name;
  const std::string base = (name.has_filename() ? name : name.parent_path()).string();
  for (const char* ending : {".hdf5", ".h5", ".0.hdf5", ".0.h5", ".hdf5.0", ".0"}) {
    if (is_file(base + ending)) return base + ending;
  }
  fs::path first = name;
  if (is_file(first.replace_extension(".0" + name.extension().string()))) return first;
  std::error_code absent;
  return fs::is_directory(name, absent) ? only_file_in(name) : name;
}

hdf5::Node open_initial_file(const fs::path& path) {
  try {
    return hdf5::Node::read_file(path);
  } catch (const InputError&) {
    for (const bool big_endian : {false, true}) {
      if (const auto format = Words(path, big_endian).format()) {
        throw InputError(
            "{} is a {}, and Starling reads only HDF5. Convert it with pynbody: docs/from-gadget.md has a "
            "script.",
            path.string(), *format);
      }
    }
    throw;
  }
}

std::vector<fs::path> pieces_of(const fs::path& one, const hdf5::Node& header) {
  const double count =
      header.has_attribute("NumFilesPerSnapshot") ? header.numbers("NumFilesPerSnapshot")[0] : 1;
  if (count == 0 || count == 1) return {one};
  const bool counter_is_last = is_counter(one.extension());
  if (std::isnan(count) || count < 2 || count > 1e6 ||
      (!counter_is_last && !is_counter(one.stem().extension()))) {
    throw InputError(
        "{}: NumFilesPerSnapshot is {}, but this is not one of that many files named NAME.0.hdf5 or "
        "NAME.hdf5.0, and so on.",
        header.name(), count);
  }
  const fs::path start = one.parent_path() / (counter_is_last ? one.stem() : one.stem().stem());
  std::vector<fs::path> pieces(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < pieces.size(); ++i)
    pieces[i] = fmt::format("{}.{}{}", start.string(), i, counter_is_last ? "" : one.extension().string());
  return pieces;
}

}  // namespace starling::io
