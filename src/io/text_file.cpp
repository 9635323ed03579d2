#include "io/text_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.hpp"

namespace starling::io {

TextFile::TextFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "w")) {
  if (!file_)
    throw InputError("Cannot create {}: {}.", path_.string(), std::generic_category().message(errno));
}

void TextFile::append(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() || std::fflush(file_.get()) != 0) {
    throw RunError("Cannot write to {}: {}.", path_.string(), std::generic_category().message(errno));
  }
}

}  // namespace starling::io
