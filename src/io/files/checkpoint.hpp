#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/world.hpp"
#include "io/files/atomic_file.hpp"
#include "io/files/hdf5.hpp"

// A checkpoint is one HDF5 file of named columns, each with a checksum. A large one has its long columns in
// pieces, one for each rank. Writer and reader take the same calls, so one function can list what is saved
// for both.
namespace starling::io {

/// Rises when a column is removed or changes its meaning. Every released version must still be read.
inline constexpr std::int32_t checkpoint_version = 3;

/// The checkpoint before the one at `path`.
inline std::filesystem::path previous_checkpoint(const std::filesystem::path& path) {
  return path.string() + ".prev";
}

/// The folder of a checkpoint's pieces, if it has one.
std::optional<std::filesystem::path> folder_of_pieces(const std::filesystem::path& path);

struct CheckpointLayout {
  bool in_pieces = false;
  int stripes = 0;  ///< Of a single file.
};

/// All members but write() are collective. As for a snapshot, a failure is not a SharedError.
class CheckpointWriter {
 public:
  CheckpointWriter(const std::filesystem::path& path, const comm::World& world, CheckpointLayout layout = {});

  /// A whole column, which has the same length on all ranks. Rank 0's values count.
  template <class T>
  void operator()(const std::string& name, const std::vector<T>& values) {
    add_whole(name, hdf5::element_of(T{}), values.size());
    if (world_.rank() == 0) write(name, {0, values.size()}, values.data());
  }
  template <class T>
  void operator()(const std::string& name, const T& value) {
    (*this)(name, std::vector{value});
  }
  void operator()(const std::string& name, const std::string& text) {
    (*this)(name, std::vector<std::uint8_t>(text.begin(), text.end()));
  }

  /// A column of which rank r then writes the rows from cuts[r] up to cuts[r + 1], each once.
  void add(const std::string& name, hdf5::Element element, const std::vector<std::uint64_t>& cuts);
  void write(const std::string& name, hdf5::Rows rows, const void* values);
  void start_flushing() const;

  /// Gives the file its name, once every rank's share and all earlier outputs are on the disk. Until then,
  /// the one that it replaces stays as it is.
  void publish(bool keep_previous);

  /// A random number that tells this save from all others.
  [[nodiscard]] std::uint64_t salt() const { return salt_; }

 private:
  struct Column {
    hdf5::Element element{};
    hdf5::Node dataset;          ///< To which this rank writes.
    std::uint64_t first = 0;     ///< The row with which that starts.
    std::uint64_t checksum = 0;  ///< Of this rank's rows.
  };

  void add_whole(const std::string& name, hdf5::Element element, std::uint64_t rows);
  [[nodiscard]] bool has_main_file() const { return !folder_ || world_.rank() == 0; }

  /// The file that has this rank's rows.
  [[nodiscard]] std::filesystem::path own_path() const;

  std::filesystem::path path_;
  comm::World world_;
  AtomicFile atomic_file_;
  std::uint64_t salt_;
  std::optional<std::filesystem::path> folder_;  ///< Of the pieces.
  hdf5::Node file_, piece_;
  std::map<std::string, Column> columns_;
};

/// Any fault in the file is an InputError that offers the previous checkpoint, if that opens.
class CheckpointReader {
 public:
  explicit CheckpointReader(const std::filesystem::path& path);

  /// A whole column, checked at once.
  template <class T>
  void operator()(const std::string& name, std::vector<T>& values) {
    values.resize(rows_in(name));
    check(name, read_rows(name, {0, values.size()}, hdf5::element_of(T{}), values.data()));
  }
  template <class T>
  void operator()(const std::string& name, T& value) {
    check(name, read_rows(name, {0, 1}, hdf5::element_of(T{}), &value));
  }
  void operator()(const std::string& name, std::string& text) {
    std::vector<std::uint8_t> bytes;
    (*this)(name, bytes);
    text.assign(bytes.begin(), bytes.end());
  }

  /// Names a column of which each row is then read once, by any rank. All ranks name the same.
  void expect(const std::string& name) { shares_[name] = 0; }
  template <class T>
  void read(const std::string& name, hdf5::Rows rows, std::vector<T>& values) {
    values.resize(rows.count);
    shares_.at(name) += read_rows(name, rows, hdf5::element_of(T{}), values.data());
  }

  /// 0 for a column that is not there.
  std::uint64_t rows_if_any(const std::string& name) { return file_.has(name) ? rows_in(name) : 0; }

  /// Collective: checks the columns that were read in shares.
  void verify(const comm::World& world);

  [[nodiscard]] std::uint64_t salt() const { return salt_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  template <class Work>
  auto guarded(const Work& work);
  const hdf5::Node& column(const std::string& name);

  /// The first row of each piece, and then the total. Empty for a column that is in the main file.
  const std::vector<std::uint64_t>& cuts_of(const std::string& name);
  void read_from_pieces(const std::string& name, hdf5::Rows rows, hdf5::Element element, std::byte* values);
  std::uint64_t rows_in(const std::string& name);

  /// Returns their share of the checksum.
  std::uint64_t read_rows(const std::string& name, hdf5::Rows rows, hdf5::Element element, void* values);
  void check(const std::string& name, std::uint64_t checksum);

  std::filesystem::path path_;
  std::optional<std::filesystem::path> folder_;  ///< Of its pieces.
  hdf5::Node file_;
  std::uint64_t salt_ = 0, version_ = 0;
  std::map<std::string, hdf5::Node> columns_;
  std::map<std::string, std::vector<std::uint64_t>> cuts_;
  std::map<std::string, std::uint64_t> shares_;
  std::optional<std::pair<std::size_t, hdf5::Node>> piece_;  ///< The one that was last read from.
};

}  // namespace starling::io
