// MobileNet-SSD, the single-shot detector, with its batch-norms folded and the layer names of its Caffe definition.
#pragma once

#include "runeline/nn/detail/lowering.hpp"
#include "runeline/ops/detection.hpp"
#include "runeline/ops/preprocessing.hpp"

namespace runeline {
namespace detail {

inline constexpr Index ssd_side = 300;

/// A feature map that has heads. The priors' sizes are in pixels of the input.
struct SsdMap {
    const char* layer;
    Index cells;
    float size;
    /// 0 on the first map, which has three priors a cell where the others have six.
    float next_size;

    [[nodiscard]] constexpr Index priors_per_cell() const { return next_size == 0 ? 3 : 6; }
};

inline constexpr std::array<SsdMap, 6> ssd_maps{{{"conv11", 19, 60, 0},
                                                 {"conv13", 10, 105, 150},
                                                 {"conv14_2", 5, 150, 195},
                                                 {"conv15_2", 3, 195, 240},
                                                 {"conv16_2", 2, 240, 285},
                                                 {"conv17_2", 1, 285, 300}}};

/// A square, a larger square, and then boxes of the first one's area that are 2, 1/2, 3 and 1/3 as wide as high.
inline void add_cell_priors(const SsdMap& map, float x, float y, std::vector<Prior>& priors) {
    const auto add = [&](float size, float aspect) {
        priors.push_back({x, y, size * std::sqrt(aspect) / ssd_side, size / std::sqrt(aspect) / ssd_side});
    };
    add(map.size, 1);
    if (map.next_size != 0) {
        add(std::sqrt(map.size * map.next_size), 1);
    }
    for (int aspect = 2; aspect <= (map.next_size == 0 ? 2 : 3); ++aspect) {
        add(map.size, static_cast<float>(aspect));
        add(map.size, 1 / static_cast<float>(aspect));
    }
}

RUNELINE_COLD inline std::vector<Prior> ssd_priors() {
    std::vector<Prior> priors;
    for (const SsdMap& map : ssd_maps) {
        const auto centre = [&](Index cell) {
            return (static_cast<float>(cell) + 0.5F) / static_cast<float>(map.cells);
        };
        for (Index cell = 0; cell < map.cells * map.cells; ++cell) {
            add_cell_priors(map, centre(cell % map.cells), centre(cell / map.cells), priors);
        }
    }
    return priors;
}

template <class Device>
class SsdLowering {
public:
    SsdLowering(Lowering<Device>& lowering, std::string path)
        : builder_(lowering.builder), path_(std::move(path)), class_count_(lowering.size_of(classes)) {}

    RUNELINE_COLD ValueId run(ValueId value) {
        constexpr std::array<Index, 13> block_channels{64,  128, 128, 256, 256,  512, 512,
                                                       512, 512, 512, 512, 1024, 1024};
        constexpr std::array<Index, 4> extra_channels{512, 256, 256, 128};
        value = add_layer("conv0", value, 32, 3, 2, 1);
        int number = 1;
        for (const Index channels : block_channels) {
            const Index inputs = builder_.type(value).shape.c;
            const Index stride = number > 1 && channels != inputs ? 2 : 1;
            value = add_layer(message("conv", number, "/dw"), value, inputs, 3, stride, inputs);
            value = add_layer(message("conv", number++), value, channels, 1, 1, 1);
        }
        for (const Index channels : extra_channels) {
            value = add_layer(message("conv", number, "_1"), value, channels / 2, 1, 1, 1);
            value = add_layer(message("conv", number++, "_2"), value, channels, 3, 2, 1);
        }
        return builder_.add(Concatenation{}, join_path(path_, "mbox"), {*boxes_, *logits_});
    }

private:
    RUNELINE_COLD ValueId add_convolution(const std::string& name, ValueId input, Index channels, const Window& window,
                                          Index groups) {
        const Convolution convolution{channels, window, window, groups, true, false, {}};
        return builder_.add(convolution, join_path(path_, name), {input});
    }

    /// A convolution and its ReLU, and the heads if it is one of the maps.
    RUNELINE_COLD ValueId add_layer(const std::string& name, ValueId input, Index channels, Index size, Index stride,
                                    Index groups) {
        const ValueId sums = add_convolution(name, input, channels, {size, stride, size / 2, size / 2}, groups);
        const ValueId output = builder_.add(Activation{Function::relu}, join_path(path_, name + "/relu"), {sums});
        for (const SsdMap& map : ssd_maps) {
            if (name == map.layer) {
                add_head(name + "_mbox_loc", output, map.priors_per_cell() * 4, boxes_);
                add_head(name + "_mbox_conf", output, map.priors_per_cell() * class_count_, logits_);
            }
        }
        return output;
    }

    RUNELINE_COLD void add_head(const std::string& name, ValueId map, Index channels, std::optional<ValueId>& all) {
        const ValueId image = add_convolution(name, map, channels, {}, 1);
        const ValueId flat = builder_.add(PixelFlattening{}, join_path(path_, name + "_flat"), {image});
        all = all ? builder_.add(Concatenation{}, join_path(path_, name + "_joined"), {*all, flat}) : flat;
    }

    ProgramBuilder& builder_;
    std::string path_;
    Index class_count_;
    std::optional<ValueId> boxes_;
    std::optional<ValueId> logits_;
};

}  // namespace detail

namespace models {

/// MobileNet-SSD. It takes BGR pictures of 300x300 in [-1, 1]. It gives one vector: four numbers for the box of each of
/// its 1,917 priors, and then each prior's logits. `Detector` does the rest.
struct MobileNetSsd : detail::BuiltIn {
    /// With the 21 classes of PASCAL VOC, which most published weights have.
    static constexpr ModelOptions options{Input::image(3, detail::ssd_side, detail::ssd_side), 21};
    /// For `CalibrationSet::add_picture`.
    static constexpr Preprocessing preprocessing{detail::ssd_side, PixelFormat::bgr, false, 0.5F, 0.5F};

    static constexpr detail::OperationSet operations =
        detail::set_of<ops::Convolution, ops::DepthwiseConvolution, ops::Activation, ops::PixelFlattening,
                       ops::Concatenation>;

    template <class Device>
    static constexpr detail::Form form(detail::Form input) {
        return {detail::Form::vector, 0,
                input.narrowed(detail::Form::image, detail::Form::Problem::needs_image).problem};
    }

    template <class Device>
    static detail::ValueId lower(detail::Lowering<Device>& lowering, detail::ValueId input, const std::string& name) {
        return detail::SsdLowering<Device>(lowering, name).run(input);
    }
};

/// The names of the classes of PASCAL VOC, by label.
inline constexpr std::array<std::string_view, 21> voc_classes{
    "background", "aeroplane", "bicycle",     "bird",  "boat",        "bottle", "bus",
    "car",        "cat",       "chair",       "cow",   "diningtable", "dog",    "horse",
    "motorbike",  "person",    "pottedplant", "sheep", "sofa",        "train",  "tvmonitor"};

}  // namespace models
}  // namespace runeline
