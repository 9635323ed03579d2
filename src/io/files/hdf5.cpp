#include "io/files/hdf5.hpp"

#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <exception>
#include <limits>
#include <type_traits>

#include "base/error.hpp"
#include "comm/native.hpp"
#include "params/text.hpp"

namespace starling::io::hdf5 {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

hid_t native_type(Scalar scalar) {
  const std::array types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64,
                         H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types.at(static_cast<std::size_t>(scalar));
}

Handle string_type(std::size_t length) {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type.id(), std::max<std::size_t>(length, 1));
  return type;
}

Handle line_space(hsize_t length) { return Handle(H5Screate_simple(1, &length, nullptr)); }

Handle table_space(std::uint64_t rows, Element element) {
  const std::array<hsize_t, 2> extent{rows, element.columns};
  return Handle(H5Screate_simple(element.columns > 1 ? 2 : 1, extent.data(), nullptr));
}

/// In the name of a virtual dataset's source, a lone % starts a pattern.
std::string literal_source(const std::string& name) {
  std::string escaped;
  for (const char c : name) escaped.append(c == '%' ? 2 : 1, c);
  return escaped;
}

/// Locks are off because many parallel file systems lack them, and no file is shared while it is written.
Handle file_access(Layout layout = Layout::oldest) {
  Handle list(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(list.id(), false, true);
  if (layout == Layout::checksummed) H5Pset_libver_bounds(list.id(), H5F_LIBVER_V18, H5F_LIBVER_V18);
  return list;
}

/// The innermost cause of the last failure, cut down to the system's own words where it quotes them.
std::string last_fault() {
  std::string text = "HDF5 gives no reason";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* result) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(result) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &text);
  constexpr std::string_view opening = "error message = '";
  if (const std::size_t at = text.find(opening); at != std::string::npos) {
    text.erase(0, at + opening.size());
    return text.substr(0, text.find('\''));
  }
  return excerpt(text);
}

/// Narrows a dataspace to whole rows, and returns a space for the same number of values in memory.
Handle select(const Handle& space, Rows rows) {
  std::array<hsize_t, H5S_MAX_RANK> start{rows.first};
  std::array<hsize_t, H5S_MAX_RANK> count{};
  const int rank = H5Sget_simple_extent_dims(space.id(), count.data(), nullptr);
  count[0] = rows.count;
  if (rows.count == 0) {
    H5Sselect_none(space.id());
  } else if (rank > 0) {
    H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  }
  if (rank == 0) return Handle(H5Screate(rows.count > 0 ? H5S_SCALAR : H5S_NULL));  // A scalar is one row.

  // With the same rank on both sides, chunked transfers go by blocks and not value by value.
  return Handle(H5Screate_simple(rank, count.data(), nullptr));
}

void fill_with_nonsense(const Handle& creation, Scalar scalar) {
  const double not_a_number = std::nan("");
  const std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
  const std::uint64_t highest = std::numeric_limits<std::uint64_t>::max();
  if (scalar == Scalar::f32 || scalar == Scalar::f64) {
    H5Pset_fill_value(creation.id(), H5T_NATIVE_DOUBLE, &not_a_number);
  } else if (scalar == Scalar::i32 || scalar == Scalar::i64) {
    H5Pset_fill_value(creation.id(), H5T_NATIVE_INT64, &lowest);
  } else {
    H5Pset_fill_value(creation.id(), H5T_NATIVE_UINT64, &highest);
  }
}

/// For MPI-IO, which passes over those that it does not know.
class Hints {
 public:
  Hints() { MPI_Info_create(&info_); }
  ~Hints() { MPI_Info_free(&info_); }

  Hints(const Hints&) = delete;
  Hints& operator=(const Hints&) = delete;

  void set(const char* name, const std::string& value) { MPI_Info_set(info_, name, value.c_str()); }
  [[nodiscard]] MPI_Info info() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

}  // namespace

std::unique_lock<std::recursive_mutex> lock_library() {
  static std::recursive_mutex library;
  return std::unique_lock(library);
}

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

Node::Node(std::string file, Access access) : file_(std::move(file)), access_(access) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Node::~Node() {
  if (access_ == Access::collective && std::uncaught_exceptions() > 0) handle_.release();
}

std::int64_t Node::check(std::int64_t result, std::string_view action) const {
  if (result >= 0) return result;
  const std::string message = fmt::format("{}: cannot {} ({}).", name(), action, last_fault());
  if (access_ == Access::read) throw InputError(message);
  throw RunError("{} Is the disk full, or the quota?", message);
}

Node Node::child(const std::string& name, std::int64_t id, std::string_view action) const {
  check(id, fmt::format("{} {}", action, name));
  Node node(file_, access_);
  node.handle_ = Handle(id);
  node.path_ = path_.empty() ? name : path_ + '/' + name;
  return node;
}

