// Runeline's side of wav2vec2.py, on one thread.
//
//   speech_peer MODEL SAMPLES   for each count on standard input, prints that many times in milliseconds
#include <runeline/io/onnx_file.hpp>
#include <runeline/runeline.hpp>

#include "measuring.hpp"

namespace rl = runeline;

int main(int count, char** arguments) {
    if (count != 3) {
        std::cerr << "usage: speech_peer MODEL SAMPLES\n";
        return 2;
    }
    const auto model = rl::OnnxFile(arguments[1]).graph().model(rl::Cpu({.threads = 1}));
    const rl::Extents extents{1, std::stoi(arguments[2])};
    std::vector<float> noise(static_cast<std::size_t>(extents[1]));
    std::generate(noise.begin(), noise.end(), [random = rl::Random(1)]() mutable { return random.uniform(-2, 2); });
    const std::vector<std::int64_t> mask(noise.size(), 1);
    const std::array<rl::Feed, 2> inputs{rl::View(noise.data(), extents), rl::View(mask.data(), extents)};
    rl::Runner runner(model);
    peers::serve_timings([&] { runner(std::span(inputs).first(model.inputs().size())); });
}
