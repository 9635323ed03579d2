#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace starling::io {

/// A text file in which whatever has been appended can be read at once, so a run can be watched.
class TextFile {
 public:
  /// Replaces any file of that name, but for its first `kept` bytes. Failing to is an InputError, since such
  /// files are made before a run.
  explicit TextFile(std::filesystem::path path, std::uintmax_t kept = 0);

  /// Throws a RunError if the text cannot be written.
  void append(std::string_view text);

  /// Waits until all that has been appended is on the disk.
  void flush_to_disk();

 private:
  [[noreturn]] void fail() const;

  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace starling::io
