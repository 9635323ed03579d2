#pragma once

#include <filesystem>
#include <string_view>

namespace starling::io {

/// The name under which a file is written. Unless it is published, it is removed at the end.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Throws a RunError if the folder is gone.
  void check_folder() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Gives the file its final name.
  void publish();

  /// Leaves the file to another rank, which publishes it.
  void release();

 private:
  std::filesystem::path final_, path_;
  bool released_ = false;
};

/// Lets the disk work while the run goes on, so that a later flush has less to wait for, and frees the memory
/// of what is on the disk already. It is only a hint.
void start_flushing(const std::filesystem::path& path);

/// Waits until what this host has written to the file, or to the folder's list of names, is on the disk.
void flush_to_disk(const std::filesystem::path& path);

/// The same for every atomic file that this process has published or released since the last call. Only a
/// checkpoint needs it: whatever comes after one is written again if the host crashes.
void flush_published();

/// Throws an InputError if no such file could be made. It leaves one that is there as it is.
void check_can_create(const std::filesystem::path& path);

/// Makes the folder of a file that is yet to be written. Throws an InputError if it cannot be written to.
void check_writable(const std::filesystem::path& path);

/// A whole text file, or none.
void publish_text(const std::filesystem::path& path, std::string_view text);

}  // namespace starling::io
