#include "model/workload_file.hpp"

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/error.hpp"
#include "comm/bytes.hpp"

namespace starling::model {
namespace {

constexpr std::string_view workload_format = "Starling workload 6\n";

struct StepLabel {
  std::uint64_t size = 0, hash = 0;
};

std::string workload_name(int rank) { return fmt::format("workload_{}.bin", rank); }

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

StepLabel label_of(std::string_view step) { return {step.size(), std::hash<std::string_view>()(step)}; }

}  // namespace

WorkloadWriter::WorkloadWriter(int rank) : file_(workload_name(rank)) { file_.append(workload_format); }

void WorkloadWriter::append(Workload step) {
  comm::Bytes bytes;
  comm::Writer writer(bytes);
  step.list_fields(writer);
  const StepLabel label = label_of(as_text(bytes));
  file_.append(as_text(std::as_bytes(std::span(&label, 1))));
  file_.append(as_text(bytes));
}

WorkloadReader::WorkloadReader(const std::filesystem::path& folder, int rank)
    : path_(folder / workload_name(rank)), file_(path_, std::ios::binary) {
  if (!file_) throw InputError("Cannot open {}. A run with --record writes it.", path_.string());
  std::string format(workload_format.size(), ' ');
  file_.read(format.data(), std::ssize(format));
  if (format != workload_format)
    throw InputError("{} is no workload in this version's format. Run again with --record.", path_.string());
}

std::optional<Workload> WorkloadReader::next() {
  if (file_.peek() == std::ifstream::traits_type::eof()) return std::nullopt;
  StepLabel label;
  file_.read(reinterpret_cast<char*>(&label), sizeof(label));
  std::string text(label.size <= std::filesystem::file_size(path_) ? label.size : 0, ' ');
  file_.read(text.data(), std::ssize(text));
  if (!file_ || label_of(text).hash != label.hash)
    throw InputError("{} is damaged or cut short. Run again with --record.", path_.string());

  comm::Reader reader(std::as_bytes(std::span(text)));
  Workload step;
  step.list_fields(reader);
  return step;
}

}  // namespace starling::model
