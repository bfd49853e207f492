// Batched GEMMs of two strided views on the Cpu device.
#pragma once

#include "runeline/cpu/detail/gemm/gemm.hpp"
#include "runeline/cpu/detail/ops/elementwise.hpp"

namespace runeline::detail {

struct StridedGemmPolicy {
    /// A task's sums and its packed panel lie on the stack.
    static constexpr Index most_rows = 120;
    static constexpr Index most_depth = 256;
};

/// Multiplies two activations, as in attention. Each task packs its own panel, so it needs no workspace.
template <class Lazy = void>
class StridedGemm {
public:
    static void run(const Cpu& cpu, const MatrixProductCall& call) {
        const Index panels = divide_up(call.extents[4], panel_width);
        const Index blocks = panels * divide_up(call.extents[3], StridedGemmPolicy::most_rows);
        cpu.parallel_for(call.extents[0] * call.extents[1] * call.extents[2] * blocks, [&](Index task, int /*worker*/) {
            run_block(cpu.instruction_set(), call, task / blocks, task % blocks / panels * StridedGemmPolicy::most_rows,
                      task % panels * panel_width);
        });
    }

private:
    static void pack_panel(const float* right, const AxisValues& strides, Index depth, Index columns, float* panel) {
        for (Index step = 0; step < depth; ++step) {
            for (Index column = 0; column < panel_width; ++column) {
                *panel++ = column < columns ? right[step * strides[5] + column * strides[4]] : 0;
            }
        }
    }

    static void run_block(InstructionSet set, const MatrixProductCall& call, Index matrix, Index row, Index column) {
        alignas(64) std::array<float, StridedGemmPolicy::most_depth * panel_width> panel;
        alignas(64) std::array<float, StridedGemmPolicy::most_rows * panel_width> sums;
        const Index columns = (std::min)(panel_width, call.extents[4] - column);
        const float* left = start_of(call.left, call.extents, 3, matrix) + row * call.left.strides[3];
        const float* right = start_of(call.right, call.extents, 3, matrix) + column * call.right.strides[4];
        Gemm gemm{.rows = (std::min)(StridedGemmPolicy::most_rows, call.extents[3] - row),
                  .columns = panel_width,
                  .left_row_stride = call.left.strides[3],
                  .left_depth_stride = call.left.strides[5],
                  .right = panel.data(),
                  .result = sums.data(),
                  .result_stride = panel_width};
        for (Index depth = 0; depth < call.extents[5]; depth += StridedGemmPolicy::most_depth) {
            gemm.depth = (std::min)(StridedGemmPolicy::most_depth, call.extents[5] - depth);
            gemm.left = left + depth * call.left.strides[5];
            gemm.accumulates = depth != 0;
            pack_panel(right + depth * call.right.strides[5], call.right.strides, gemm.depth, columns, panel.data());
            run_gemm(set, gemm);
        }
        float* target = call.target + (matrix * call.extents[3] + row) * call.extents[4] + column;
        for (Index line = 0; line < gemm.rows; ++line) {
            std::copy_n(sums.data() + line * panel_width, columns, target + line * call.extents[4]);
        }
    }
};

template <class Lazy = void>
void forward(const MatrixProduct& operation, const Forward<Cpu>& call) {
    StridedGemm<>::run(*call.device, {operation, call});
}

}  // namespace runeline::detail
