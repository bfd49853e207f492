// Turns speech into text with wav2vec2, as PyTorch exports it with or without a mask.
//
//     transcribe MODEL.onnx VOCAB.json SPEECH.wav
#include <cmath>
#include <iostream>
#include <numeric>
#include <runeline/io/json_alphabet.hpp>
#include <runeline/io/onnx_file.hpp>
#include <runeline/runeline.hpp>
#include <sndfile.hh>

namespace rl = runeline;

/// The samples with a mean of 0 and a variance of 1, as the model was trained on them.
std::vector<float> read_speech(const char* path) {
    SndfileHandle file(path);
    rl::require(file.error() == 0, path, ": ", file.strError());
    rl::require(file.samplerate() == 16000 && file.channels() == 1, path, ": it has ", file.channels(), " channels at ",
                file.samplerate(), " Hz, and the model takes one at 16000");
    std::vector<float> samples(static_cast<std::size_t>(file.frames()));
    samples.resize(static_cast<std::size_t>(file.readf(samples.data(), file.frames())));
    const auto count = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
    const auto add_square = [&](double sum, float sample) { return sum + (sample - mean) * (sample - mean); };
    const double deviation = std::sqrt(std::accumulate(samples.begin(), samples.end(), 0.0, add_square) / count + 1e-7);
    for (float& sample : samples) {
        sample = static_cast<float>((sample - mean) / deviation);
    }
    return samples;
}

int main(int count, char** arguments) try {
    rl::require(count == 4, "usage: transcribe MODEL.onnx VOCAB.json SPEECH.wav");
    const std::vector<float> samples = read_speech(arguments[3]);
    const rl::Extents extents{1, static_cast<rl::Index>(samples.size())};
    const std::vector<std::int64_t> mask(samples.size(), 1);
    const std::array<rl::Feed, 2> inputs{rl::View(samples.data(), extents), rl::View(mask.data(), extents)};

    const auto model = rl::OnnxFile(arguments[1]).graph().model();
    rl::Runner runner(model);
    const rl::Ragged<const float> logits = runner(std::span(inputs).first(model.inputs().size() == 1 ? 1 : 2));

    const rl::Alphabet alphabet = rl::read_any_alphabet(arguments[2], logits.values.extent(2));
    rl::Decoder decoder({.beam = 10, .blank = alphabet.blank()});
    std::cout << alphabet.decode(decoder(logits)[0][0].labels) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
