// What `quantize` prints.
#pragma once

#include <optional>
#include <string>

#include "runeline/models/quantize.hpp"

namespace cli {

struct NetworkFigures {
    std::size_t weights_bytes = 0;
    double seconds = 0;
    /// On the calibration lines, if they have labels.
    std::optional<double> character_error = {};
};

struct QuantizeReport {
    const std::string& path;
    const runeline::Quantized& result;
    runeline::Index samples;
    NetworkFigures before;
    NetworkFigures after;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] std::string json() const;
};

}  // namespace cli
