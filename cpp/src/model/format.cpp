#include "model/format.hpp"

#include <array>
#include <fstream>

namespace dimtarget::model {
namespace {

// As in PNG, the first and last bytes show up a transfer in text mode.
constexpr std::string_view kMagic = "\211DTMOD\r\n";

struct Header {
  std::array<char, 8> magic{};
  std::uint32_t version = kFormatVersion;
  std::uint32_t field_bytes = 0;
  std::array<char, 16> kind{};  // padded with zeros
};
static_assert(sizeof(Header) == 32);

constexpr Index kChecksumBytes = sizeof(std::uint32_t);

template <class T>
T value_at(std::string_view bytes, Index offset) {
  std::array<char, sizeof(T)> copy{};
  bytes.copy(copy.data(), copy.size(), offset);
  return std::bit_cast<T>(copy);
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ (remainder & 1 ? 0xEDB88320 : 0);
      remainders[byte] = remainder;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) crc = table[(crc ^ static_cast<std::uint8_t>(byte)) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

std::string kind_of(std::string_view bytes, Index limit) {
  const Index size = std::ssize(bytes);
  require(size > 0, "the model file is empty");
  require(kMagic.starts_with(bytes.substr(0, kMagic.size())), "this is not a dimtarget model file");
  require(size <= limit, "the model file is larger than the limit of ", limit >> 20, " MiB");
  require(size >= Index{sizeof(Header)}, "the model file is truncated: it ends inside its header");
  const auto header = value_at<Header>(bytes, 0);
  require(header.version <= kFormatVersion, "the model file has format version ", header.version,
          ", newer than this dimtarget reads (", kFormatVersion, "); upgrade dimtarget");
  expect(header.version > 0, "its format version is 0");
  const Index checked = Index{sizeof(Header)} + header.field_bytes;
  require(size >= checked + kChecksumBytes, "the model file is truncated: it has ", size, " of ",
          checked + kChecksumBytes, " bytes");
  expect(size == checked + kChecksumBytes, "other bytes follow its end");
  expect(value_at<std::uint32_t>(bytes, checked) == crc32(bytes.substr(0, checked)), "its checksum is wrong");
  std::string kind(header.kind.begin(), std::ranges::find(header.kind, '\0'));
  expect(std::ranges::all_of(kind, [](char c) { return c >= ' ' && c <= '~'; }), "its kind is not text");
  return kind;
}

std::string read_file(const std::filesystem::path& path, Index limit) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot open ", path);
  std::string bytes;
  std::array<char, 1 << 14> piece{};
  while (file && std::ssize(bytes) <= limit) {
    file.read(piece.data(), std::min(std::ssize(piece), limit + 1 - std::ssize(bytes)));
    bytes.append(piece.data(), file.gcount());
  }
  require(!file.bad(), "cannot read ", path);
  return bytes;
}

std::string Writer::seal(std::string_view kind) const {
  Header header{.field_bytes = static_cast<std::uint32_t>(fields_.size())};
  require(kind.size() <= header.kind.size(), "the name of a model's kind is too long: ", kind);
  require(std::ssize(fields_) + Index{sizeof header} + kChecksumBytes <= limit_,
          "the model is larger than the limit of ", limit_ >> 20, " MiB");
  std::ranges::copy(kMagic, header.magic.begin());
  std::ranges::copy(kind, header.kind.begin());
  const std::string checked = bytes_of(header) + fields_;
  return checked + bytes_of(crc32(checked));
}

Reader::Reader(std::string_view file, std::string_view kind, Index limit) {
  const std::string found = kind_of(file, limit);
  require(found == kind, "the model is of kind '", found, "', not '", kind, "'");
  rest_ = file.substr(sizeof(Header), file.size() - sizeof(Header) - kChecksumBytes);
}

}  // namespace dimtarget::model
