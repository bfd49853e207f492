// Loads MobileNet-SSD from a .caffemodel, a model file or plain safetensors.
#pragma once

#include "runeline/io/caffemodel.hpp"
#include "runeline/io/model_file.hpp"
#include "runeline/models/detail/ssd_tensors.hpp"
#include "runeline/models/mobilenet_ssd.hpp"

namespace runeline {
namespace detail {

/// `Net` is MobileNet-SSD, or `AnyNet` to take its 8-bit files too.
template <class Net, class Device>
Model<Net, Device> load_detector_model(const std::filesystem::path& path, const Device& device,
                                       const Packing& packing) {
    return with_file_name(path_text(path), [&]() -> Model<Net, Device> {
        ByteSource source(path);
        if (!is_safetensors(source)) {
            const CaffeReader caffe(std::move(source));
            const auto read = [&](const std::string& name, Index first, std::span<float> values) {
                caffe.read(name, first, values);
            };
            return SsdTensors(caffe.tensors()).model(device, packing, read);
        }
        SafetensorsReader plain(std::move(source));
        if (holds_network(plain) && has_ssd_tensors(plain)) {
            return ModelFile(std::move(plain)).model<Net>(device, packing.storage, packing.limit_bytes);
        }
        const auto read = [&](const std::string& name, Index first, std::span<float> values) {
            plain.tensors().at(name).read(plain.source(), first, values);
            check_finite(name, values);
        };
        return SsdTensors(plain.tensors()).model(device, packing, read);
    });
}

}  // namespace detail

/// Loads MobileNet-SSD from a .caffemodel, a model file or plain safetensors. It tells the kind of file by its content,
/// and the number of classes by its tensors. The weights are read a piece at a time, so they never exist twice.
/// @throws FileError, or OutOfMemory before any weight is read if they are past `limit_bytes`.
template <class Device = Cpu>
Model<models::MobileNetSsd, Device> load_mobilenet_ssd(const std::filesystem::path& path, const Device& device = {},
                                                       WeightStorage storage = WeightStorage::full,
                                                       std::size_t limit_bytes = no_memory_limit) {
    return detail::load_detector_model<models::MobileNetSsd>(path, device, {storage, limit_bytes});
}

}  // namespace runeline
