// The decoders beside a copy of their scores within the GPU.
#pragma once

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <runeline/io/npy.hpp>

#include "../score_workloads.hpp"
#include "timing.cuh"

namespace benchmarks {

/// A line of labels for each item.
inline void write_best_labels(const std::filesystem::path& path, const rl::Decoded& decoded) {
    std::ofstream file(path);
    for (const rl::Hypotheses& item : decoded) {
        for (const rl::Label label : item[0].labels) {
            file << label << ' ';
        }
        file << '\n';
    }
}

/// For the comparison with torchaudio, it leaves the scores and labels in `folder` and adds its times to `times`.
inline void time_decoding(const rl::Cuda<>& device, rl::Index classes, const Effort& effort,
                          const std::filesystem::path& folder, std::ofstream& times) {
    const rl::Extents extents{effort.batch, 80, classes};
    const std::vector<float> values = scores_of(Workload::trained, extents);
    rl::write_npy(folder / rl::message("scores-", classes, ".npy"), {values.data(), extents});
    const rl::Block scores = uploaded(device, values);
    const rl::Block copy = uploaded(device, values);
    const double copying = milliseconds_per_call(device, effort, [&] {
        copy_floats(device, rl::detail::floats_of(copy), rl::detail::floats_of(scores), extents.elements());
    });
    for (const int beam : {0, 10, 100}) {
        rl::Decoder<rl::Cuda<>> decoder({beam, 1, 0, rl::ScoreKind::log_probabilities}, device);
        rl::Decoded decoded;
        const double decoding = milliseconds_per_call(device, effort, [&] {
            decoded = decoder(rl::CudaView<const float>(rl::detail::floats_of(scores), extents));
        });
        write_best_labels(folder / rl::message("labels-", classes, "-", beam, ".txt"), decoded);
        std::printf("%7d %5d %9.3f %9.3f %9.2f\n", static_cast<int>(classes), beam, decoding, copying,
                    decoding / copying);
        times << classes << ' ' << beam << ' ' << decoding << '\n';
    }
}

}  // namespace benchmarks
