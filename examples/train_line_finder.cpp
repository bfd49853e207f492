// Trains the built-in detector on synthetic pages, with a loss of its own.
#include <iostream>
#include <runeline/data/synthetic_pages.hpp>
#include <runeline/io/model_file.hpp>
#include <runeline/io/text_file.hpp>
#include <runeline/models/line_map.hpp>
#include <runeline/runeline.hpp>

namespace {

namespace rl = runeline;
using rl::Index;
using Channel = rl::LineMapChannel;

constexpr Index batch_size = 8;
constexpr Index side = 192;
constexpr Index cells = side / 4;

/// Mirrors, flips and transposes a piece, so that the detector finds lines whichever way up they are.
struct Symmetry {
    bool mirrors;
    bool flips;
    bool transposes;

    /// The place in the piece that is shown at (x, y).
    [[nodiscard]] rl::Point source(double x, double y) const {
        const rl::Point place = transposes ? rl::Point{y, x} : rl::Point{x, y};
        return {mirrors ? side - place.x : place.x, flips ? side - place.y : place.y};
    }
};

/// How far a point is within a line's core, from 0 to 1, and the line's height.
std::pair<double, double> core_at(const rl::TextBox& line, const rl::Point& point) {
    const auto& [start, end, unused, foot] = line.corners;
    const double length = std::hypot(end.x - start.x, end.y - start.y);
    const double height = std::hypot(foot.x - start.x, foot.y - start.y);
    const double along = ((point.x - start.x) * (end.x - start.x) + (point.y - start.y) * (end.y - start.y)) / length;
    const double down = ((point.x - start.x) * (foot.x - start.x) + (point.y - start.y) * (foot.y - start.y)) / height;
    const auto soft = [](double depth) { return std::clamp(depth + 0.5, 0.0, 1.0); };
    return {soft((std::min(along, length - along) - 0.1 * height) / 4) *
                soft((0.18 * height - std::abs(down - height / 2)) / 2),
            height};
}

struct Batch {
    std::vector<float> pixels = std::vector<float>(batch_size * 3 * side * side);
    /// For each cell, in the order of the map's channels.
    std::vector<std::array<float, 4>> targets = std::vector<std::array<float, 4>>(batch_size * cells * cells);

    void fill(const rl::PageGenerator& generate, rl::RandomKey key) {
        for (Index sample = 0; sample < batch_size; ++sample) {
            rl::Random random(key.child(sample).child(0));
            const Symmetry symmetry{random.chance(0.25F), random.chance(0.25F), random.chance(0.12F)};
            const rl::LabelledPage page = generate(key.child(sample).child(1));
            for (Index index = 0; index < side * side; ++index) {
                const Index row = index / side;
                const rl::Point place = symmetry.source(double(index % side) + 0.5, double(row) + 0.5);
                for (Index channel = 0; channel < 3; ++channel) {
                    const float level = rl::ImageView(page.image).row(Index(place.y))[3 * Index(place.x) + channel];
                    pixels[std::size_t((sample * 3 + channel) * side * side + index)] = level / 127.5F - 1;
                }
            }
            for (Index cell = 0; cell < cells * cells; ++cell) {
                targets[std::size_t(sample * cells * cells + cell)] =
                    target_of(page, symmetry, cell % cells, cell / cells);
            }
        }
    }

    static std::array<float, 4> target_of(const rl::LabelledPage& page, const Symmetry& symmetry, Index x, Index y) {
        std::array<float, 4> target{};
        for (const Channel half : {Channel::upper_core, Channel::lower_core}) {
            const rl::Point point = symmetry.source(double(4 * x + 2), double(4 * y + 1 + 2 * Index(half)));
            for (const rl::TextBox& line : page.lines) {
                const auto& corners = line.corners;
                if (point.y < std::min(corners[0].y, corners[1].y) || point.y > std::max(corners[2].y, corners[3].y)) {
                    continue;
                }
                if (const auto [depth, height] = core_at(line, point); depth > 0) {
                    target[std::size_t(symmetry.transposes ? Channel::upright_core : half)] = float(depth);
                    target[std::size_t(Channel::height)] = float(std::log(height / 20));
                }
            }
        }
        return target;
    }
};

/// The cross-entropy of the cores, and within them a smooth absolute error of the height.
struct LineMapLoss {
    const Batch* batch;

    static void check(rl::Kind kind, const rl::Shape& output) {
        rl::require(kind == rl::Kind::image && output.c == 4, "the network must give a line map");
    }

    static std::size_t workspace(const rl::Cpu& /*device*/, const rl::Shape& /*output*/) { return 0; }

    void operator()(const rl::LossContext<rl::Cpu>& context) const {
        std::fill_n(context.losses, batch_size, 0.0F);
        for (std::size_t index = 0; index < 4 * batch->targets.size(); ++index) {
            const std::array<float, 4>& target = batch->targets[index / 4];
            const float output = context.output.data[index];
            float loss = std::log1p(std::exp(-std::abs(output))) + std::max(output, 0.0F) - output * target[index % 4];
            float slope = 1 / (1 + std::exp(-output)) - target[index % 4];
            if (Channel(index % 4) == Channel::height) {
                const float error = output - target[index % 4];
                const float size = std::hypot(error, 0.05F);
                loss = (target[0] + target[1]) * size;
                slope = (target[0] + target[1]) * error / size;
            }
            context.losses[index / (4 * cells * cells)] += loss / (cells * cells);
            context.gradient.data[index] = context.gradient_scale * slope / (cells * cells);
        }
    }
};

}  // namespace

int main(int count, char** arguments) try {
    rl::require(count >= 5, "usage: train_line_finder CORPUS STEPS FONT... OUT.safetensors");
    const std::vector<std::string> corpus = rl::read_lines(arguments[1]);
    const Index steps = std::stoll(arguments[2]);
    rl::Trainer<rl::models::LineMap> trainer(
        {rl::Input::image(3, side)}, {{.learning_rate = 5e-3, .beta2 = 0.98}, rl::WarmupCosine{steps / 30, steps}, 1});
    const rl::PageGenerator generate =
        rl::synthesize_pages(rl::text_from_corpus(corpus), {arguments + 3, arguments + count - 1}, side);
    rl::Loader<Batch> loader([&](Index step, Batch& batch) { batch.fill(generate, rl::RandomKey(0).child(step)); },
                             {1});
    for (double sum = 0; trainer.steps() < steps;) {
        const Batch& batch = loader.next();
        sum += trainer.step(rl::View(batch.pixels.data(), {batch_size, 3, side, side}), {}, LineMapLoss{&batch}).loss;
        if (trainer.steps() % 200 == 0 || trainer.steps() == steps) {
            std::cout << "step " << trainer.steps() << ": loss " << std::exchange(sum, 0) / 200 << std::endl;
            rl::save_model(arguments[count - 1], trainer);
        }
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
