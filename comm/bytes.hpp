#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "base/error.hpp"

// Writer and Reader are called alike, so one function can list a message's fields for both:
//
//   void halo(auto& archive, auto& cell) { archive(cell.bounds, cell.positions, cell.masses); }
namespace starling::comm {

using Bytes = std::vector<std::byte>;

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

/// Appends plain values, and vectors of them with their lengths.
class Writer {
 public:
  explicit Writer(Bytes& bytes) : bytes_(&bytes) {}

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

 private:
  template <Plain T>
  void put(const T& value) {
    append(std::as_bytes(std::span(&value, 1)));
  }

  template <Plain T, class Allocator>
  void put(const std::vector<T, Allocator>& values) {
    put(std::uint64_t{values.size()});
    append(std::as_bytes(std::span(values)));
  }

  void append(std::span<const std::byte> more) { bytes_->insert(bytes_->end(), more.begin(), more.end()); }

  Bytes* bytes_;
};

/// Takes back what a Writer put, in the same order. Reading past the end is a RunError.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

  [[nodiscard]] bool empty() const { return rest_.empty(); }

 private:
  template <Plain T>
  void get(T& value) {
    std::memcpy(&value, take<T>(1), sizeof(T));
  }

  template <Plain T, class Allocator>
  void get(std::vector<T, Allocator>& values) {
    std::uint64_t count = 0;
    get(count);
    const std::byte* source = take<T>(count);
    values.resize(count);
    if (count > 0) std::memcpy(values.data(), source, count * sizeof(T));
  }

  template <class T>
  const std::byte* take(std::uint64_t count) {
    if (count > rest_.size() / sizeof(T)) {
      throw RunError("A message ends {} bytes into {} items of {} bytes.", rest_.size(), count, sizeof(T));
    }
    const std::byte* start = rest_.data();
    rest_ = rest_.subspan(count * sizeof(T));
    return start;
  }

  std::span<const std::byte> rest_;
};

}  // namespace starling::comm