Node Node::read_file(const std::filesystem::path& path) {
  Node file(path.string(), Access::read);
  const Handle list = file_access();
  // A compressed chunk that does not fit in the cache is unpacked again for every piece read from it.
  H5Pset_cache(list.id(), 0, 521, std::size_t{16} << 20, 1.0);
  file.handle_ =
      Handle(file.check(H5Fopen(path.c_str(), H5F_ACC_RDONLY, list.id()), "read it as an HDF5 file"));
  return file;
}

Node Node::create_file(const std::filesystem::path& path, Layout layout) {
  Node file(path.string(), Access::write);
  const Handle list = file_access(layout);
  file.handle_ =
      Handle(file.check(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, list.id()), "create it"));
  return file;
}

Node Node::update_file(const std::filesystem::path& path) {
  Node file(path.string(), Access::write);
  const Handle list = file_access();
  file.handle_ = Handle(file.check(H5Fopen(path.c_str(), H5F_ACC_RDWR, list.id()), "open it for writing"));
  return file;
}

Node Node::memory_file(const std::string& name) {
  Node file(name, Access::write);
  const Handle list = file_access();
  H5Pset_fapl_core(list.id(), std::size_t{1} << 16, false);
  file.handle_ =
      Handle(file.check(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, list.id()), "create it"));
  return file;
}

std::string Node::image() const {
  check(H5Fflush(handle_.id(), H5F_SCOPE_LOCAL), "flush it");
  std::string bytes(check(H5Fget_file_image(handle_.id(), nullptr, 0), "measure it"), '\0');
  check(H5Fget_file_image(handle_.id(), bytes.data(), bytes.size()), "copy it");
  return bytes;
}

Node Node::read_image(const std::string& name, std::string image) {
  Node file(name, Access::read);
  const Handle list = file_access();
  H5Pset_fapl_core(list.id(), std::size_t{1} << 16, false);
  H5Pset_file_image(list.id(), image.data(), image.size());
  file.handle_ = Handle(file.check(H5Fopen(name.c_str(), H5F_ACC_RDONLY, list.id()), "read it"));
  return file;
}

Node Node::create_file(const std::filesystem::path& path, const comm::World& world, Layout layout,
                       int stripes) {
  if (world.size() == 1) return create_file(path, layout);
  Node file(path.string(), Access::collective);
  const Handle list = file_access(layout);

  // Rows reach their writers in large pieces. ROMIO's sieving would read them back under a lock.
  Hints hints;
  for (const char* name : {"romio_ds_write", "romio_ds_read", "romio_cb_write"}) hints.set(name, "disable");
  constexpr hsize_t stripe = 1 << 20, aligned_from = 16 * stripe;
  if (stripes > 0) {
    hints.set("striping_factor", std::to_string(stripes));
    hints.set("striping_unit", std::to_string(stripe));
  }
  H5Pset_alignment(list.id(), aligned_from, stripe);
  file.check(H5Pset_fapl_mpio(list.id(), comm::native(world), hints.info()), "use MPI-IO");
  file.handle_ =
      Handle(file.check(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, list.id()), "create it"));
  return file;
}

Node Node::reopen() const {
  Node file(file_, access_);
  file.handle_ = Handle(check(H5Freopen(handle_.id()), "open it again"));
  return file;
}

void Node::close() { check(H5Fclose(handle_.release()), "finish writing it"); }

bool Node::has(const std::string& child) const {
  return H5Lexists(handle_.id(), child.c_str(), H5P_DEFAULT) > 0;
}

Node Node::open(const std::string& child) const {
  return this->child(child, H5Oopen(handle_.id(), child.c_str(), H5P_DEFAULT), "open");
}

bool Node::has_attribute(const std::string& name) const {
  return check(H5Aexists(handle_.id(), name.c_str()), "list its attributes") > 0;
}

std::vector<double> Node::numbers(const std::string& name) const {
  if (!has_attribute(name)) throw InputError("{} has no attribute `{}`.", this->name(), name);
  const std::string action = fmt::format("read `{}` as numbers", name);
  const Handle attribute(check(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT), action));
  const Handle space(check(H5Aget_space(attribute.id()), action));
  std::vector<double> values(check(H5Sget_simple_extent_npoints(space.id()), action));
  if (values.empty()) throw InputError("{}: the attribute `{}` is empty.", this->name(), name);
  check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, values.data()), action);
  return values;
}

