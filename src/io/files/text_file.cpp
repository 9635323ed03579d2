#include "io/files/text_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.hpp"

namespace starling::io {

TextFile::TextFile(std::filesystem::path path, std::uintmax_t kept)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), kept > 0 ? "a" : "w")) {
  if (!file_ || (kept > 0 && ftruncate(fileno(file_.get()), static_cast<off_t>(kept)) != 0))
    throw InputError("Cannot create {}: {}.", path_.string(), std::generic_category().message(errno));
}

void TextFile::append(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() || std::fflush(file_.get()) != 0)
    fail();
}

void TextFile::flush_to_disk() {
  if (fsync(fileno(file_.get())) != 0 && errno != EINVAL) fail();
}

void TextFile::fail() const {
  throw RunError("Cannot write to {}: {}.", path_.string(), std::generic_category().message(errno));
}

}  // namespace starling::io
