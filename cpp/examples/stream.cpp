// Reads 16-bit frames from standard input, and prints one line for each target:
//
//   ffmpeg -i clip.mp4 -f rawvideo -pix_fmt gray16le - | stream ROWS COLS [VERIFIER.dtm]

#include <cstdint>
#include <cstdio>
#include <dimtarget/detector.hpp>
#include <dimtarget/verifier.hpp>
#include <exception>
#include <string>

namespace dt = dimtarget;

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) throw std::invalid_argument("give ROWS COLS [VERIFIER.dtm]");
  dt::Options options;
  if (argc == 4) options.verifier = std::make_shared<dt::Verifier>(dt::model::load<dt::Verifier>(argv[3]));
  dt::Detector detector(options);

  dt::Array<std::uint16_t> pixels({std::stol(argv[1]), std::stol(argv[2])});
  const dt::ImageView view(pixels);
  std::puts("frame,track,row,col,score");
  while (std::fread(pixels.data(), pixels.size() * sizeof(std::uint16_t), 1, stdin) == 1) {
    for (const dt::Detection& target : detector.push(view).detections) {
      std::printf("%lld,%lld,%.17g,%.17g,%.17g\n", static_cast<long long>(target.frame),
                  static_cast<long long>(target.track), target.row, target.col, target.score);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "stream: %s\n", error.what());
  return 1;
}
