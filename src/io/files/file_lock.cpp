#include "io/files/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.hpp"

namespace starling::io {

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path)) {
  // The last holder removes the file, perhaps between our opening and our locking it.
  for (struct stat opened{}; opened.st_nlink == 0; fstat(file_, &opened)) {
    if (file_ >= 0) close(file_);
    file_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file_ < 0)
      throw InputError("Cannot create {}: {}.", path_.string(), std::generic_category().message(errno));
    is_held_ = flock(file_, LOCK_EX | LOCK_NB) == 0;
    if (is_held_ || errno != EWOULDBLOCK) continue;
    close(file_);
    throw InputError("Another run is writing to {}. Wait for its end, or use another folder.",
                     std::filesystem::absolute(path_).parent_path().string());
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(file_);
}

}  // namespace starling::io
