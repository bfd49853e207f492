// A device of your own: the CPU, with pooling taken over by a kernel of yours, as for an accelerator that does only
// that.
#include <iostream>
#include <runeline/runeline.hpp>

namespace {

namespace rl = runeline;

/// Copies of a device share its state, here a count.
struct PoolingUnit : rl::DeviceAdaptor<rl::Cpu> {
    std::shared_ptr<int> calls = std::make_shared<int>(0);
};

/// One channel of one output pixel. A window never reaches past its own sample's width.
float pool_window(const rl::ops::Pooling& pooling, const rl::Tensor<const float>& input, rl::Index sample, rl::Index y,
                  rl::Index x, rl::Index channel) {
    const auto rows = rl::ops::pool_range(pooling.rows, y, input.shape.h, pooling.counts_padding);
    const auto columns = rl::ops::pool_range(pooling.columns, x, input.width(sample), pooling.counts_padding);
    float sum = 0;
    float largest = -std::numeric_limits<float>::infinity();
    for (rl::Index row = rows.begin; row < rows.end; ++row) {
        for (rl::Index column = columns.begin; column < columns.end; ++column) {
            sum += input.pixel(sample, row, column)[channel];
            largest = (std::max)(largest, input.pixel(sample, row, column)[channel]);
        }
    }
    return pooling.average ? sum / static_cast<float>(rows.divisor * columns.divisor) : largest;
}

/// This function, found beside the device, is all that takes the operation over. It must zero the output's padding.
void forward(const rl::ops::Pooling& pooling, const rl::ops::Forward<PoolingUnit>& call) {
    ++*call.device->calls;
    const rl::Shape shape = call.output.shape;
    call.device->parallel_for(shape.n * shape.h, [&](rl::Index row, int /*worker*/) {
        const rl::Index sample = row / shape.h;
        float* target = call.output.pixel(sample, row % shape.h, 0);
        for (rl::Index x = 0; x < shape.w; ++x) {
            for (rl::Index channel = 0; channel < shape.c; ++channel) {
                *target++ = x < call.output.width(sample)
                                ? pool_window(pooling, call.input, sample, row % shape.h, x, channel)
                                : 0;
            }
        }
    });
}

using Net = rl::Sequential<rl::Conv2d<8, rl::Kernel<3>, rl::Pad<1>>, rl::Relu, rl::MaxPool<rl::Kernel<2>>,
                           rl::Conv2d<8, rl::Kernel<3>>, rl::AveragePool<rl::Kernel<2>, rl::RoundUp>>;

/// Runs two lines of different widths, with the weights that a seed of 0 gives on any device.
template <class Device>
std::vector<float> output_on(const Device& device) {
    std::vector<float> pixels(std::size_t{2} * 32 * 40);
    rl::Random random(1);
    std::generate(pixels.begin(), pixels.end(), [&] { return random.uniform(-1, 1); });
    const std::array<std::int32_t, 2> widths{40, 23};
    rl::Runner runner(rl::Model<Net, Device>({rl::Input::image(1, 32)}, device));
    const rl::View<const float> output = runner(rl::View(pixels.data(), {2, 1, 32, 40}), widths).values;
    return {output.data(), output.data() + output.extents().elements()};
}

}  // namespace

int main(int /*count*/, char** /*arguments*/) {
    const PoolingUnit unit;
    const std::vector<float> found = output_on(unit);
    const std::vector<float> expected = output_on(rl::Cpu());
    float difference = 0;
    for (std::size_t index = 0; index < found.size(); ++index) {
        difference = (std::max)(difference, std::abs(found[index] - expected[index]));
    }
    std::cout << *unit.calls << " pools ran on the unit; " << found.size() << " outputs differ from the CPU's by "
              << difference << '\n';
    return 0;
}
