#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <vector>

#include "galaxies/context.hpp"
#include "io/files/hdf5.hpp"

// What the readers of tables share. Each fault in a table is an InputError that names its file.
namespace starling::galaxies {

/// An interval of an axis, and how far along it a value lies.
struct Place {
  std::size_t index = 0;
  double share = 0;

  /// Of its first end, or of its second.
  [[nodiscard]] double weight(std::size_t end) const { return end == 0 ? 1 - share : share; }
};

class Axis {
 public:
  Axis() = default;

  /// There must be two points or more, and they must rise. `name` is for the message.
  Axis(std::vector<double> points, std::string_view name);

  [[nodiscard]] std::size_t size() const { return points_.size(); }
  double operator[](std::size_t i) const { return points_[i]; }
  [[nodiscard]] double front() const { return points_.front(); }
  [[nodiscard]] double back() const { return points_.back(); }

  /// A value beyond the axis is at its end. Most axes are nearly uniform, and then this needs no search.
  [[nodiscard]] Place find(double value) const {
    if (!(value > front())) return {0, 0};
    if (value >= back()) return {size() - 2, 1};
    std::size_t i = std::min(static_cast<std::size_t>((value - front()) * per_unit_), size() - 2);
    while (value < points_[i]) --i;
    while (value > points_[i + 1]) ++i;
    return {i, (value - points_[i]) / (points_[i + 1] - points_[i])};
  }

  friend bool operator==(const Axis&, const Axis&) = default;

 private:
  std::vector<double> points_;
  double per_unit_ = 0;
};

class TableFile {
 public:
  using Shape = std::vector<std::uint64_t>;

  explicit TableFile(const std::filesystem::path& path) : file_(io::hdf5::Node::read_file(path)) {}

  [[nodiscard]] bool has(const std::string& name) const { return file_.has(name); }
  [[nodiscard]] std::vector<std::string> strings(const std::string& name) const {
    return open(name).strings();
  }

  void expect(const std::string& name, const Shape& shape) const;

  /// All values, or those of one row. They must be finite.
  [[nodiscard]] std::vector<double> read(const std::string& name, const Shape& shape,
                                         std::optional<std::uint64_t> row = {}) const;
  [[nodiscard]] std::vector<double> read_list(const std::string& name) const;
  [[nodiscard]] double read_number(const std::string& name) const;

  /// Their common logarithms. They must be positive.
  [[nodiscard]] std::vector<double> read_logarithms(const std::string& name, const Shape& shape) const;

  [[nodiscard]] Axis axis(const std::string& name) const { return {read_list(name), open(name).name()}; }
  [[nodiscard]] Axis log_axis(const std::string& name) const;

  [[nodiscard]] std::string name() const { return file_.name(); }

 private:
  [[nodiscard]] io::hdf5::Node open(const std::string& name) const;

  std::unique_lock<std::recursive_mutex> lock_ = io::hdf5::lock_library();
  io::hdf5::Node file_;
};

/// Runs `read(path)` for the path in a key. A fault is then refused under that key.
void read_tables(const SectionKeys& keys, std::string_view name,
                 const std::function<void(const std::filesystem::path&)>& read);

}  // namespace starling::galaxies
