#include "io/files/checkpoint.hpp"

#include <cstring>
#include <random>

#include "base/error.hpp"
#include "base/random.hpp"
#include "starling/version.hpp"

namespace starling::io {
namespace {

namespace fs = std::filesystem;

/// Each value is hashed with its place, by SplitMix64 (Steele, Lea & Flood 2014), and the hashes are added.
/// Ranks can thus sum any rows in any order, and a change of one value always shows.
template <class Word>
std::uint64_t sum_hashes(std::uint64_t salt, std::uint64_t first, std::uint64_t count, const void* values) {
  std::uint64_t sum = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    Word word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(values) + i * sizeof word, sizeof word);
    sum += mix_bits(word + salt + (first + i - 1) * mix_increment);
  }
  return sum;
}

std::uint64_t checksum_of(std::uint64_t salt, hdf5::Rows rows, hdf5::Element element, const void* values) {
  using enum hdf5::Scalar;
  const bool wide = element.scalar == i64 || element.scalar == u64 || element.scalar == f64;
  const auto sum = element.scalar == u8 ? sum_hashes<std::uint8_t>
                   : wide               ? sum_hashes<std::uint64_t>
                                        : sum_hashes<std::uint32_t>;
  return sum(salt, rows.first * element.columns, rows.count * element.columns, values);
}

/// It differs from save to save, so that a column of another does not pass.
std::uint64_t draw_salt(const comm::World& world) {
  std::random_device source;
  std::vector salt{std::uniform_int_distribution<std::uint64_t>()(source)};
  world.broadcast(salt);
  return salt[0];
}

std::string remedy(const fs::path& path) {
  const fs::path previous = previous_checkpoint(path);
  try {
    std::int64_t step = 0;
    if (fs::exists(previous)) {
      CheckpointReader{previous}("Run/Step", step);
      return fmt::format("Remove {} to resume from {}, of step {}.", path.string(), previous.string(), step);
    }
  } catch (const InputError&) {
    return fmt::format("{} cannot be read either. Start a new run from a snapshot.", previous.string());
  }
  return "There is no earlier one. Start a new run from a snapshot.";
}

}  // namespace

CheckpointWriter::CheckpointWriter(const fs::path& path, const comm::World& world)
    : path_(path), world_(world), atomic_file_(path), salt_(draw_salt(world)) {
  world.together([&] { atomic_file_.check_folder(); });
  world.together(
      [&] { file_ = hdf5::Node::create_file(atomic_file_.path(), world, hdf5::Layout::checksummed); });
  file_.set_text("Format", "Starling checkpoint");
  file_.set("FormatVersion", checkpoint_version);
  file_.set_text("CodeVersion", version);
  file_.set("Salt", salt_);
}

void CheckpointWriter::add_column(const std::string& name, hdf5::Element element, std::uint64_t rows) {
  if (const std::string group = name.substr(0, name.find('/')); !file_.has(group)) file_.add_group(group);
  columns_[name].dataset = file_.add_dataset(name, element, rows);
}

void CheckpointWriter::write_rows(const std::string& name, hdf5::Rows rows, hdf5::Element element,
                                  const void* values) {
  if (rows.count == 0) return;
  Column& column = columns_.at(name);
  column.checksum += checksum_of(salt_, rows, element, values);
  column.dataset.write_alone(rows, values);
}

void CheckpointWriter::publish(bool keep_previous) {
  std::vector<std::uint64_t> checksums;
  checksums.reserve(columns_.size());
  for (const auto& [name, column] : columns_) checksums.push_back(column.checksum);
  world_.sum(checksums);
  for (std::size_t i = 0; auto& [name, column] : columns_) column.dataset.set("Checksum", checksums[i++]);
  columns_.clear();
  file_.close();

  world_.together([&] {
    flush_published();
    flush_to_disk(atomic_file_.path());
  });
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (keep_previous && fs::exists(path_)) fs::rename(path_, previous_checkpoint(path_));
    atomic_file_.publish();
    flush_to_disk(path_.parent_path() / ".");
  });
  atomic_file_.release();
}

template <class Work>
auto CheckpointReader::guarded(const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError("The checkpoint is damaged. {} {}", error.what(), remedy(path_));
  }
}

CheckpointReader::CheckpointReader(const fs::path& path) : path_(path) {
  version_ = guarded([&] {
    file_ = hdf5::Node::read_file(path);
    salt_ = file_.whole_number("Salt");
    return file_.whole_number("FormatVersion");
  });
  if (version_ > checkpoint_version) {
    throw InputError(
        "{} has format version {}, and Starling {} reads up to {}. Resume it with a later release.",
        path.string(), version_, starling::version, checkpoint_version);
  }
}

const hdf5::Node& CheckpointReader::column(const std::string& name) {
  if (!columns_.contains(name)) columns_.emplace(name, file_.open(name));
  return columns_.at(name);
}

std::uint64_t CheckpointReader::rows_in(const std::string& name) {
  return guarded([&] { return column(name).shape().at(0); });
}

std::uint64_t CheckpointReader::read_rows(const std::string& name, hdf5::Rows rows, hdf5::Element element,
                                          void* values) {
  if (rows.count > 0) guarded([&] { column(name).read(rows, element, values); });
  return checksum_of(salt_, rows, element, values);
}

void CheckpointReader::check(const std::string& name, std::uint64_t checksum) {
  guarded([&] {
    if (column(name).whole_number("Checksum") == checksum) return;
    throw InputError("{} does not match its checksum.", column(name).name());
  });
}

void CheckpointReader::verify(const comm::World& world) {
  std::vector<std::uint64_t> checksums;
  checksums.reserve(shares_.size());
  for (const auto& [name, share] : shares_) checksums.push_back(share);
  world.sum(checksums);
  world.together([&] {
    for (std::size_t i = 0; const auto& [name, share] : shares_) check(name, checksums[i++]);
  });
}

}  // namespace starling::io