std::optional<double> Node::number(const std::string& name) const {
  if (!has_attribute(name)) return std::nullopt;
  try {
    const double value = numbers(name).front();
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<std::string> Node::text(const std::string& name) const {
  if (!has_attribute(name)) return std::nullopt;
  const std::string action = fmt::format("read `{}` as text", name);
  const Handle attribute(check(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT), action));
  const Handle type(check(H5Aget_type(attribute.id()), action));
  const Handle space(check(H5Aget_space(attribute.id()), action));
  if (H5Tget_class(type.id()) != H5T_STRING || H5Sget_simple_extent_npoints(space.id()) != 1)
    return std::nullopt;
  if (H5Tis_variable_str(type.id()) > 0) {
    char* characters = nullptr;
    check(H5Aread(attribute.id(), type.id(), static_cast<void*>(&characters)), action);
    std::string value = characters != nullptr ? characters : "";
    H5free_memory(characters);
    return value;
  }
  std::string value(H5Tget_size(type.id()), '\0');
  check(H5Aread(attribute.id(), type.id(), value.data()), action);
  return value.substr(0, value.find('\0'));
}

std::uint64_t Node::whole_number(const std::string& name) const {
  if (numbers(name).size() > 1) throw InputError("{}: `{}` must be one number.", this->name(), name);
  const std::string action = fmt::format("read `{}`", name);
  const Handle attribute(check(H5Aopen(handle_.id(), name.c_str(), H5P_DEFAULT), action));
  std::uint64_t value = 0;
  check(H5Aread(attribute.id(), H5T_NATIVE_UINT64, &value), action);
  return value;
}

std::vector<std::uint64_t> Node::shape() const {
  const Handle space(check(H5Dget_space(handle_.id()), "read it as a dataset"));
  std::array<hsize_t, H5S_MAX_RANK> extent{};
  const auto rank = check(H5Sget_simple_extent_dims(space.id(), extent.data(), nullptr), "read its shape");
  return {extent.begin(), extent.begin() + rank};
}

template <class T>
void Node::read_rows(Rows rows, std::vector<T>& values) const {
  const Handle in_file(check(H5Dget_space(handle_.id()), "read it as a dataset"));
  const Handle in_memory = select(in_file, rows);
  values.resize(check(H5Sget_simple_extent_npoints(in_memory.id()), "select its rows"));

  const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  if constexpr (std::is_integral_v<T>) {
    const auto refuse = [](H5T_conv_except_t, hid_t, hid_t, void*, void*, void*) { return H5T_CONV_ABORT; };
    H5Pset_type_conv_cb(transfer.id(), refuse, nullptr);
  }
  check(H5Dread(handle_.id(), native_type(element_of(T{}).scalar), in_memory.id(), in_file.id(),
                transfer.id(), values.data()),
        std::is_integral_v<T> ? "read it as whole numbers from 0 to 2^64 - 1" : "read it as numbers");
}

void Node::read(Rows rows, std::vector<double>& values) const { read_rows(rows, values); }
void Node::read(Rows rows, std::vector<std::uint64_t>& values) const { read_rows(rows, values); }

void Node::read(Rows rows, Element element, void* elements) const {
  const Handle in_file(check(H5Dget_space(handle_.id()), "read it as a dataset"));
  select(in_file, rows);
  const Handle in_memory = table_space(rows.count, element);
  check(
      H5Dread(handle_.id(), native_type(element.scalar), in_memory.id(), in_file.id(), H5P_DEFAULT, elements),
      "read it");
}

double Node::only_value() const {
  const Handle space(check(H5Dget_space(handle_.id()), "read it as a dataset"));
  if (H5Sget_simple_extent_npoints(space.id()) != 1) throw InputError("{} must be one number.", name());
  double value = 0;
  check(H5Dread(handle_.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value),
        "read it as a number");
  return value;
}

std::vector<std::string> Node::strings() const {
  constexpr std::string_view action = "read it as text";
  const Handle type(check(H5Dget_type(handle_.id()), action)),
      space(check(H5Dget_space(handle_.id()), action));
  if (H5Tget_class(type.id()) != H5T_STRING) throw InputError("{} must hold text.", name());
  std::vector<std::string> all(check(H5Sget_simple_extent_npoints(space.id()), action));
  const std::size_t size = H5Tget_size(type.id());
  std::vector<char> bytes(size * all.size());
  check(H5Dread(handle_.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()), action);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (H5Tis_variable_str(type.id()) > 0) {
      char* characters = nullptr;
      std::memcpy(static_cast<void*>(&characters), &bytes[i * size], sizeof characters);
      all[i] = characters != nullptr ? characters : "";
      H5free_memory(characters);
    } else {
      all[i].assign(&bytes[i * size], strnlen(&bytes[i * size], size));
    }
  }
  return all;
}

Node Node::add_group(const std::string& name) {
  return child(name, H5Gcreate2(handle_.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), "create");
}

void Node::add_link(const std::string& name, const std::string& target) {
  check(H5Lcreate_soft(target.c_str(), handle_.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT), "link " + name);
}

