#include "stream/stream.hpp"

#include <cmath>

#include "objects/object_list.hpp"
#include "track/track_model.hpp"

namespace dimtarget {
namespace {

/// A user who has chosen how rows are scored gets those scores.
bool tracks_score_rows(const Options& options) {
  const auto* background = std::get_if<Background>(&options.threshold);
  const auto* prediction = std::get_if<Prediction>(&options.predictor);
  return background && *background != Background::gaussian && prediction &&
         *prediction == Prediction::fitted && !options.verifier && options.sizes.empty() &&
         options.pattern.empty();
}

ClipSearch clip_search_for(const FrameSearch& search) {
  return {search.plan(), search.options(), tracks_score_rows(search.options()) ? kLeastFollowed : HUGE_VAL};
}

Shape shape_of(const Frame& frame) {
  return {frame.planes.length, frame.pixels.rows, frame.pixels.cols, frame.bands.length};
}

std::string describe(const Shape& shape) {
  return (shape[0] > 1 ? std::to_string(shape[0]) + " x " : "") + std::to_string(shape[1]) + " x " +
         std::to_string(shape[2]) + (shape[3] > 1 ? " with " + std::to_string(shape[3]) + " bands" : "");
}

}  // namespace

Stream::Stream(Options options) : search_(std::move(options)), clip_(clip_search_for(search_)) {
  if (const auto& classifier = search_.options().classifier) classes_.emplace(*classifier);
}

Result Stream::push(const Frame& frame, std::optional<double> time, const Witness& witness) {
  check(frame, time);
  if (interrupted_) start_afresh();
  const Clock before = clock_;
  try {
    clock_.tick(time);
    shape_ = shape_of(frame);
    const auto search = [&](const Channel& channel, Budget budget) {
      return clip_.run(channel, budget, clock_.likeliest());
    };
    const auto link = [&](Result& result, double least_score) {
      clip_.last_step().repeated ? repeat(result, least_score) : follow(result, least_score, witness);
    };
    Result result = search_.run(frame, search, others_, link);
    if (!options().alarms_per_hour && !classes_) return result;
    const std::vector<Track> live = tracks();
    alarms_.update(live);
    classify(result.detections, live);
    return result;
  } catch (const std::bad_alloc&) {
    interrupted_ = true;
    clock_ = before;
    throw;
  } catch (...) {
    clock_ = before;
    throw;
  }
}

void Stream::check(const Frame& frame, std::optional<double> time) const {
  check_frame(frame, options());
  if (clock_.frames() > 0 && shape_of(frame) != shape_) {
    require(false, "this frame is ", describe(shape_of(frame)), ", but the stream's frames are ",
            describe(shape_));
  }
  require(time || !options().alarms_per_hour, "alarms_per_hour needs the time of each frame, in seconds");
  require(!classes_ || frame.planes.length == 1, "a classifier takes flat frames, not volumes");
  clock_.check(time);
}

// Some stages have seen a frame that others have not.
void Stream::start_afresh() {
  clip_ = clip_search_for(search_);
  others_ = {};
  tracker_.clear();
  interrupted_ = false;
}

void Stream::follow(Result& result, double least_score, const Witness& witness) {
  std::vector<Sighting> sightings = clip_.sight(std::exchange(result.detections, {}));
  const Index pixels = shape_[0] * shape_[1] * shape_[2];
  const Tracker::Linked linked =
      tracker_.link(sightings, {clip_.last_step().motion, clock_.readings(), pixels});
  clock_.settle(linked.misfits);
  const bool rescoring = clip_.last_step().compared && tracks_score_rows(options());

  for (std::size_t i = 0; i < sightings.size(); ++i) {
    Follower& follower = tracker_.followers()[linked.followers[i]];
    Detection row = sightings[i].row;
    clip_.expect(sightings[i], follower.trajectory.velocity(), follower.trajectory.is_moving());
    if (witness) {
      witness(sightings[i], follower);
      continue;
    }
    const TrackModel::Scores scores = TrackModel::shipped().judge(follower.evidence, row);
    follower.record.track_score = std::max(follower.record.track_score, scores.track);
    if (rescoring) row.score = scores.row;
    if (row.score < least_score) continue;
    report(row, follower, result.summary.valid_pixels);
    result.detections.push_back(row);
  }
  sort_by_score(result.detections);
  last_ = result;
}

void Stream::repeat(Result& result, double least_score) {
  result = last_;
  std::erase_if(result.detections, [&](const Detection& row) { return row.score < least_score; });
  std::map<std::int64_t, Follower*> by_id;
  for (Follower& follower : tracker_.followers()) by_id[follower.record.track] = &follower;
  for (Detection& row : result.detections) {
    if (const auto found = by_id.find(row.track); found != by_id.end())
      report(row, *found->second, result.summary.valid_pixels);
  }
}

void Stream::report(Detection& row, Follower& follower, Index pixels) {
  Track& track = follower.record;
  if (track.track < 0) track.track = next_id_++;
  const std::optional<double> rate = options().alarms_per_hour, period = clock_.period();
  const bool alarming = rate && period && track.track_score >= std::log10(3600 / *period * pixels / *rate);
  row.frame = clock_.frames() - 1;
  row.track = track.track;
  row.track_score = track.track_score;
  row.pan_row = follower.trajectory.pan().real(), row.pan_col = follower.trajectory.pan().imag();
  if (track.confirmed || alarming) row.flags |= kConfirmed;
  record(track, row);
}

void Stream::classify(std::span<const Detection> rows, const std::vector<Track>& live) {
  if (!classes_) return;
  classes_->add(rows);
  std::vector<std::int64_t> ids;
  for (const std::vector<Track>* tracks : {&live, &alarms_.ended()})
    std::ranges::transform(*tracks, std::back_inserter(ids), &Track::track);
  std::ranges::sort(ids);
  classes_->keep_only(ids);
}

groups::Verdict Stream::verdict(std::int64_t track) const {
  return classes_ ? classes_->judge(track) : groups::Verdict{};
}

std::vector<Track> Stream::tracks() const {
  std::vector<Track> tracks;
  for (const Follower& follower : tracker_.followers()) {
    if (follower.record.track >= 0 && !follower.is_lost())
      tracks.push_back(follower.describe(clock_.period().value_or(1)));
  }
  std::ranges::sort(tracks, {}, &Track::track);
  return tracks;
}

void Stream::archive(model::Archive& archive) {
  if (interrupted_) start_afresh();
  Summary& summary = last_.summary;
  archive(shape_, clock_, next_id_, tracker_, alarms_, search_, last_.detections, summary.valid_pixels,
          summary.threshold, summary.background);
  model::expect(shape_.size() == 4 || clock_.frames() == 0, "its frames have no shape");
  clip_.archive(archive, shape_.size() == 4 ? Rect{0, 0, shape_[1], shape_[2]} : Rect{});
  if (classes_) archive(*classes_);
  others_.archive(archive, search_.plan());
}

}  // namespace dimtarget
