#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace starling::io {

/// A text file in which whatever has been appended can be read at once, so a run can be watched.
class TextFile {
 public:
  /// Replaces any file of that name. Failing to is an InputError, since such files are made before a run.
  explicit TextFile(std::filesystem::path path);

  /// Throws a RunError if the text cannot be written.
  void append(std::string_view text);

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace starling::io
