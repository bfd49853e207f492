// runeline_cuda_benchmarks FOLDER [--smallest]: times the library's own kernels beside cuDNN, two line readers and
// the decoders. It leaves in FOLDER what the scripts that time PyTorch and torchaudio need.
#include <iostream>

#include "decoding.cuh"
#include "engines.cuh"
#include "networks.cuh"
#include "operations.cuh"

namespace benchmarks {
namespace {

/// Prints three rows, and adds a line for each engine to `record`.
template <class Net>
void print_network(const char* name, const Engines& engines, const Effort& effort, std::ofstream& record) {
    std::vector<NetworkTimes> columns;
    std::printf("%-40s", rl::message(name, ", a line of any width: median, 99%").c_str());
    engines.for_each([&](const char* engine, const auto& device) {
        const NetworkTimes& times = columns.emplace_back(time_network<Net>(device, effort));
        std::printf(" %9.3f %9.3f", times.line_median, times.line_99th_percentile);
        record << name << ' ' << engines.precision() << ' ' << engine << ' ' << times.line_median << ' '
               << times.line_99th_percentile << ' ' << times.batch << ' ' << times.training_step << '\n'
               << std::flush;
    });
    const auto print_row = [&](const char* task, double NetworkTimes::*time) {
        std::printf("\n%-40s", rl::message(name, ", ", task).c_str());
        for (const NetworkTimes& times : columns) {
            std::printf(" %9.3f %9s", times.*time, "");
        }
    };
    print_row("reading a batch", &NetworkTimes::batch);
    print_row("a training step", &NetworkTimes::training_step);
    std::printf("\n");
}

void print_engines(const Engines& engines, const Effort& effort, std::ofstream& record) {
    std::printf("\nPrecision %s, %-24s %19s %19s\n", engines.precision(), "ms", "own kernels", "cuDNN");
    std::printf("Operations: forward, both passes\n");
    for (const NamedOperation& operation : timed_operations(effort.batch)) {
        std::printf("%-40s", rl::message("  ", operation.name, " on ", to_string(operation.input)).c_str());
        engines.for_each(
            [&](const char* /*engine*/, const auto& device) { time_operation(device, operation, effort); });
        std::printf("\n");
    }
    print_network<rl::models::Small>("small", engines, effort, record);
    print_network<rl::models::Crnn>("crnn", engines, effort, record);
}

/// The batch's size and width, then the width of each single line.
void write_network_inputs(const std::filesystem::path& path, const Effort& effort) {
    std::ofstream file(path);
    file << effort.batch << ' ' << effort.batch_width << '\n';
    for (const rl::Index width : line_widths(effort)) {
        file << width << '\n';
    }
}

void print_all(const std::filesystem::path& folder, bool smallest) {
    const Effort effort = smallest ? smallest_effort : Effort{};
    const rl::Cuda<> device;
    std::printf("%s, batch %d\n", device.name().c_str(), static_cast<int>(effort.batch));
    write_network_inputs(folder / "network-inputs.txt", effort);
    std::ofstream record(folder / "network-times.txt");
    print_engines(Engines(rl::Precision::full, !smallest), effort, record);
    if (context_of(device).card.capability >= 80) {
        print_engines(Engines(rl::Precision::fp16, !smallest), effort, record);
    }
    if (!smallest && context_of(device).card.capability >= 80) {
        print_engines(Engines(rl::Precision::tf32, true), effort, record);
    }
    std::printf("\nDecoding 80 frames, ms\n%7s %5s %9s %9s %9s\n", "classes", "beam", "decode", "copy", "ratio");
    std::ofstream times(folder / "decoding-times.txt");
    time_decoding(device, 96, effort, folder, times);
    time_decoding(device, 6625, effort, folder, times);
}

}  // namespace
}  // namespace benchmarks

int main(int count, char** words) try {
    if (count != 2 && (count != 3 || std::string_view(words[2]) != "--smallest")) {
        std::cerr << "usage: runeline_cuda_benchmarks FOLDER [--smallest]\n";
        return 2;
    }
    // A run that is stopped keeps the rows that it finished.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    benchmarks::print_all(words[1], count == 3);
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
