#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "io/files/text_file.hpp"
#include "model/workload.hpp"

// Each rank has a file: a line that names the format, then each step's size, hash and bytes.
namespace starling::model {

class WorkloadWriter {
 public:
  /// In the working directory.
  explicit WorkloadWriter(int rank);

  void append(Workload step);

 private:
  io::TextFile file_;
};

/// Throws an InputError for a file that is missing, damaged or of another format.
class WorkloadReader {
 public:
  WorkloadReader(const std::filesystem::path& folder, int rank);

  /// Nothing at the end.
  std::optional<Workload> next();

 private:
  std::filesystem::path path_;
  std::ifstream file_;
};

}  // namespace starling::model
