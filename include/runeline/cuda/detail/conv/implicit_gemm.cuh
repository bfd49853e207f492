// The forward pass of a convolution, as an implicit GEMM. The cuDNN engine overloads the two functions at the end.
#pragma once

#include "runeline/cuda/detail/conv/epilogue.cuh"
#include "runeline/cuda/detail/conv/pool_strips.cuh"
#include "runeline/cuda/detail/gemm/float_gemm.cuh"
#include "runeline/cuda/detail/gemm/tensor_gemm.cuh"

namespace runeline::detail::gpu {

/// Writes the epilogue of im2col x filters, with zeros in the padding.
struct ImplicitGemmProblem {
    static constexpr bool runs_along_depth = true;

    const void* left_data;
    /// The first group's filters. The other groups' follow them.
    const void* right_data;
    StripIm2col left;
    Matrix right;
    ConvolutionEpilogue epilogue;
    /// The target's pixels.
    PixelGrid grid;
    OutValues target;
    Gaps gaps;

    [[nodiscard]] RUNELINE_DEVICE Index left_start(const GemmPart& part) const {
        return Index{part.group} * left.channels.value();
    }

    [[nodiscard]] RUNELINE_DEVICE Index right_start(const GemmPart& part) const {
        return Index{part.group} * right.rows * right.pitch;
    }

    template <int Width>
    RUNELINE_DEVICE void write(const GemmPart& part, int row, int column, const float* results, int pitch) const {
        const OwnedPixels owned = left.in_strips ? left.strips.owned_by(row) : OwnedPixels{row, row + 1, {}};
        const auto read = [&](int y, int x) {
            const int rows_on = (x - owned.corner.x) * left.strips.window_rows() + y - owned.corner.y;
            return load<Width>(results + (left.in_strips ? rows_on * pitch : 0));
        };
#pragma unroll 1
        for (int pixel = owned.first; pixel < owned.end; ++pixel) {
            const Place place = grid.place(pixel, part.group * right.rows + column);
            target.store<Width>(
                grid.is_padding(place) ? Pack<Width>{} : epilogue.at<Width>(place, read),
                Index{part.split} * grid.count * grid.channels + place.offset + gaps.before(pixel, place.sample));
        }
    }
};

/// The forward GEMM's extents, from an image of any padding. With `source` and `sums` exchanged, they are those of the
/// input's gradient.
inline GemmShape implicit_gemm_shape(const Convolution& convolution, const Shape& source, const Shape& sums) {
    const Index channels = padded_for(convolution.operand_type, source.c / convolution.groups);
    return {sums.pixels(),      sums.c / convolution.groups, convolution.taps() * channels,
            convolution.groups, channels % 4 == 0,           convolution.operand_type};
}

/// One GEMM of an im2col matrix with filters, and where its results go.
struct ImplicitGemm {
    const void* image;
    Im2col im2col;
    const void* filters;
    GemmShape shape;
    /// The shape of the results before any pool.
    Shape sums;
    ConvolutionEpilogue epilogue;
    TypedOutput target;
    Gaps gaps = {};
    /// As in `ConvolutionOperands`.
    Index uncut_pixels = 0;

    [[nodiscard]] GemmPlan plan(const Cuda<>& device) const {
        GemmShape whole = shape;
        if (const Index pixels = target.shape.pixels(); uncut_pixels > pixels) {
            whole.rows = epilogue.pools ? uncut_pixels / (pixels / sums.n) * sums.h * sums.w : uncut_pixels;
        }
        const Index multiprocessors = context_of(device).card.multiprocessors;
        return {whole, multiprocessors, GemmPlan::fills_with_wide_tiles(whole, multiprocessors)};
    }

    [[nodiscard]] Matrix filter_matrix() const {
        return {narrow(shape.columns), narrow(shape.depth), narrow(shape.depth)};
    }
};

template <class Engine>
void launch_implicit_gemm(const Cuda<Engine>& device, const ImplicitGemmProblem& problem, const GemmShape& shape,
                          const GemmPlan& plan) {
    if (shape.is_16_bit()) {
        with_element(shape.operand_type,
                     [&](auto element) { run_tensor_gemm<decltype(element)>(device, problem, shape, plan); });
    } else {
        run_float_gemm(device, problem, shape, plan);
    }
}

/// A GEMM that is split leaves its epilogue to the kernel that adds up the parts.
template <class Engine>
void run_implicit_gemm(const Cuda<Engine>& device, const ImplicitGemm& gemm, void* partials) {
    if (gemm.target.shape.pixels() == 0) {
        return;
    }
    const GemmPlan plan = gemm.plan(device);
    ImplicitGemmProblem problem{gemm.image,
                                gemm.filters,
                                {gemm.im2col},
                                gemm.filter_matrix(),
                                {},
                                PixelGrid(OutTensor{nullptr, gemm.sums}),
                                {partials},
                                {}};
    GemmShape shape = gemm.shape;
    if (plan.splits > 1) {
        launch_implicit_gemm(device, problem, shape, plan);
        write_pixels(device, gemm.target, FinishedSums{gemm.epilogue, {partials}, gemm.sums, narrow(plan.splits)},
                     gemm.gaps);
        return;
    }
    if (gemm.epilogue.pools) {
        problem.left = {gemm.im2col, true, {gemm.epilogue.pool, gemm.sums, gemm.target.shape, plan.strip_rows()}};
        shape.rows = problem.left.strips.rows();
    }
    problem.epilogue = gemm.epilogue;
    problem.grid = PixelGrid(gemm.target);
    problem.target = gemm.target.values();
    problem.gaps = gemm.gaps;
    shape.aligned_results = takes_packs(gemm.target, gemm.gaps);
    launch_implicit_gemm(device, problem, shape, plan);
}

inline std::size_t partials_bytes(const Cuda<>& device, const GemmShape& shape) {
    return float_bytes(GemmPlan::most_partial_floats(shape, context_of(device).card.multiprocessors));
}

template <class Engine>
std::size_t convolution_workspace(const Cuda<Engine>& device, const Convolution& convolution,
                                  const Geometry& geometry) {
    const Shape& input = geometry.input;
    return rounded_copy_bytes(convolution, input, geometry.input_type) +
           partials_bytes(device, implicit_gemm_shape(convolution, input, convolution.sums_shape(input)));
}

template <class Engine>
void convolve(const Cuda<Engine>& device, const Convolution& convolution, const ConvolutionOperands& call) {
    void* workspace = call.workspace;
    const InTensor input = as_operand(device, convolution, call.input, workspace, call.output.overflow);
    const Shape sums = convolution.sums_shape(input.shape);
    run_implicit_gemm(device,
                      {input.data,
                       Im2col::of_input(convolution, input, OutTensor{nullptr, sums}),
                       call.filters,
                       implicit_gemm_shape(convolution, input.shape, sums),
                       sums,
                       {convolution, call},
                       call.output,
                       call.gaps,
                       call.uncut_pixels},
                      workspace);
}

}  // namespace runeline::detail::gpu
