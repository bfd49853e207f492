// Times work on a GPU by the host's clock, so that launches and waits count as they do for a user.
#pragma once

#include <algorithm>
#include <chrono>
#include <runeline/runeline.cuh>
#include <vector>

namespace benchmarks {

namespace rl = runeline;

struct Effort {
    rl::Index batch = 32;
    int rounds = 9;
    int calls_per_round = 10;
    int latency_calls = 1000;
    rl::Index widest_line = 800;
    /// The width of every line in a batch.
    rl::Index batch_width = 100;
};

/// Shows that the program runs, even in a simulator. Its times mean nothing.
inline constexpr Effort smallest_effort{1, 1, 1, 1, 32, 32};

template <class Work>
double milliseconds_of(const rl::Cuda<>& device, const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    device.synchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double percentile(std::vector<double> values, std::size_t percent) {
    std::sort(values.begin(), values.end());
    return values[values.size() * percent / 100];
}

/// The median over the rounds. The first call, which loads the kernels, is left out unless it is the only one.
template <class Work>
double milliseconds_per_call(const rl::Cuda<>& device, const Effort& effort, const Work& work) {
    const auto run_round = [&] {
        for (int call = 0; call < effort.calls_per_round; ++call) {
            work();
        }
    };
    std::vector<double> times(static_cast<std::size_t>(effort.rounds));
    if (effort.rounds > 1) {
        milliseconds_of(device, work);
    }
    std::generate(times.begin(), times.end(), [&] { return milliseconds_of(device, run_round); });
    return percentile(times, 50) / effort.calls_per_round;
}

/// Random values, since a card draws less power on zeros and so runs faster.
inline std::vector<float> random_values(rl::Index count) {
    rl::Random random(1);
    std::vector<float> values(static_cast<std::size_t>(count));
    std::generate(values.begin(), values.end(), [&] { return random.uniform(-0.1F, 0.1F); });
    return values;
}

inline rl::Block uploaded(const rl::Cuda<>& device, const std::vector<float>& values) {
    rl::Block block = device.memory().allocate(values.size() * sizeof(float));
    device.upload(block.get(), values.data(), values.size() * sizeof(float));
    return block;
}

/// The rows of half precision read in fp16 and train in bf16.
inline rl::Precision for_training(rl::Precision precision) {
    return precision == rl::Precision::fp16 ? rl::Precision::bf16 : precision;
}

}  // namespace benchmarks
