// What the programs of the comparisons share.
#pragma once

#include <algorithm>
#include <chrono>
#include <iostream>
#include <runeline/core/detail/system_file.hpp>
#include <runeline/core/detail/system_memory.hpp>
#include <runeline/core/random.hpp>
#include <runeline/core/view.hpp>
#include <vector>

namespace peers {

/// A line of Linux's status of this process.
inline double mebibytes(std::string_view key) {
    return static_cast<double>(runeline::detail::SystemFile("/proc/self/status").kibibytes_as_bytes(key)) / 0x1p20;
}

/// For each count on standard input, prints the milliseconds of that many calls.
template <class Call>
void serve_timings(const Call& call) {
    for (int count = 0; std::cin >> count;) {
        for (; count > 0; --count) {
            const auto start = std::chrono::steady_clock::now();
            call();
            std::cout << std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()
                      << ' ';
        }
        std::cout << '\n' << std::flush;
    }
}

struct Pictures {
    explicit Pictures(const runeline::Extents& shape)
        : extents(shape), pixels(runeline::detail::to_size(shape.elements())) {
        runeline::Random random(1);
        std::generate(pixels.begin(), pixels.end(), [&] { return random.uniform(-1, 1); });
    }

    [[nodiscard]] runeline::View<const float> view() const { return {pixels.data(), extents}; }

    runeline::Extents extents;
    std::vector<float> pixels;
};

}  // namespace peers
