// Reads and writes plain safetensors files.
#pragma once

#include "runeline/io/detail/safetensors_format.hpp"
#include "runeline/io/safetensors.hpp"

namespace runeline {

RUNELINE_API Weights load_weights(const std::filesystem::path& path) {
    const detail::SafetensorsReader reader{detail::ByteSource(path)};
    Weights weights;
    for (const auto& [name, tensor] : reader.tensors()) {
        weights[name] = {tensor.extents, tensor.read_whole(reader.source())};
    }
    return weights;
}

RUNELINE_API Weights load_state_dict(const std::filesystem::path& path) {
    Weights weights = load_weights(path);
    std::erase_if(weights, [](const auto& entry) { return entry.first.ends_with("num_batches_tracked"); });
    while (!weights.empty()) {
        const std::string first = weights.begin()->first;
        const std::string prefix = first.substr(0, first.find('.') + 1);
        if ((prefix != "module." && prefix != "_orig_mod.") || !weights.rbegin()->first.starts_with(prefix)) {
            break;
        }
        for (auto& entry : std::exchange(weights, {})) {
            weights[entry.first.substr(prefix.size())] = std::move(entry.second);
        }
    }
    return weights;
}

RUNELINE_API void save_weights(const std::filesystem::path& path, const Weights& weights) {
    detail::check_value_counts(weights);
    std::vector<ParameterSpec> tensors;
    for (const auto& [name, weight] : weights) {
        tensors.push_back({name, weight.extents});
    }
    const auto read = [&](std::size_t index, Index first, std::span<float> values) {
        std::copy_n(weights.at(tensors[index].name).values.data() + first, values.size(), values.data());
    };
    detail::write_safetensors(path, tensors, read, {{"format", "pt"}});
}

}  // namespace runeline
