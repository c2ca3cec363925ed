#include "track/path_search.hpp"

#include <cmath>

namespace dimtarget {

PathSearch::Found PathSearch::run(const Pyramid& image, const SearchPlan& plan, double least_peak,
                                  double least_path, const Motion& motion, double elapsed, Summary& summary) {
  const bool reviewed = subject_ == Subject::frame;  // a verifier knows frames, not their change
  Found found{search_.run(image, plan, least_peak, summary, &maps_, reviewed), {}};
  // Clutter passes the test for Gaussian noise now and then, and is still clutter when it does.
  const bool passed = summary.background != Background::clutter;
  gaussian_share_ += 0.25 * (passed - gaussian_share_);
  if (passed && !is_gaussian()) {
    SearchPlan wary = plan;
    wary.background = Background::clutter;
    found.peaks = search_.run(image, wary, least_peak, summary, &maps_, reviewed);
  }
  finders_.resize(maps_.size(), PathFinder(subject_));
  for (std::size_t i = 0; i < maps_.size(); ++i) {
    const double toll = std::log10(maps_.size());  // the signs share the false alarms
    for (Candidate path : finders_[i].advance(maps_[i], motion, elapsed, least_path + toll)) {
      path.score -= toll;
      found.paths.push_back(path);
    }
  }
  return found;
}

}  // namespace dimtarget
