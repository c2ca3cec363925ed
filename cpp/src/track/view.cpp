#include "track/view.hpp"

namespace dimtarget {
namespace {

constexpr std::int64_t kLongestUpset = 30;  // images

}  // namespace

Alignment View::alignment_to(const Pyramid& now, Camera camera) const {
  Alignment alignment = align(last, scene.mean(), now, camera);
  alignment.cut |= matched > 0.6f &&
                   alignment.matched.value_or(alignment.gain < 0.4f ? 0 : 1) < 0.25f;  // snow drowns them
  return alignment;
}

Alignment Views::face(const Pyramid& now, Camera camera, Threads threads) {
  upset_ = {};
  if (former_.images > 0 && ++since_former_ > kLongestUpset) former_ = {};
  if (current_.images == 0) return {.motion = {}, .cut = true};
  Alignment alignment = current_.alignment_to(now, camera);
  // A plain frame, such as a flash leaves, does not always look like another scene from the next one.
  const bool in_doubt =
      alignment.cut || (current_.images < former_.images && alignment.matched.value_or(1) < 0.5f);
  if (in_doubt && former_.images > 0) {
    if (const Alignment back = former_.alignment_to(now, camera); !back.cut) {
      current_ = std::exchange(former_, {});
      alignment = back;
    }
  }
  if (alignment.cut && camera != Camera::fixed) alignment = after_half_turn(now, threads).value_or(alignment);
  if (!alignment.cut) {
    const float rate = std::max(1.0f / current_.images, 0.25f);
    current_.matched = std::lerp(current_.matched, alignment.matched.value_or(0), rate);
    return alignment;
  }
  if (current_.images >= std::min(former_.images, kLongestUpset))
    former_ = std::move(current_), since_former_ = 0;
  current_ = {};
  return {.motion = {}, .cut = true};
}

// A telescope turns its field over when it passes the meridian.
std::optional<Alignment> Views::after_half_turn(const Pyramid& now, Threads threads) {
  const auto turn = [&] {
    current_.last.turn_half(threads);
    current_.scene.turn_half();
  };
  turn();
  const Alignment alignment = current_.alignment_to(now, Camera::automatic);
  if (alignment.cut || alignment.matched.value_or(0) < 0.6f) {
    turn();
    return {};
  }
  upset_ = {-1, Point(now[0].area().rows - 1, now[0].area().cols - 1)};
  return alignment;
}

void Views::archive(model::Archive& archive, const Rect& area) {
  archive(current_, former_, since_former_);
  for (const View* view : {&current_, &former_}) {
    const auto fits = [&](const Plane<float>& image) {
      return image.rows() == area.rows && image.cols() == area.cols;
    };
    model::expect(view->images == 0 || (fits(view->last[0].pixels) && fits(view->scene.mean())),
                  "its scene has another shape than its frames");
  }
}

}  // namespace dimtarget
