#pragma once

#include <filesystem>
#include <vector>

#include "io/files/hdf5.hpp"

// The files that the name of the initial conditions stands for.
namespace starling::io {

/// The file itself if there is one. Otherwise the file or first piece that has this base name, or lies in
/// this folder.
std::filesystem::path find_initial_file(const std::filesystem::path& name);

/// If it is no HDF5 file but one of a binary format that Starling knows of, the refusal names that.
hdf5::Node open_initial_file(const std::filesystem::path& path);

/// All the pieces, NAME.0.hdf5 or NAME.hdf5.0 and so on, of which `one` is any.
std::vector<std::filesystem::path> pieces_of(const std::filesystem::path& one, const hdf5::Node& header);

}  // namespace starling::io
