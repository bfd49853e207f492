// Reads the tensors of a .caffemodel on demand, and folds batch-norms and scales into them.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "runeline/import/detail/caffe/layers.hpp"
#include "runeline/nn/weights.hpp"
#include "runeline/ops/detail/channel_fold.hpp"

namespace runeline::detail {

/// Gives every layer that has filters a "<name>.weight" and a "<name>.bias", which are read on demand.
class CaffeReader {
public:
    struct Entry {
        Extents extents;
        /// None for a bias that the file lacks, which is zeros.
        std::optional<StoredTensor> stored;
        bool is_bias = false;
        std::shared_ptr<ChannelFold> fold;
    };

    /// @throws FileError
    explicit CaffeReader(ByteSource source) : source_(std::move(source)) {
        with_file_name(source_.name(), [&] {
            for (const CaffeLayer& layer : read_caffe_layers(source_)) {
                try {
                    add(layer);
                } catch (const InvalidInput& error) {
                    throw_invalid("layer ", in_quotes(layer.name), " (", layer.type, "): ", error.what());
                }
            }
        });
    }

    [[nodiscard]] const std::map<std::string, Entry>& tensors() const { return tensors_; }

    /// @throws InvalidInput if a value is not finite.
    void read(const std::string& tensor, Index first, std::span<float> values) const {
        const Entry& entry = tensors_.at(tensor);
        if (entry.stored) {
            entry.stored->read(source_, first, values);
        } else {
            std::fill(values.begin(), values.end(), 0.0F);
        }
        if (entry.is_bias) {
            entry.fold->apply_to_bias(values, first);
        } else {
            entry.fold->apply_to_filters(values, first, entry.extents.elements() / entry.extents[0]);
        }
        check_finite(tensor, values);
    }

private:
    /// The blob that the last layer with filters made, for as long as only folded layers have changed it.
    struct Open {
        std::string top;
        Index channels = 0;
        std::shared_ptr<ChannelFold> fold;
    };

    void add(const CaffeLayer& layer) {
        if (layer.type == "BatchNorm" || layer.type == "Scale") {
            fold_in(layer);
        } else if (!layer.blobs.empty()) {
            add_filters(layer);
        } else if (layer.bottom.empty() || layer.top == open_.top) {
            open_ = {};
        }
    }

    void add_filters(const CaffeLayer& layer) {
        const StoredTensor& filters = layer.blobs[0];
        require(layer.blobs.size() <= 2 && filters.extents.rank() >= 2 && filters.extents.elements() > 0 &&
                    layer.type != "Deconvolution",
                "only convolutions, inner products and their batch-norms can be read");
        open_ = {layer.top, filters.extents[0], std::make_shared<ChannelFold>(to_size(filters.extents[0]))};
        require(tensors_.count(layer.name + ".weight") == 0, "two layers have this name");
        tensors_[layer.name + ".weight"] = {filters.extents, filters, false, open_.fold};
        Entry& bias = tensors_[layer.name + ".bias"] = {{open_.channels}, std::nullopt, true, open_.fold};
        if (layer.blobs.size() == 2) {
            bias.stored = checked(layer.blobs[1], open_.channels);
        }
    }

    static const StoredTensor& checked(const StoredTensor& blob, Index count) {
        require(blob.extents.elements() == count, "expected a blob of ", count, " values, got ",
                extents_text(blob.extents));
        return blob;
    }

    void fold_in(const CaffeLayer& layer) {
        require(open_.fold != nullptr && layer.bottom == open_.top,
                "it does not follow a convolution directly, so it cannot be folded into one");
        const bool scales = layer.type == "Scale";
        require(scales ? layer.blobs.size() == 1 || layer.blobs.size() == 2 : layer.blobs.size() == 3, "it has ",
                layer.blobs.size(), " blobs");
        const auto values = [&](std::size_t blob) {
            return checked(layer.blobs[blob], open_.channels).read_whole(source_);
        };
        if (scales) {
            open_.fold->rescale(values(0), layer.blobs.size() == 2 ? values(1) : std::vector<float>());
        } else {
            const float samples = checked(layer.blobs[2], 1).read_whole(source_)[0];
            open_.fold->normalise(averaged(values(0), samples), averaged(values(1), samples), layer.epsilon);
        }
        open_.top = layer.top;
    }

    /// Caffe keeps running sums, and their weight in a third blob.
    static std::vector<float> averaged(std::vector<float> sums, float weight) {
        for (float& sum : sums) {
            sum = weight == 0 ? 0 : sum / weight;
        }
        return sums;
    }

    ByteSource source_;
    std::map<std::string, Entry> tensors_;
    Open open_;
};

}  // namespace runeline::detail
