// One frame of a large recurrent layer in one launch: the hidden GEMM of both directions, fused with the cells.
//
// A frame's weights are spread over many blocks, so each multiprocessor reads only its share of them from the cache.
#pragma once

#include "runeline/cuda/detail/rnn/step_geometry.cuh"
#include "runeline/cuda/detail/simt/collectives.cuh"

namespace runeline::detail::gpu {

struct RecurrentStepPolicy {
    /// A block multiplies these rows of weights, four to a warp, by the vectors of these samples.
    static constexpr int rows = 32;
    /// A warp's four rows by its samples must come to one sum per lane.
    static constexpr int samples = 8;
};

/// A block's products as [sample][row]. The pitch puts a warp's 4 rows of 8 samples in different banks.
using StepProducts = Array<Array<float, RecurrentStepPolicy::rows + 4>, RecurrentStepPolicy::samples, 16>;

/// `Cells` has `units`, the cells of a sample that one block's rows serve; `depth()`, which is 0 where there is no
/// product; `weights(first, warp, row)`; `vector(first)`; and `update(cell, products of its sample, its place there)`.
template <int Width, class Cells>
struct RecurrentStep {
    static constexpr int threads = RecurrentStepPolicy::rows / 4 * warp_size;

    Cells cells;
    Divisor unit_blocks;
    Divisor sample_blocks;

    RUNELINE_DEVICE void operator()() const {
        __shared__ StepProducts products;
        const Division unit = unit_blocks.divide(block_index());
        const Division sample = sample_blocks.divide(unit.quotient);
        const CellPlace first{sample.quotient, sample.remainder * RecurrentStepPolicy::samples,
                              unit.remainder * Cells::units};
        products[lane_index() / 4][warp_index() * 4 + lane_index() % 4] = multiply(first);
        __syncthreads();
        const int own_sample = thread_index() / Cells::units;
        const int own_unit = thread_index() % Cells::units;
        const CellPlace cell{first.direction, first.sample + own_sample, first.unit + own_unit};
        if (own_sample < RecurrentStepPolicy::samples && cell.sample < cells.samples && cell.unit < cells.hidden) {
            cells.update(cell, products[own_sample].values, own_unit);
        }
    }

    /// Lanes share out the depth. Lane L ends with the product of the warp's row L % 4 and the sample L / 4.
    [[nodiscard]] RUNELINE_DEVICE float multiply(const CellPlace& first) const {
        Array<float, warp_size> sums{};
        for (int position = lane_index() * Width; position < cells.depth(); position += warp_size * Width) {
            Array<Pack<Width>, 4> rows;
#pragma unroll
            for (int row = 0; row < 4; ++row) {
                rows[row] = load<Width>(cells.weights(first, warp_index(), row) + position);
            }
#pragma unroll
            for (int sample = 0; sample < RecurrentStepPolicy::samples; ++sample) {
                if (first.sample + sample < cells.samples) {
                    const float* vector = cells.vector({first.direction, first.sample + sample, 0});
                    add_products(rows, load<Width>(vector + position), sample * 4, sums);
                }
            }
        }
        return sum_transposed(sums);
    }

    static RUNELINE_DEVICE void add_products(const Array<Pack<Width>, 4>& rows, const Pack<Width>& vector, int first,
                                             Array<float, warp_size>& sums) {
#pragma unroll
        for (int row = 0; row < 4; ++row) {
#pragma unroll
            for (int index = 0; index < Width; ++index) {
                sums[first + row] += rows[row][index] * vector[index];
            }
        }
    }
};

template <class Cells>
void launch_step(const Cuda<>& device, const Cells& cells) {
    const Divisor unit_blocks(divide_up(cells.hidden, Cells::units));
    const Index sample_blocks = divide_up(cells.samples, RecurrentStepPolicy::samples);
    const Index blocks = cells.directions * sample_blocks * unit_blocks.value();
    if (cells.hidden % 4 == 0) {
        launch(device, blocks, RecurrentStep<4, Cells>{cells, unit_blocks, Divisor(sample_blocks)});
    } else {
        launch(device, blocks, RecurrentStep<1, Cells>{cells, unit_blocks, Divisor(sample_blocks)});
    }
}

}  // namespace runeline::detail::gpu
