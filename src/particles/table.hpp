#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace starling {

/// The rows of a Table.
struct RowsView {
  const float* values = nullptr;
  std::size_t width = 0;

  const float* operator[](std::size_t i) const { return values + i * width; }
};

/// The particles of one species: their records, and for each a row with the fields that the schema adds.
/// Where there are such fields, only the members below may change the number or the order of the particles.
template <class Record>
class Table : public std::vector<Record> {
 public:
  [[nodiscard]] std::size_t width() const { return columns_.empty() ? 0 : columns_.size() / this->size(); }
  std::span<float> row(std::size_t i) { return std::span(columns_).subspan(i * width(), width()); }
  [[nodiscard]] std::span<const float> row(std::size_t i) const {
    return std::span(columns_).subspan(i * width(), width());
  }

  [[nodiscard]] RowsView rows() const { return {columns_.data(), width()}; }

  void reshape(std::size_t count, std::size_t row_width) {
    this->resize(count);
    columns_.resize(count * row_width);
  }

  /// The row is another table's.
  void append(const Record& record, std::span<const float> its_row) {
    this->push_back(record);
    if (!its_row.empty()) columns_.insert(columns_.end(), its_row.begin(), its_row.end());
  }

  void append(const Table& more) {
    this->insert(this->end(), more.begin(), more.end());
    columns_.insert(columns_.end(), more.columns_.begin(), more.columns_.end());
  }

  /// Appends a copy of a particle, and returns that.
  Record& duplicate(std::size_t i) {
    const std::vector<float> copy(row(i).begin(), row(i).end());
    append(Record((*this)[i]), copy);
    return this->back();
  }

  /// The last particle takes its place.
  void remove(std::size_t i) {
    const std::size_t last = this->size() - 1;
    if (i < last) std::ranges::copy(row(last), row(i).begin());
    columns_.resize(columns_.size() - width());
    (*this)[i] = this->back();
    this->pop_back();
  }

  /// For a comm::Writer or a comm::Reader.
  void list_fields(auto& archive) { archive(static_cast<std::vector<Record>&>(*this), columns_); }
  void list_fields(auto& archive) const { archive(static_cast<const std::vector<Record>&>(*this), columns_); }

 private:
  std::vector<float> columns_;
};

}  // namespace starling
