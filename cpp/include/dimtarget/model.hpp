#pragma once

// One file format holds every kind of trained model. A model's to_bytes() is the file's content, and its
// from_bytes() reads that back. Bytes that are not a sound model throw std::invalid_argument with the cause.

#include <filesystem>
#include <string>
#include <string_view>

#include "dimtarget/array.hpp"

namespace dimtarget::model {

inline constexpr int kFormatVersion = 1;
inline constexpr Index kMaxBytes = Index{1} << 26;
inline constexpr Index kMaxStateBytes = Index{4000} << 20;  ///< of a saved Detector, which holds images

/// The kind of model in the bytes, such as "filter". Checks their version, length and checksum.
std::string kind_of(std::string_view bytes, Index limit = kMaxBytes);

/// The content of a file, of which no more than `limit` + 1 bytes are read.
std::string read_file(const std::filesystem::path& path, Index limit = kMaxBytes);

template <class Model>
Model load(const std::filesystem::path& path) {
  return Model::from_bytes(read_file(path));
}

}  // namespace dimtarget::model
