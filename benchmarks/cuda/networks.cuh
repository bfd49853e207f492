// Whole line readers, from pixels in the host's memory.
#pragma once

#include <runeline/models/networks.hpp>

#include "timing.cuh"

namespace benchmarks {

inline constexpr rl::ModelOptions reader_options{rl::Input::image(1, 32), 37};

/// In milliseconds. Reading includes greedy decoding.
struct NetworkTimes {
    double line_median = 0;
    double line_99th_percentile = 0;
    double batch = 0;
    double training_step = 0;
};

/// The widths of the lines that are read one at a time.
inline std::vector<rl::Index> line_widths(const Effort& effort) {
    rl::Random random(2);
    std::vector<rl::Index> widths(static_cast<std::size_t>(effort.latency_calls));
    std::generate(widths.begin(), widths.end(), [&] { return random.integer(32, effort.widest_line); });
    return widths;
}

/// Of the single lines, only the widest has been seen before the clock starts.
template <class Net, class Device>
NetworkTimes time_reading(const Device& device, const Effort& effort) {
    rl::Runner<Device> runner(rl::Model<Net, Device>(reader_options, device), {}, device);
    rl::Decoder<Device> decoder({}, device);
    const std::vector<float> pixels = random_values(effort.batch * 32 * effort.widest_line);
    const auto read = [&](rl::Index lines, rl::Index width) {
        decoder(runner(rl::View(pixels.data(), {lines, 1, 32, width})));
    };
    read(1, effort.widest_line);
    std::vector<double> times;
    for (const rl::Index width : line_widths(effort)) {
        times.push_back(milliseconds_of(device, [&] { read(1, width); }));
    }
    return {percentile(times, 50), percentile(times, 99),
            milliseconds_per_call(device, effort, [&] { read(effort.batch, effort.batch_width); })};
}

template <class Net, class Device>
double time_training(const Device& device, const Effort& effort) {
    rl::Trainer<Net, Device> trainer(reader_options, {}, {}, device);
    const std::vector<float> pixels = random_values(effort.batch * 32 * effort.batch_width);
    const std::vector<rl::Labels> targets(static_cast<std::size_t>(effort.batch), {18, 21, 14, 5, 12, 9, 14, 5});
    return milliseconds_per_call(device, effort, [&] {
        trainer.step(rl::View(pixels.data(), {effort.batch, 1, 32, effort.batch_width}), {}, rl::CtcLoss{targets});
    });
}

template <class Net, class Device>
NetworkTimes time_network(const Device& device, const Effort& effort) {
    NetworkTimes times = time_reading<Net>(device, effort);
    times.training_step = time_training<Net>(Device({0, for_training(device.precision()), device.stream()}), effort);
    return times;
}

}  // namespace benchmarks
