// Runeline's side of the speed comparisons. Weights are random, but for PP-OCR's.
//
//   speed_peer WORK THREADS [REC.onnx]   for each count on standard input, prints that many times in milliseconds
//
// WORK is crnn, mobilenet-ssd, ppocr, crnn-step or captcha-step.
#include <runeline/io/onnx_file.hpp>
#include <runeline/models/mobilenet_ssd.hpp>
#include <runeline/runeline.hpp>

#include "measuring.hpp"

namespace {

namespace rl = runeline;

using peers::Pictures;

void serve_inference(const rl::Model<rl::AnyNet>& model, const Pictures& pictures, const rl::Cpu& cpu) {
    rl::Runner runner(model, rl::Arena{}, cpu);
    peers::serve_timings([&] { runner(pictures.view()); });
}

void serve_crnn_steps(const rl::Cpu& cpu) {
    const Pictures pictures({32, 1, 32, 100});
    const std::vector<rl::Labels> targets(32, {1, 2, 3, 4, 5, 6, 7, 8});
    rl::Trainer<rl::models::Crnn> trainer({.classes = 37}, {}, {}, cpu);
    peers::serve_timings([&] { trainer.step(pictures.view(), {}, rl::CtcLoss{targets}); });
}

void serve_captcha_steps(const rl::Cpu& cpu) {
    const Pictures pictures({64, 3, 30, 80});
    std::vector<rl::Label> targets(256);
    rl::Random random(2);
    rl::Trainer<rl::models::Captcha<4>> trainer({rl::Input::image(3, 30, 80), 62}, {}, {}, cpu);
    peers::serve_timings([&] {
        std::generate(targets.begin(), targets.end(), [&] { return random.integer(0, 61); });
        trainer.step(pictures.view(), {}, rl::CrossEntropy{{targets.data(), {64, 4}}});
    });
}

}  // namespace

int main(int count, char** arguments) {
    using Ssd = rl::models::MobileNetSsd;
    const std::string work = count >= 3 ? arguments[1] : "";
    const rl::Cpu cpu({.threads = count >= 3 ? std::stoi(arguments[2]) : 1});
    if (work == "crnn") {
        serve_inference(rl::Model<rl::models::Crnn>({.classes = 37}), Pictures({1, 1, 32, 100}), cpu);
    } else if (work == "mobilenet-ssd") {
        serve_inference(rl::Model<Ssd>(Ssd::options), Pictures({1, 3, 300, 300}), cpu);
    } else if (work == "ppocr" && count == 4) {
        serve_inference(rl::OnnxFile(arguments[3]).graph().model(cpu), Pictures({1, 3, 48, 320}), cpu);
    } else if (work == "crnn-step") {
        serve_crnn_steps(cpu);
    } else if (work == "captcha-step") {
        serve_captcha_steps(cpu);
    } else {
        std::cerr << "usage: speed_peer crnn|mobilenet-ssd|ppocr|crnn-step|captcha-step THREADS [REC.onnx]\n";
        return 2;
    }
    return 0;
}
