#pragma once

#include <filesystem>

namespace starling::io {

/// Keeps other runs out for as long as it lasts. The system lets go of it when the process ends, however that
/// happens, so the file that a killed run leaves behind blocks nobody.
class FileLock {
 public:
  /// Throws an InputError if another process holds it, or if its file cannot be made.
  explicit FileLock(std::filesystem::path path);
  ~FileLock();

  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  /// False on a file system that has no locks.
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  std::filesystem::path path_;
  int file_ = -1;
  bool is_held_ = false;
};

}  // namespace starling::io
