#include "io/files/checkpoint.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/random.hpp"
#include "io/files/salt.hpp"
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

fs::path piece_in(const fs::path& folder, std::size_t number) {
  return folder / fmt::format("{}.hdf5", number);
}

hdf5::Node add_column(hdf5::Node& file, const std::string& name, hdf5::Element element, std::uint64_t rows) {
  if (const std::string group = name.substr(0, name.find('/')); !file.has(group)) file.add_group(group);
  return file.add_dataset(name, element, rows);
}

/// Those of checkpoints that have been replaced, or were never finished. A user's copy keeps its pieces.
void remove_unused_pieces(const fs::path& path) {
  // Pieces that seem to be unused may belong to a checkpoint that cannot be read just now.
  std::set<fs::path> in_use;
  for (const fs::path& checkpoint : {path, previous_checkpoint(path)}) {
    try {
      if (fs::exists(checkpoint))
        in_use.insert(hdf5::Node::read_file(checkpoint).text("Pieces").value_or(""));
    } catch (const InputError&) {
      return;
    }
  }
  const fs::path place = path.parent_path() / ".";
  const std::string start = path.stem().string() + ".pieces-";
  std::set<fs::path> unused;
  for (const fs::path& entry : fs::directory_iterator(place)) {
    if (entry.filename().string().starts_with(start) && !in_use.contains(entry.filename()))
      unused.insert(entry);
  }
  if (unused.empty()) return;
  for (const fs::path& entry : fs::directory_iterator(place))
    unused.erase(folder_of_pieces(entry).value_or(""));
  for (const fs::path& folder : unused) fs::remove_all(folder);
}

}  // namespace

