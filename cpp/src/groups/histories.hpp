#pragma once

// A stream's rows, sorted into tracks.

#include <complex>

#include "dimtarget/groups/tracks.hpp"

namespace dimtarget::groups {

using Position = std::complex<double>;
using Rows = std::span<const Detection* const>;

/// One track's rows, by rising frame.
using History = std::vector<const Detection*>;

/// By rising id. Checks the rows, which must outlive the result.
std::vector<History> histories_of(std::span<const Detection> rows);

inline bool is_confirmed(Rows history) { return std::ssize(history) >= kConfirmedRows; }

/// Equal pieces of at most `longest` rows. None if the track is unconfirmed.
std::vector<Rows> pieces_of(Rows history, Index longest = kPieceRows);

inline Position position_of(const Detection& row) { return {row.row, row.col}; }

/// The least-squares line through positions in time.
class Course {
 public:
  void add(double time, Position position) {
    const double later = time - time_;
    count_ += 1;
    time_ += later / count_;
    position_ += (position - position_) / count_;
    spread_ += later * (time - time_);
    trend_ += later * (position - position_);
  }

  double count() const { return count_; }

  /// Needs two different times.
  Position velocity() const { return trend_ / spread_; }
  Position at(double time) const { return position_ + velocity() * (time - time_); }

 private:
  double count_ = 0, time_ = 0, spread_ = 0;
  Position position_, trend_;
};

void check(const LinkOptions& options);
Array<Index> group_histories(std::span<const History> histories, const LinkOptions& options);

}  // namespace dimtarget::groups
