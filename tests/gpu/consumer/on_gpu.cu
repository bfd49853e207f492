// Reads a frame in fp16 from memory that the runtime pitched, and runs a layer with a kernel of the user's own.
#include <runeline/models/recognizer.hpp>
#include <runeline/runeline.cuh>

namespace rl = runeline;

std::string read_on_gpu(const rl::Image& image) {
    const auto row_bytes = static_cast<std::size_t>(image.width * channels_of(image.format));
    const auto rows = static_cast<std::size_t>(image.height);
    rl::Recognizer<rl::Cuda<>> reader(MODEL, {}, {}, rl::Cuda<>({.precision = rl::Precision::fp16}));
    std::uint8_t* pixels = nullptr;
    std::size_t pitch = 0;
    cudaMallocPitch(&pixels, &pitch, row_bytes, rows);
    cudaMemcpy2D(pixels, pitch, image.pixels.data(), row_bytes, row_bytes, rows, cudaMemcpyHostToDevice);
    const rl::CudaImageView frame{pixels, image.width, image.height, image.format, static_cast<rl::Index>(pitch)};
    const std::array boxes{rl::Box{0, 0, image.width, image.height}};
    const std::string text = reader(frame, boxes)[0].text;
    cudaFree(pixels);
    return text;
}

__global__ void negate(const float* input, float* output) {
    output[blockIdx.x] = -input[blockIdx.x];
}

struct Negate {
    static constexpr std::string_view name = "negate";
    static rl::Shape shape(const rl::Shape& input) { return input; }
    static std::size_t workspace(const rl::Shape& /*input*/) { return 0; }

    static void forward(const rl::ForwardContext<rl::Cuda<>>& context) {
        const auto count = static_cast<unsigned>(context.input.shape.elements());
        negate<<<count, 1, 0, context.device->stream()>>>(context.input.data, context.output.data);
    }
};

float negate_on_gpu(float value) {
    rl::Runner runner(rl::Model<Negate, rl::Cuda<>>({rl::Input::vector(1)}));
    runner.device().download(&value, runner(rl::View(&value, {1, 1})).values.data(), sizeof(value));
    return value;
}
