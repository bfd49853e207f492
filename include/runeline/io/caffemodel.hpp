// The weights of a .caffemodel, with each batch-norm and scale folded into the layer before it.
#pragma once

#include "runeline/io/detail/caffe_reader.hpp"
#include "runeline/nn/weights.hpp"

namespace runeline {

/// The weights and biases of a Caffe model's convolutions and inner products, as "<layer>.weight" and "<layer>.bias".
/// Each BatchNorm and Scale layer is folded into the one before it, so a folded file and its original give the same.
/// @throws FileError
inline Weights load_caffemodel(const std::filesystem::path& path) {
    const detail::CaffeReader reader{detail::ByteSource(path)};
    Weights weights;
    for (const auto& entry : reader.tensors()) {
        const Extents& extents = entry.second.extents;
        Weight& weight = weights[entry.first] = {extents, std::vector<float>(detail::to_size(extents.elements()))};
        with_file_name(path_text(path), [&] { reader.read(entry.first, 0, weight.values); });
    }
    return weights;
}

}  // namespace runeline