void Node::add_copy(const std::string& name, const Node& source) {
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links.id(), 1);
  check(H5Ocopy(source.handle_.id(), ".", handle_.id(), name.c_str(), H5P_DEFAULT, links.id()),
        "copy " + name);
}

void Node::add_strings(const std::string& name, std::span<const std::string_view> strings) {
  const std::size_t width = 1 + std::ranges::max(strings, {}, &std::string_view::size).size();
  std::string padded;
  for (const std::string_view text : strings) padded.append(text).append(width - text.size(), '\0');
  const Handle type = string_type(width);
  const Handle space = line_space(strings.size());
  const Node dataset = child(
      name,
      H5Dcreate2(handle_.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
      "create");
  dataset.check(H5Dwrite(dataset.handle_.id(), type.id(), H5S_ALL, H5S_ALL, H5P_DEFAULT, padded.data()),
                "write it");
}

Node Node::add_dataset(const std::string& name, Element element, std::uint64_t rows, int gzip) {
  const Handle space = table_space(rows, element);
  const Handle list(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(list.id(), false);
  H5Pset_fill_time(list.id(), H5D_FILL_TIME_NEVER);
  if (gzip > 0 && rows > 0) {
    const std::array<hsize_t, 2> chunk{std::min<hsize_t>(rows, 1U << 15U), element.columns};
    H5Pset_chunk(list.id(), H5Sget_simple_extent_ndims(space.id()), chunk.data());
    H5Pset_shuffle(list.id());
    check(H5Pset_deflate(list.id(), gzip), "use gzip");
    H5Pset_fletcher32(list.id());
  }
  const hid_t type = native_type(element.scalar);
  return child(name,
               H5Dcreate2(handle_.id(), name.c_str(), type, space.id(), H5P_DEFAULT, list.id(), H5P_DEFAULT),
               "create");
}

void Node::add_virtual(const std::string& name, const std::string& source, Element element,
                       std::span<const std::string> files, std::span<const std::uint64_t> cuts) {
  const Handle space = table_space(cuts.back(), element);
  const Handle list(H5Pcreate(H5P_DATASET_CREATE));
  fill_with_nonsense(list, element.scalar);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Rows rows{cuts[i], cuts[i + 1] - cuts[i]};
    if (rows.count == 0) continue;
    const Handle in_source = select(space, rows);
    check(H5Pset_virtual(list.id(), space.id(), literal_source(files[i]).c_str(), source.c_str(),
                         in_source.id()),
          "map " + name);
  }
  const hid_t type = native_type(element.scalar);
  const Handle dataset(
      check(H5Dcreate2(handle_.id(), name.c_str(), type, space.id(), H5P_DEFAULT, list.id(), H5P_DEFAULT),
            "create " + name));
}

void Node::write_rows(Rows rows, const void* elements, const Handle& transfer) {
  const Handle type(H5Dget_type(handle_.id()));
  const Handle in_file(H5Dget_space(handle_.id()));
  const Handle in_memory = select(in_file, rows);
  check(H5Dwrite(handle_.id(), type.id(), in_memory.id(), in_file.id(), transfer.id(), elements), "write it");
}

void Node::write_alone(Rows rows, const void* elements) {
  write_rows(rows, elements, Handle(H5Pcreate(H5P_DATASET_XFER)));
}

void Node::write(Rows rows, const void* elements) {
  const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  if (access_ == Access::collective) {
    // The call is collective, but each rank moves its own bytes: on a full disk, Open MPI's aggregated
    // writes hang or report success.
    H5Pset_dxpl_mpio(transfer.id(), H5FD_MPIO_COLLECTIVE);
    H5Pset_dxpl_mpio_collective_opt(transfer.id(), H5FD_MPIO_INDIVIDUAL_IO);
  }
  write_rows(rows, elements, transfer);
}

void Node::set_numbers(const std::string& name, Scalar scalar, std::size_t count, const void* values) {
  const hid_t type = native_type(scalar);
  const Handle space = line_space(count);
  const std::string action = "write " + name;
  const Handle attribute(
      check(H5Acreate2(handle_.id(), name.c_str(), type, space.id(), H5P_DEFAULT, H5P_DEFAULT), action));
  check(H5Awrite(attribute.id(), type, values), action);
}

void Node::set_text(const std::string& name, std::string_view text) {
  const Handle type = string_type(text.size());
  const Handle space(H5Screate(H5S_SCALAR));
  const std::string action = "write " + name;
  const Handle attribute(
      check(H5Acreate2(handle_.id(), name.c_str(), type.id(), space.id(), H5P_DEFAULT, H5P_DEFAULT), action));
  check(H5Awrite(attribute.id(), type.id(), std::string(text).c_str()), action);
}

}  // namespace starling::io::hdf5
