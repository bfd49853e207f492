// Reading frames that are already on the GPU.
#include "cuda/fixture.cuh"
#include "runeline/cpu/detail/image/detection.hpp"
#include "runeline/models/recognizer.hpp"
#include "support/tiny_reader.hpp"

namespace frames_test {

using namespace support;

/// Noise on a ramp, in rows with a gap after each.
struct Frame {
    Frame(const OwnGpu& device, rl::PixelFormat format)
        : pixels(noise()),
          on_gpu(device, pixels),
          host{pixels.data(), 300, 60, format, pitch},
          gpu{on_gpu.data(), 300, 60, format, pitch} {}

    static std::vector<std::uint8_t> noise() {
        rl::Random random(4);
        std::vector<std::uint8_t> values;
        while (count_of(values) < 60 * pitch) {
            values.push_back(static_cast<std::uint8_t>(random.integer(20, 60 + count_of(values) / pitch * 3)));
        }
        return values;
    }

    static constexpr Index pitch = 1031;
    std::vector<std::uint8_t> pixels;
    DeviceArray<std::uint8_t, OwnGpu> on_gpu;
    rl::ImageView host;
    rl::CudaImageView gpu;
};

/// Shrunk, stretched, unscaled, a pixel, overhanging, wider than a block has threads, and with a faint margin.
constexpr std::array<rl::Box, 7> boxes{{{3, 5, 200, 41},
                                        {100, 50, 30, 5},
                                        {7, 1, 64, 8},
                                        {299, 59, 1, 1},
                                        {-9, 40, 90, 70},
                                        {0, 20, 300, 6},
                                        {5, 0, 150, 60}}};

void check_preparation(const OwnGpu& device, const Frame& frame, const rl::Preprocessing& preprocessing) {
    std::vector<rl::ImageView> host_lines;
    std::vector<rl::CudaImageView> gpu_lines;
    for (const rl::Box& box : boxes) {
        host_lines.push_back(rl::detail::crop(frame.host, box));
        gpu_lines.push_back(rl::detail::crop(frame.gpu, box));
    }
    rl::detail::LineBatch<rl::Host> expected;
    rl::detail::LineBatch<rl::Host>::trim(host_lines, preprocessing, rl::Cpu());
    CHECK((host_lines[6].height < boxes[6].height) == preprocessing.trims_margins);
    expected.fill(host_lines, preprocessing, rl::Cpu());
    rl::detail::LineBatch<rl::CudaSpace> actual;
    actual.trim(gpu_lines, preprocessing, device);
    actual.fill(gpu_lines, preprocessing, device);
    const rl::Extents extents = expected.values().extents();
    REQUIRE((actual.values().extents() == extents && std::ranges::equal(actual.widths(), expected.widths())));
    const std::vector<float> values = download(device, actual.values().data(), extents.elements());
    for (Index row = 0; row < extents.elements() / extents[3]; ++row) {
        const auto width = to_size(expected.widths()[to_size(row / (extents[1] * extents[2]))]);
        REQUIRE(largest_difference(std::span(values.data() + row * extents[3], width),
                                   std::span(expected.values().data() + row * extents[3], width)) < 1e-4);
    }
}

GPU_TEST_CASE("cuda", "boxes are cropped, scaled and normalised as on the CPU") {
    const OwnGpu device;
    for (const rl::PixelFormat format : {rl::PixelFormat::grey, rl::PixelFormat::bgr, rl::PixelFormat::rgb}) {
        const Frame frame(device, format);
        check_preparation(device, frame, {8});
        check_preparation(device, frame,
                          {12, rl::PixelFormat::rgb, false, {0.5F, 0.4F, 0.2F}, {0.25F, 0.5F, 2}, 16, false});
    }
}

GPU_TEST_CASE("cuda", "a detector's input is made as on the CPU") {
    const OwnGpu device;
    const Frame frame(device, rl::PixelFormat::rgb);
    const std::array on_host{frame.host, rl::detail::crop(frame.host, boxes[1])};
    const std::array on_gpu{frame.gpu, rl::detail::crop(frame.gpu, boxes[1])};
    const rl::Shape shape{2, 3, 24, 32};
    std::vector<float> expected(to_size(shape.elements()));
    const DeviceArray from_host(device, expected);
    const DeviceArray from_gpu(device, expected);
    scale_pictures(rl::Cpu(), on_host, rl::Tensor<float>{expected.data(), shape});
    scale_pictures(device, std::span<const rl::ImageView>(on_host), {from_host.data(), shape});
    scale_pictures(device, std::span<const rl::CudaImageView>(on_gpu), {from_gpu.data(), shape});
    CHECK(from_host.values() == expected);
    // A level that lies halfway between two may round either way.
    CHECK(largest_difference(from_gpu.values(), expected) < 0.008);
}

GPU_TEST_CASE("cuda", "a recogniser reads a frame on the GPU as it reads it from the host") {
    const OwnGpu device;
    const Frame frame(device, rl::PixelFormat::bgr);
    rl::Recognizer<OwnGpu> reader(rl::Model<TinyReader, OwnGpu>(tiny_options, device),
                                  {rl::Alphabet::of_characters("abcd"), {8}}, {3}, {}, device);
    const std::vector<rl::Reading> expected = reader(frame.host, boxes);
    const std::vector<rl::Reading> actual = reader(frame.gpu, boxes);
    REQUIRE(actual.size() == boxes.size());
    for (std::size_t box = 0; box < boxes.size(); ++box) {
        CHECK(actual[box].text == expected[box].text);
        CHECK(std::log(actual[box].confidence) == doctest::Approx(std::log(expected[box].confidence)).epsilon(1e-4));
    }
    CHECK_REFUSED("the frame must be in the memory of cuda:0",
                  reader(rl::CudaImageView{frame.pixels.data(), 300, 60}, boxes));
}

}  // namespace frames_test
