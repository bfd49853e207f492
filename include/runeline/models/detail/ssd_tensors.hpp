// Fits a file's tensors to MobileNet-SSD.
#pragma once

#include <map>
#include <string>

#include "runeline/io/detail/safetensors_format.hpp"
#include "runeline/io/model_file.hpp"
#include "runeline/models/mobilenet_ssd.hpp"

namespace runeline::detail {

/// A file's tensor under the name that the network has for it.
struct RenamedTensor {
    Extents extents;
    std::string name_in_file;
};

/// Caffe keeps a layer's old weights unless its name changes, so fine-tuned files have heads such as
/// "conv11_mbox_conf_new".
inline std::string without_head_suffix(const std::string& name) {
    for (const std::string_view head : {"_mbox_conf", "_mbox_loc"}) {
        const std::size_t start = name.find(head);
        const std::size_t dot = name.rfind('.');
        if (start != std::string::npos && dot != std::string::npos && dot > start) {
            return name.substr(0, start + head.size()) + name.substr(dot);
        }
    }
    return name;
}

/// Whether the file has MobileNet's first depthwise layer.
inline bool has_ssd_tensors(const SafetensorsReader& reader) {
    return reader.tensors().count("conv1/dw.weight") == 1;
}

/// A file's tensors, from which the number of classes follows.
class SsdTensors {
public:
    template <class Found>
    explicit SsdTensors(const Found& found) {
        for (const auto& [name, tensor] : found) {
            const std::string plain = without_head_suffix(name);
            const bool taken = found.count(plain) != 0 || tensors_.count(plain) != 0;
            tensors_[taken ? name : plain] = {tensor.extents, name};
        }
    }

    /// @throws InvalidInput listing the tensors that do not fit.
    template <class Device>
    [[nodiscard]] Blueprint<Device> blueprint(WeightStorage storage) const {
        const auto head = tensors_.find("conv11_mbox_conf.bias");
        require(head != tensors_.end(), "it does not hold MobileNet-SSD: there is no layer \"conv11_mbox_conf\"");
        const Index class_count = std::max<Index>(head->second.extents.elements() / ssd_maps[0].priors_per_cell(), 1);
        auto network = Blueprint<Device>::template of<models::MobileNetSsd>(
            {models::MobileNetSsd::options.input, class_count, 0, storage});
        check_tensors(Access::program_of_blueprint(network), tensors_);
        return network;
    }

    /// `read` takes a tensor's name in the file, and is otherwise a `WeightReader`.
    template <class Device, class Read>
    [[nodiscard]] Model<models::MobileNetSsd, Device> model(const Device& device, const Packing& packing,
                                                            const Read& read) const {
        const Blueprint<Device> network = blueprint<Device>(packing.storage);
        const Program& program = Access::program_of_blueprint(network);
        const auto read_parameter = [&](std::size_t index, Index first, std::span<float> values) {
            read(tensors_.at(program.parameters[index].name).name_in_file, first, values);
        };
        return Access::make_model<Model<models::MobileNetSsd, Device>>(program, packing, read_parameter, device);
    }

    /// Gives the tensors that this was made from the network's names.
    [[nodiscard]] Weights renamed(Weights found) const {
        Weights weights;
        for (const auto& [name, tensor] : tensors_) {
            weights[name] = std::move(found.at(tensor.name_in_file));
        }
        return weights;
    }

private:
    std::map<std::string, RenamedTensor> tensors_;
};

}  // namespace runeline::detail
