#pragma once

// A kind of model is a name and a sequence of fields. docs/model-files.md describes the bytes around them.

#include <bit>
#include <cmath>
#include <cstdint>

#include "dimtarget/model.hpp"
#include "image/require.hpp"

namespace dimtarget::model {

static_assert(std::endian::native == std::endian::little, "model files are little-endian");

/// Refuses a file whose fields break a rule of their kind.
inline void expect(bool holds, std::string_view fault) { require(holds, "the model is corrupt: ", fault); }

class Writer {
 public:
  explicit Writer(Index limit = kMaxBytes) : limit_(limit) {}

  /// Name T, so that the field's width is the same on every machine.
  template <class T>
  void put(std::type_identity_t<T> value) {
    static_assert(std::is_arithmetic_v<T>);
    fields_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  template <class T, class Range>
  void put_list(const Range& values) {
    put<std::uint32_t>(std::size(values));
    for (const auto value : values) put<T>(value);
  }

  /// The whole file. `kind` has at most 16 characters.
  std::string seal(std::string_view kind) const;

 private:
  Index limit_;
  std::string fields_;
};

/// Never reads past the end, never allocates more than the file holds, and returns only finite numbers.
class Reader {
 public:
  /// `file` must outlive the reader.
  Reader(std::string_view file, std::string_view kind, Index limit = kMaxBytes);

  template <class T>
  T get() {
    expect(rest_.size() >= sizeof(T), "a field is missing");
    T value{};
    rest_.copy(reinterpret_cast<char*>(&value), sizeof value);
    rest_.remove_prefix(sizeof value);
    expect(std::isfinite(value), "a number is not finite");
    return value;
  }

  /// A std::uint32_t from `least` to `most`.
  int get_count(Index least, Index most, std::string_view what) {
    const Index count = get<std::uint32_t>();
    require(count >= least && count <= most, "the model is corrupt: ", what, " is ", count, ", outside ",
            least, " to ", most);
    return count;
  }

  template <class T>
  std::vector<T> get_list() {
    std::vector<T> values(get_count(0, rest_.size() / sizeof(T), "the length of a list"));
    for (T& value : values) value = get<T>();
    return values;
  }

  Index bytes_left() const { return std::ssize(rest_); }

  /// Call after the last field.
  void finish() const { expect(rest_.empty(), "it has more fields than its kind"); }

 private:
  std::string_view rest_;
};

/// The checksum of zlib and PNG.
std::uint32_t crc32(std::string_view bytes);

}  // namespace dimtarget::model
