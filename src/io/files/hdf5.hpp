#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/vec3.hpp"
#include "comm/world.hpp"

// The part of HDF5 that Starling uses, with every call checked. A fault in a file that was opened for
// reading is an InputError, and any other is a RunError.
namespace starling::io::hdf5 {

/// An HDF5 that is built with MPI serves one thread at a time. Code that may run beside another simulation's
/// holds this while it uses files.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_library();

/// Owns one identifier of the library.
class Handle {
 public:
  explicit Handle(std::int64_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  [[nodiscard]] std::int64_t id() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

enum class Scalar : std::uint8_t { u8, i32, u32, i64, u64, f32, f64 };

/// How one element of an array is stored: as a row of scalars.
struct Element {
  Scalar scalar;
  unsigned columns = 1;

  [[nodiscard]] constexpr std::size_t bytes() const {
    return columns * std::array<std::size_t, 7>{1, 4, 4, 8, 8, 4, 8}.at(static_cast<std::size_t>(scalar));
  }
};

constexpr Element element_of(std::uint8_t /*sample*/) { return {Scalar::u8}; }
constexpr Element element_of(std::int32_t /*sample*/) { return {Scalar::i32}; }
constexpr Element element_of(std::uint32_t /*sample*/) { return {Scalar::u32}; }
constexpr Element element_of(std::int64_t /*sample*/) { return {Scalar::i64}; }
constexpr Element element_of(std::uint64_t /*sample*/) { return {Scalar::u64}; }
constexpr Element element_of(float /*sample*/) { return {Scalar::f32}; }
constexpr Element element_of(double /*sample*/) { return {Scalar::f64}; }
constexpr Element element_of(const Vec3f& /*sample*/) { return {Scalar::f32, 3}; }
constexpr Element element_of(const Vec3d& /*sample*/) { return {Scalar::f64, 3}; }

template <class T, std::size_t columns>
constexpr Element element_of(const std::array<T, columns>& /*sample*/) {
  return {element_of(T{}).scalar, columns};
}

/// Consecutive rows of a dataset.
struct Rows {
  std::uint64_t first = 0, count = 0;
};

/// HDF5's oldest layout, which every reader knows, or that of 1.8, which has a checksum on all metadata.
enum class Layout : std::uint8_t { oldest, checksummed };

/// A file, a group or a dataset. Names may be paths.
class Node {
 public:
  Node() = default;
  Node(Node&&) noexcept = default;
  Node& operator=(Node&&) noexcept = default;
  ~Node();

  static Node read_file(const std::filesystem::path& path);
  static Node create_file(const std::filesystem::path& path, Layout layout = Layout::oldest);
  static Node update_file(const std::filesystem::path& path);
  static Node memory_file(const std::string& name);

  /// A file in memory as bytes, and such bytes as a file to read.
  [[nodiscard]] std::string image() const;
  static Node read_image(const std::string& name, std::string image);

  /// Collective, and so is every change to the file, and closing it. An exception leaves it open, since the
  /// other ranks may never come to close it. With 0 `stripes`, it is striped as its folder is.
  static Node create_file(const std::filesystem::path& path, const comm::World& world,
                          Layout layout = Layout::oldest, int stripes = 0);

  /// The same file once more.
  [[nodiscard]] Node reopen() const;

  /// For a file, once everything in it is closed. Unlike the destructor, it reports a failed write.
  void close();

  /// The file and the path within it, for messages.
  [[nodiscard]] std::string name() const { return path_.empty() ? file_ : file_ + ": " + path_; }

  [[nodiscard]] bool has(const std::string& child) const;
  [[nodiscard]] Node open(const std::string& child) const;
  [[nodiscard]] bool has_attribute(const std::string& name) const;

  /// An attribute of any numeric type and any shape, with at least one value.
  [[nodiscard]] std::vector<double> numbers(const std::string& name) const;

  /// The first value of an attribute, if there is one and it is a finite number, or a string.
  [[nodiscard]] std::optional<double> number(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;

  /// An attribute with one value, which may need all 64 bits.
  [[nodiscard]] std::uint64_t whole_number(const std::string& name) const;

  [[nodiscard]] std::vector<std::uint64_t> shape() const;

  /// Rows of a dataset of any numeric type. Integers must convert exactly.
  void read(Rows rows, std::vector<double>& values) const;
  void read(Rows rows, std::vector<std::uint64_t>& values) const;

  /// Of a dataset that has just one, in any shape.
  [[nodiscard]] double only_value() const;

  /// All of a dataset of strings, of fixed or variable length.
  [[nodiscard]] std::vector<std::string> strings() const;

  /// Rows of a dataset that has the shape of such elements.
  void read(Rows rows, Element element, void* elements) const;

  Node add_group(const std::string& name);
  void add_link(const std::string& name, const std::string& target);
  void add_copy(const std::string& name, const Node& source);
  void add_strings(const std::string& name, std::span<const std::string_view> strings);

  /// With a gzip level above 0 it is shuffled, compressed and checksummed.
  Node add_dataset(const std::string& name, Element element, std::uint64_t rows, int gzip = 0);

  /// A dataset whose rows from cuts[i] up to cuts[i + 1] are the dataset `source` of files[i]. Those
  /// of a file that cannot be opened read as NaN, or as the most extreme integer.
  void add_virtual(const std::string& name, const std::string& source, Element element,
                   std::span<const std::string> files, std::span<const std::uint64_t> cuts);

  template <class T>
  void add_array(const std::string& name, const std::vector<T>& values) {
    add_dataset(name, element_of(T{}), values.size()).write({0, values.size()}, values.data());
  }

  /// Fills the rows with elements of the dataset's own type. All ranks of a shared file call it.
  void write(Rows rows, const void* elements);

  /// The same without the other ranks, for a dataset that is not compressed.
  void write_alone(Rows rows, const void* elements);

  /// Attributes, as readers of SWIFT's files need them: numbers are arrays even when there is only one,
  /// and strings are scalars of fixed length.
  void set_text(const std::string& name, std::string_view text);
  template <class T>
  void set(const std::string& name, const T& value) {
    set_numbers(name, element_of(value).scalar, element_of(value).columns, &value);
  }
  template <class T>
  void set(const std::string& name, const std::vector<T>& values) {
    set_numbers(name, element_of(T{}).scalar, values.size(), values.data());
  }

 private:
  enum class Access : std::uint8_t { read, write, collective };

  Node(std::string file, Access access);
  [[nodiscard]] Node child(const std::string& name, std::int64_t id, std::string_view action) const;
  void set_numbers(const std::string& name, Scalar scalar, std::size_t count, const void* values);
  void write_rows(Rows rows, const void* elements, const Handle& transfer);
  template <class T>
  void read_rows(Rows rows, std::vector<T>& values) const;

  /// Returns the result of a library call, or throws if that is negative.
  std::int64_t check(std::int64_t result, std::string_view action) const;

  Handle handle_;
  std::string file_, path_;
  Access access_ = Access::read;
};

}  // namespace starling::io::hdf5