std::optional<fs::path> folder_of_pieces(const fs::path& path) {
  try {
    const auto name = fs::is_regular_file(path) ? hdf5::Node::read_file(path).text("Pieces") : std::nullopt;
    const fs::path file = fs::is_symlink(path) && name ? fs::canonical(path) : path;
    return name ? std::optional(file.parent_path() / fs::path(*name).filename()) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

CheckpointWriter::CheckpointWriter(const fs::path& path, const comm::World& world, CheckpointLayout layout)
    : path_(path), world_(world), atomic_file_(path), salt_(draw_salt(world)) {
  constexpr hdf5::Layout checksummed = hdf5::Layout::checksummed;
  if (layout.in_pieces) folder_ = fs::path(path).replace_extension(fmt::format("pieces-{:016x}", salt_));
  world.together([&] {
    atomic_file_.check_folder();
    if (!folder_ || world.rank() != 0) return;
    remove_unused_pieces(path);
    fs::create_directory(*folder_);
  });
  world.together([&] {
    if (folder_) piece_ = hdf5::Node::create_file(own_path(), checksummed);
    if (!has_main_file()) return;
    file_ = hdf5::Node::create_file(atomic_file_.path(), folder_ ? comm::World::alone() : world, checksummed,
                                    layout.stripes);
  });
  if (!has_main_file()) return;
  file_.set_text("Format", "Starling checkpoint");
  file_.set("FormatVersion", checkpoint_version);
  file_.set_text("CodeVersion", version);
  file_.set("Salt", salt_);
  if (folder_) file_.set_text("Pieces", folder_->filename().string());
}

fs::path CheckpointWriter::own_path() const {
  return folder_ ? piece_in(*folder_, world_.rank()) : atomic_file_.path();
}

void CheckpointWriter::add_whole(const std::string& name, hdf5::Element element, std::uint64_t rows) {
  columns_[name] = {element, has_main_file() ? add_column(file_, name, element, rows) : hdf5::Node()};
}

void CheckpointWriter::add(const std::string& name, hdf5::Element element,
                           const std::vector<std::uint64_t>& cuts) {
  if (!folder_) return add_whole(name, element, cuts.back());
  const std::uint64_t first = cuts[world_.rank()];
  columns_[name] = {element, add_column(piece_, name, element, cuts[world_.rank() + 1] - first), first};
  if (!has_main_file()) return;
  hdf5::Node entry = add_column(file_, name, {hdf5::Scalar::u64}, cuts.size());
  entry.write({0, cuts.size()}, cuts.data());
  entry.set("InPieces", 1);
}

void CheckpointWriter::write(const std::string& name, hdf5::Rows rows, const void* values) {
  if (rows.count == 0) return;
  Column& column = columns_.at(name);
  column.checksum += checksum_of(salt_, rows, column.element, values);
  column.dataset.write_alone({rows.first - column.first, rows.count}, values);
}

void CheckpointWriter::start_flushing() const { io::start_flushing(own_path()); }

void CheckpointWriter::publish(bool keep_previous) {
  std::vector<std::uint64_t> checksums;
  checksums.reserve(columns_.size());
  for (const auto& [name, column] : columns_) checksums.push_back(column.checksum);
  world_.sum(checksums);
  for (std::size_t i = 0; const auto& [name, column] : columns_) {
    if (has_main_file()) file_.open(name).set("Checksum", checksums[i++]);
  }
  columns_.clear();
  if (has_main_file()) file_.close();
  if (folder_) piece_.close();

  world_.together([&] {
    flush_published();
    flush_to_disk(own_path());
  });
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (folder_) std::ranges::for_each(std::array{*folder_, atomic_file_.path()}, flush_to_disk);
    if (keep_previous && fs::exists(path_)) fs::rename(path_, previous_checkpoint(path_));
    atomic_file_.publish();
    flush_to_disk(path_.parent_path() / ".");
    remove_unused_pieces(path_);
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
  folder_ = folder_of_pieces(path);
  if (folder_ && !fs::is_directory(*folder_))
    throw InputError("{} needs the folder of its pieces, {}, beside it.", path.string(),
                     folder_->filename().string());
}

const hdf5::Node& CheckpointReader::column(const std::string& name) {
  if (!columns_.contains(name)) columns_.emplace(name, file_.open(name));
  return columns_.at(name);
}

const std::vector<std::uint64_t>& CheckpointReader::cuts_of(const std::string& name) {
  const auto [entry, is_new] = cuts_.try_emplace(name);
  std::vector<std::uint64_t>& cuts = entry->second;
  if (!is_new || !column(name).has_attribute("InPieces")) return cuts;
  column(name).read({0, column(name).shape().at(0)}, cuts);
  if (cuts.empty() || cuts.front() != 0 || !std::ranges::is_sorted(cuts))
    throw InputError("{} does not list its pieces in order.", column(name).name());
  return cuts;
}

void CheckpointReader::read_from_pieces(const std::string& name, hdf5::Rows rows, hdf5::Element element,
                                        std::byte* values) {
  const std::vector<std::uint64_t>& cuts = cuts_of(name);
  if (rows.first + rows.count > cuts.back()) throw InputError("{} is too short.", column(name).name());
  while (rows.count > 0) {
    const std::size_t number = std::ranges::upper_bound(cuts, rows.first) - cuts.begin() - 1;
    if (!piece_ || piece_->first != number)
      piece_.emplace(number, hdf5::Node::read_file(piece_in(folder_.value_or(""), number)));
    const std::uint64_t count = std::min(rows.count, cuts[number + 1] - rows.first);
    piece_->second.open(name).read({rows.first - cuts[number], count}, element, values);
    values += count * element.bytes();
    rows = {rows.first + count, rows.count - count};
  }
}

std::uint64_t CheckpointReader::rows_in(const std::string& name) {
  return guarded([&] { return cuts_of(name).empty() ? column(name).shape().at(0) : cuts_of(name).back(); });
}

std::uint64_t CheckpointReader::read_rows(const std::string& name, hdf5::Rows rows, hdf5::Element element,
                                          void* values) {
  guarded([&] {
    if (!cuts_of(name).empty()) return read_from_pieces(name, rows, element, static_cast<std::byte*>(values));
    if (rows.count > 0) column(name).read(rows, element, values);
  });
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
