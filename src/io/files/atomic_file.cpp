#include "io/files/atomic_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "io/files/text_file.hpp"

namespace starling::io {
namespace {

namespace fs = std::filesystem;

/// Files and their folders.
std::set<fs::path>& unflushed() {
  static std::set<fs::path> paths;
  return paths;
}

}  // namespace

AtomicFile::AtomicFile(fs::path path) : final_(std::move(path)), path_(final_.string() + ".partial") {}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  if (!released_) fs::remove(path_, ignored);
}

void AtomicFile::check_folder() const {
  std::error_code fault;  // There is no absolute path from a working directory that is gone.
  if (fs::exists(fs::absolute(final_, fault).parent_path(), fault)) return;
  throw RunError("Cannot write {}: its folder has been removed.", final_.string());
}

void AtomicFile::publish() {
  std::error_code fault;
  fs::rename(path_, final_, fault);
  if (fault) throw RunError("Cannot rename {} to {}: {}.", path_.string(), final_.string(), fault.message());
  release();
  start_flushing(final_);
}

void AtomicFile::release() {
  released_ = true;
  unflushed().insert({final_, final_.parent_path() / "."});
}

void start_flushing(const fs::path& path) {
  if (const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
  }
}

void flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // EINVAL: it is of a kind that has nothing to flush, as folders are on some file systems.
  const int fault = file >= 0 && (fsync(file) == 0 || errno == EINVAL) ? 0 : errno;
  if (file >= 0) close(file);
  if (fault != 0) {
    throw RunError("Cannot finish writing {}: {}.", path.string(), std::generic_category().message(fault));
  }
}

void flush_published() {
  for (const fs::path& path : std::exchange(unflushed(), {})) {
    if (fs::exists(path)) flush_to_disk(path);  // The user may have moved it away.
  }
}

void check_can_create(const fs::path& path) {
  const AtomicFile probe(fmt::format("{}.{}", path.string(), getpid()));
  if (!std::ofstream(probe.path()).put('\n').flush())
    throw InputError("Cannot create {}: {}.", path.string(), std::generic_category().message(errno));
}

void check_writable(const fs::path& path) {
  std::error_code fault;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), fault);
  if (fault) throw InputError("Cannot make the folder {}: {}.", path.parent_path().string(), fault.message());
  check_can_create(path);
}

void publish_text(const fs::path& path, std::string_view text) {
  AtomicFile atomic_file(path);
  atomic_file.check_folder();
  try {
    TextFile(atomic_file.path()).append(text);
  } catch (const InputError& error) {
    throw RunError(error.what());
  }
  atomic_file.publish();
}

}  // namespace starling::io
