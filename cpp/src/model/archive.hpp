#pragma once

#include <array>
#include <complex>
#include <map>
#include <optional>

#include "image/plane.hpp"
#include "image/rect.hpp"
#include "model/format.hpp"

namespace dimtarget::model {

/// Writes or reads the state of a running object, so that one list of its fields serves both ways. A class
/// lists them in `void archive(Archive&)`, and a public struct in a free `archive_fields(Archive&, T&)`.
class Archive {
 public:
  explicit Archive(Writer& writer) : writer_(&writer) {}
  explicit Archive(Reader& reader) : reader_(&reader) {}

  bool is_reading() const { return reader_ != nullptr; }

  template <class... Field>
  void operator()(Field&... fields) {
    (pass(fields), ...);
  }

  /// For fields that count or measure something, and size the work done with them.
  template <class... Field>
  void up_to(double most, Field&... fields) {
    (*this)(fields...);
    expect(!reader_ || ((fields >= 0 && fields <= most) && ...), "a number is out of range");
  }

 private:
  /// Writes the number of some items, or reads it.
  Index count(Index written) {
    auto value = static_cast<std::uint32_t>(written);
    pass(value);
    return within_file(value);
  }

  /// Each item takes a byte at the least, so a wrong count cannot claim much memory.
  Index within_file(Index items) const {
    expect(!reader_ || items <= reader_->bytes_left(), "a list is longer than the file");
    return items;
  }

  template <class T>
  void pass(T& value) {
    if constexpr (std::is_same_v<T, bool> || std::is_enum_v<T>) {
      auto number = static_cast<std::uint8_t>(value);
      pass(number);
      value = static_cast<T>(number);
    } else if constexpr (std::is_arithmetic_v<T>) {
      if (reader_) value = reader_->get<T>();
      if (writer_) writer_->put<T>(value);
    } else if constexpr (requires { value.archive(*this); }) {
      value.archive(*this);
    } else if constexpr (requires { value.resize(0); }) {
      value.resize(count(std::ssize(value)));
      for (auto& item : value) pass(item);
    } else {
      archive_fields(*this, value);
    }
  }

  template <class T, std::size_t kLength>
  void pass(std::array<T, kLength>& values) {
    for (T& value : values) pass(value);
  }

  template <class A, class B>
  void pass(std::pair<A, B>& pair) {
    (*this)(pair.first, pair.second);
  }

  void pass(std::complex<double>& point) {
    std::pair parts(point.real(), point.imag());
    pass(parts);
    expect(!reader_ || std::max(std::abs(parts.first), std::abs(parts.second)) < 1e15,
           "a position is out of range");
    point = {parts.first, parts.second};
  }

  template <class T>
  void pass(std::optional<T>& value) {
    bool present = value.has_value();
    pass(present);
    if (!present) return value.reset();
    pass(value ? *value : value.emplace());
  }

  template <class Key, class Value>
  void pass(std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    pass(entries);
    if (reader_) map = {entries.begin(), entries.end()};
  }

  template <class T>
  void pass(Array<T>& array) {
    Shape shape = array.shape();
    pass(shape);
    if (reader_ && !shape.empty()) within_file(detail::element_count(shape));
    if (reader_) array = shape.empty() ? Array<T>() : Array<T>(shape);
    for (T& value : array) pass(value);
  }

  template <class T>
  void pass(Plane<T>& plane) {
    const Index rows = count(plane.rows()), cols = count(plane.cols()), margin = count(plane.margin());
    if (rows == 0) return;
    expect(cols > 0 && margin <= 16, "an image has no proper shape");
    within_file(rows * cols);
    if (reader_) plane.reshape_with_zero_margin(rows, cols, margin);
    Rect{0, 0, rows, cols}.grown(margin).for_each([&](Index r, Index c) { pass(plane[r][c]); });
  }

  Writer* writer_ = nullptr;
  Reader* reader_ = nullptr;
};

/// For a Predictor or a Threshold.
template <class Stage>
void archive_learnt(Archive& archive, Stage& stage) {
  std::string learnt = archive.is_reading() ? "" : stage.learnt();
  archive(learnt);
  if (archive.is_reading()) stage.relearn(learnt);
}

}  // namespace dimtarget::model
