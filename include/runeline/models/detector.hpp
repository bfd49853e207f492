// Pictures in, labelled boxes out.
#pragma once

#include "runeline/cpu/detail/image/detection.hpp"
#include "runeline/models/detector_file.hpp"
#include "runeline/nn/runner.hpp"

namespace runeline {

/// The settings of a `Detector`.
struct DetectorOptions {
    Selection selection = {};
    /// How the weights are stored, if the detector loads the model itself.
    WeightStorage storage = WeightStorage::full;
};

/// One picture's detections, best first.
using Detections = std::vector<Detection>;

/// Runs MobileNet-SSD. Use one per thread; to share the weights, make them all from one `Model`.
template <class Device = Cpu, AllocatorStrategy Allocator = Arena>
class Detector {
public:
    /// Runs MobileNet-SSD, or what `quantize` has made of it, on the model's own device.
    /// @throws InvalidInput if an option is out of range, or the model is not for 3x300x300 and at least two classes.
    template <class Net>
    explicit Detector(const Model<Net, Device>& model, const DetectorOptions& options = {},
                      Allocator allocator = Allocator())
        : Detector(model, options, std::move(allocator), model.device()) {}

    /// Runs on other threads, or another stream of the same GPU.
    template <class Net>
    explicit Detector(const Model<Net, Device>& model, const DetectorOptions& options, Allocator allocator,
                      Device device)
        : classes_(checked_classes(detail::Access::program_of_model(model))),
          runner_(model, std::move(allocator), device),
          selector_(device, detail::ssd_priors(), classes_, checked(options.selection)) {}

    /// Loads any file that `load_mobilenet_ssd` takes, and on a CPU an 8-bit model file too.
    /// @throws FileError
    explicit Detector(const std::filesystem::path& path, const DetectorOptions& options = {},
                      Allocator allocator = Allocator(), Device device = {})
        : Detector{detail::load_detector_model<FileNet>(path, device, {options.storage, detail::limit_of(allocator)}),
                   options, std::move(allocator), device} {}

    /// Finds the objects in a picture of any size, which is squeezed to 300x300.
    /// @throws InvalidInput if it is empty.
    Detections operator()(const ImageView& image) { return std::move(detect_all(std::span(&image, 1))[0]); }

    /// Finds the objects in any number of pictures, with the results that each would get alone.
    std::vector<Detections> operator()(std::span<const ImageView> images) { return detect_all(images); }

    /// Finds the objects in a frame on this detector's GPU, where it is scaled.
    template <std::same_as<typename Device::Space> Space>
    Detections operator()(const PitchedImage<Space>& frame) {
        return std::move(detect_all(std::span(&frame, 1))[0]);
    }

    /// The number of classes, the background included.
    [[nodiscard]] Index classes() const { return classes_; }
    /// The allocator of the network's activations.
    [[nodiscard]] const Allocator& allocator() const { return runner_.allocator(); }

private:
    using FileNet = std::conditional_t<std::is_same_v<Device, Cpu>, AnyNet, models::MobileNetSsd>;

    /// A batch gains the CPU nothing, and a GPU much.
    static constexpr Index pictures_per_group = std::is_same_v<typename Device::Space, Host> ? 1 : 16;
    static constexpr Index side = detail::ssd_side;

    static Index checked_classes(const detail::Program& program) {
        require(program.input() == models::MobileNetSsd::options.input,
                "a detector's model must take [N, 3, 300, 300], but this one takes ",
                detail::input_text(program.input()));
        require(program.class_count >= 2, "a detector needs a class beside the background");
        const Index outputs = detail::count_of(detail::ssd_priors()) * (4 + program.class_count);
        const Shape& output = program.values[program.output().value].shape;
        require(!program.strided && output == Shape{1, outputs, 1, 1}, "a detector's model must give ", outputs,
                " numbers, as MobileNet-SSD does, but this one gives ", to_string(output));
        return program.class_count;
    }

    static Selection checked(const Selection& selection) {
        require(
            selection.threshold >= 0 && selection.threshold <= 1 && selection.overlap >= 0 && selection.overlap <= 1,
            "the threshold and the overlap must be from 0 to 1, got ", selection.threshold, " and ", selection.overlap);
        require((std::min)(selection.per_class, selection.most) >= 1 &&
                    (std::max)(selection.per_class, selection.most) <= 10000,
                "per_class and most must be from 1 to 10000, got ", selection.per_class, " and ", selection.most);
        return selection;
    }

    template <class Space>
    std::vector<Detections> detect_all(std::span<const PitchedImage<Space>> images) {
        for (const PitchedImage<Space>& image : images) {
            detail::check_image<Space>(image);
        }
        const auto group_size = detail::to_size(runner_.largest_batch({pictures_per_group, 3, side, side}));
        std::vector<Detections> results;
        while (results.size() < images.size()) {
            const auto group = images.subspan(results.size(), (std::min)(group_size, images.size() - results.size()));
            selector_.select(runner_.device(), run_network(group), detail::count_of(group));
            for (Index picture = 0; picture < detail::count_of(group); ++picture) {
                const PitchedImage<Space>& image = group[detail::to_size(picture)];
                results.push_back(in_pixels(selector_.findings(picture), image.width, image.height));
            }
        }
        return results;
    }

    template <class Space>
    const float* run_network(std::span<const PitchedImage<Space>> images) {
        const auto write_input = [&](const detail::Part& part, std::size_t /*input*/, const ops::AnyTensor& input) {
            scale_pictures(runner_.device(), images.subspan(detail::to_size(part.first), detail::to_size(part.count)),
                           input.as<float, typename Device::Space>());
        };
        const Shape shape{detail::count_of(images), 3, side, side};
        return detail::Access::executor(runner_).infer({shape}, {}, write_input).data;
    }

    static Detections in_pixels(std::span<const detail::Finding> findings, Index width, Index height) {
        const auto across = static_cast<float>(width);
        const auto down = static_cast<float>(height);
        Detections detections;
        for (const auto& [score, label, corners] : findings) {
            detections.push_back({label, score, corners.left * across, corners.top * down, corners.right * across,
                                  corners.bottom * down});
        }
        return detections;
    }

    Index classes_;
    Runner<Device, Allocator> runner_;
    detail::Selector<typename Device::Space> selector_;
};

}  // namespace runeline
