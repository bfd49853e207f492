// 8-bit convolution and linear layers on the Cpu device: the choice of kernel, and inputs that are scaled at each call.
#pragma once

#include "runeline/cpu/detail/integer/depthwise.hpp"
#include "runeline/cpu/detail/integer/quantize.hpp"

namespace runeline::detail {

template <class Lazy = void>
struct IntegerConvolver {
    static PackedIntegers packed_in(BumpAllocator& allocator, const IntegerConvolution& convolution, Index inputs) {
        const Index quads = convolution.depthwise ? DepthwiseIntegers<Lazy>::quads(convolution)
                                                  : DenseIntegers<Lazy>::quads(convolution, inputs);
        return {allocator, quads, convolution.channels, inputs, convolution.output};
    }

    /// One sample's codes, and the tables that its scale and zero point change.
    struct SampleScratch {
        SampleScratch(BumpAllocator& allocator, const Shape& input, Index columns)
            : codes(allocator.take<std::uint8_t>(input.c * input.h * input.w)),
              zeros(allocator.take<std::uint8_t>(input.c)),
              offsets(allocator.take<std::int32_t>(columns)),
              multipliers(allocator.take(columns)) {}

        std::uint8_t* codes;
        std::uint8_t* zeros;
        std::int32_t* offsets;
        float* multipliers;
    };

    static Requirements needs(const Cpu& cpu, const IntegerConvolution& convolution, const Geometry& geometry) {
        BumpAllocator allocator;
        const Index columns = packed_in(allocator, convolution, geometry.input.c).tables.columns;
        const std::size_t kernel =
            convolution.depthwise
                ? DepthwiseIntegers<Lazy>::workspace_bytes(cpu, convolution, geometry.output)
                : DenseIntegers<Lazy>::workspace_bytes(cpu, convolution, geometry.input.c, geometry.output);
        const std::size_t sample = convolution.dynamic ? workspace_bytes_of<SampleScratch>(geometry.input, columns) : 0;
        return {allocator.bytes(), 0, sample + kernel};
    }

    static void convolve(const IntegerCall& call) {
        if (call.output.shape.elements() != 0) {
            call.convolution.depthwise ? DepthwiseIntegers<Lazy>::run(call) : DenseIntegers<Lazy>::run(call);
        }
    }

    template <class T, class Old>
    static Tensor<T> one_sample(const Tensor<Old>& batch, Index sample, T* data) {
        const std::int32_t* width = batch.widths == nullptr ? nullptr : batch.widths + sample;
        return {data, {1, batch.shape.c, batch.shape.h, batch.shape.w}, width, width};
    }

    /// The padding holds zeros, which every range includes.
    static void convolve_floats(const IntegerConvolution& convolution, const Forward<Cpu>& call, PackedIntegers packed,
                                Index sample) {
        const Shape& shape = call.input.shape;
        BumpAllocator allocator(call.workspace);
        const SampleScratch scratch(allocator, shape, packed.tables.columns);
        const float* floats = call.input.pixel(sample, 0, 0);
        const Index count = shape.c * shape.h * shape.w;
        const auto [low, high] = run_kernel<FloatRange>(call.device->instruction_set(), floats, count);
        const float scale = (std::max)(high / largest_code - low / largest_code, (std::numeric_limits<float>::min)());
        const float zero = clamp_to_codes(std::nearbyint(-low / scale));
        UniformCodes(1 / scale, zero).quantize<Lazy>(call.device->integer_set(), floats, scratch.codes, count);
        std::fill_n(scratch.zeros, shape.c, static_cast<std::uint8_t>(zero));
        for (Index column = 0; column < packed.tables.columns; ++column) {
            scratch.offsets[column] = -static_cast<std::int32_t>(zero) * packed.weight_sums[column];
            scratch.multipliers[column] = scale * packed.tables.tables[Requantization::multiplier][column];
        }
        packed.zeros = scratch.zeros;
        packed.offsets = scratch.offsets;
        packed.tables.tables[Requantization::multiplier] = scratch.multipliers;
        const Index before = sample * call.output.shape.elements() / shape.n;
        void* target = reinterpret_cast<std::byte*>(call.output.data) + to_size(before) * bytes_of(call.output_type);
        convolve({*call.device, convolution, packed, one_sample<const std::uint8_t>(call.input, sample, scratch.codes),
                  one_sample(call.output, sample, static_cast<float*>(target)), allocator.take(0)});
    }
};

template <class Lazy = void>
Requirements requirements(const Cpu& cpu, const IntegerConvolution& convolution, const Geometry& geometry) {
    return IntegerConvolver<Lazy>::needs(cpu, convolution, geometry);
}

template <class Lazy = void>
void pack(const Cpu& /*cpu*/, const IntegerConvolution& convolution, const Shape& input,
          std::span<float* const> parameters, void* memory) {
    BumpAllocator allocator(memory);
    const PackedIntegers packed = IntegerConvolver<Lazy>::packed_in(allocator, convolution, input.c);
    std::transform(parameters[1], parameters[1] + input.c, packed.zeros,
                   [](float zero) { return static_cast<std::uint8_t>(clamp_to_codes(zero)); });
    packed.tables.pack(parameters.subspan(2), 0, convolution.channels);
    if (convolution.depthwise) {
        DepthwiseIntegers<Lazy>::pack(convolution, bytes_of_weight(parameters[0]), packed);
    } else {
        DenseIntegers<Lazy>::pack(convolution, input.c, bytes_of_weight(parameters[0]), packed);
    }
}

template <class Lazy = void>
void forward(const IntegerConvolution& convolution, const Forward<Cpu>& call) {
    BumpAllocator allocator(call.packed);
    const PackedIntegers packed = IntegerConvolver<Lazy>::packed_in(allocator, convolution, call.input.shape.c);
    if (convolution.dynamic) {
        for (Index sample = 0; sample < call.input.shape.n; ++sample) {
            IntegerConvolver<Lazy>::convolve_floats(convolution, call, packed, sample);
        }
    } else {
        IntegerConvolver<Lazy>::convolve(
            {*call.device, convolution, packed, call.inputs[0].as<const std::uint8_t>(), call.output, call.workspace});
    }
    clear_output_padding(call);
}

}  // namespace runeline::detail
