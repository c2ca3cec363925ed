#include "dimtarget/detector.hpp"

#include "stream/saved_options.hpp"
#include "stream/stream.hpp"

namespace dimtarget {
namespace {

constexpr std::string_view kKind = "detector";
constexpr std::uint32_t kStateVersion = 1;

}  // namespace

Detector::Detector(Options options) : stream_(std::make_unique<Stream>(std::move(options))) {}
Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Result Detector::push(const Frame& frame, std::optional<double> time) { return stream_->push(frame, time); }

std::vector<Track> Detector::tracks() const { return stream_->tracks(); }
std::vector<Track> Detector::alarms() const { return stream_->alarms().raised(); }
std::vector<Track> Detector::ended() const { return stream_->alarms().ended(); }
groups::Verdict Detector::verdict(std::int64_t track) const { return stream_->verdict(track); }
const Options& Detector::options() const { return stream_->options(); }
void Detector::set_pfa(double pfa) { stream_->set_pfa(pfa); }

std::string Detector::to_bytes() const {
  model::Writer writer(model::kMaxStateBytes);
  writer.put<std::uint32_t>(kStateVersion);
  model::Archive archive(writer);
  Options kept = options();
  std::string text = note;
  archive(text);
  archive_options(archive, kept, {});
  stream_->archive(archive);
  return writer.seal(kKind);
}

Detector Detector::from_bytes(std::string_view bytes, const Options& stages) {
  model::Reader reader(bytes, kKind, model::kMaxStateBytes);
  const auto version = reader.get<std::uint32_t>();
  require(version == kStateVersion, "the detector was saved in version ", version,
          " of its format, and this dimtarget reads version ", kStateVersion, "; upgrade dimtarget");
  model::Archive archive(reader);
  Options options;
  std::string note;
  archive(note);
  archive_options(archive, options, stages);
  Detector detector(std::move(options));
  detector.note = std::move(note);
  detector.stream_->archive(archive);
  reader.finish();
  return detector;
}

}  // namespace dimtarget
