// A convolution's forward pass, and its input's gradient, as a GEMM of the im2col matrix and the packed weights.
#pragma once

#include <algorithm>

#include "runeline/cpu/detail/conv/im2col.hpp"
#include "runeline/cpu/detail/gemm/packing.hpp"
#include "runeline/cpu/detail/ops/activation.hpp"

namespace runeline::detail {

struct Im2colGemmPolicy {
    /// A task's largest block. A strip of weights stays in the L1 cache, and the im2col rows and the sums in L2.
    static constexpr Index most_rows = 144;
    static constexpr Index most_depth = 288;
    static constexpr Index most_columns = 256;
    /// An input that is read in place needs no workspace, and fewer passes over the sums gain more than the L1 cache.
    static constexpr Index most_depth_in_place = 512;
    /// Narrower blocks repeat the im2col.
    static constexpr Index least_columns = 64;
    /// Half-precision weights are widened a strip at a time, once for all rows of the block.
    static constexpr Index widened_columns = 64;
    /// From this many tasks on, their number need not be a multiple of the threads.
    static constexpr Index ample_tasks_per_thread = 4;
};

/// One worker's workspace.
struct GemmBlock {
    GemmBlock(BumpAllocator& allocator, Index pixels, Index depth, Index columns, bool half)
        : im2col_stride(staggered_stride((std::min)(depth, Im2colGemmPolicy::most_depth) + max_vector_width)),
          sum_stride(staggered_stride((std::min)(columns, Im2colGemmPolicy::most_columns))),
          im2col_rows(allocator.take((std::min)(pixels, Im2colGemmPolicy::most_rows) * im2col_stride)),
          sums(allocator.take((std::min)(pixels, Im2colGemmPolicy::most_rows) * sum_stride)),
          widened(allocator.take(
              half ? (std::min)(depth, Im2colGemmPolicy::most_depth) * Im2colGemmPolicy::widened_columns : 0)) {}

    Index im2col_stride;
    Index sum_stride;
    float* im2col_rows;
    float* sums;
    float* widened;
};

/// The fewest equal parts of `total` that are at most `most` long, as a length rounded up to `multiple`.
constexpr Index even_part(Index total, Index most, Index multiple) {
    return round_up(divide_up(total, divide_up(total, most)), multiple);
}

inline bool shares_evenly(const Cpu& cpu, Index tasks) {
    return tasks % cpu.threads() == 0 || tasks >= Im2colGemmPolicy::ample_tasks_per_thread * cpu.threads();
}

template <class Lazy = void>
class Im2colGemm {
public:
    static std::size_t workspace_bytes(const Cpu& cpu, Index pixels, Index depth, Index columns, bool half = false) {
        return to_size(cpu.threads()) * workspace_bytes_of<GemmBlock>(pixels, depth, columns, half);
    }

    /// target = epilogue(im2col * weights + bias). Leaves the target's padding alone.
    static void run(const Cpu& cpu, const Im2col& im2col, const PackedMatrix& weights, const Activation& epilogue,
                    const Channels<float>& target, void* workspace) {
        if (target.tensor.shape.pixels() != 0) {
            Im2colGemm(cpu, im2col, weights, epilogue, target).run_tasks(workspace);
        }
    }

private:
    Im2colGemm(const Cpu& cpu, const Im2col& im2col, const PackedMatrix& weights, const Activation& epilogue,
               const Channels<float>& target)
        : cpu_(cpu),
          im2col_(im2col),
          weights_(weights),
          epilogue_(epilogue),
          target_(target),
          pixels_(target.tensor.shape.pixels()),
          block_rows_(rows_per_task()),
          block_depth_(even_part(weights.depth, Im2colGemmPolicy::most_depth, panel_width)),
          block_columns_(columns_per_task()) {}

    /// Rounds the blocks up to a multiple of the threads if that is close. A lone wide block is cut by columns.
    [[nodiscard]] Index rows_per_task() const {
        Index blocks = divide_up(pixels_, Im2colGemmPolicy::most_rows);
        if (blocks > 1 || weights_.columns <= Im2colGemmPolicy::least_columns) {
            blocks = (std::min)(round_up(blocks, cpu_.threads()), 2 * blocks);
        }
        return round_up(divide_up(pixels_, blocks), GemmPolicy::tile_rows);
    }

    /// Narrower blocks repeat the im2col, so columns are cut finer only while threads would otherwise idle.
    [[nodiscard]] Index columns_per_task() const {
        const Index row_blocks = divide_up(pixels_, block_rows_);
        Index most = Im2colGemmPolicy::most_columns;
        while (most > Im2colGemmPolicy::least_columns &&
               !shares_evenly(cpu_, row_blocks * divide_up(weights_.columns, most))) {
            most /= 2;
        }
        return even_part(weights_.columns, most, panel_width);
    }

    void run_tasks(void* workspace) const {
        BumpAllocator allocator(workspace);
        const WorkerShares shares(
            allocator, cpu_.threads(),
            workspace_bytes_of<GemmBlock>(pixels_, weights_.depth, weights_.columns, weights_.half));
        const Index row_blocks = divide_up(pixels_, block_rows_);
        cpu_.parallel_for(row_blocks * divide_up(weights_.columns, block_columns_), [&](Index task, int worker) {
            const auto block =
                lay_out<GemmBlock>(shares[worker], pixels_, weights_.depth, weights_.columns, weights_.half);
            const Index first = task % row_blocks * block_rows_;
            const Index last = (std::min)(first + block_rows_, pixels_);
            const Index column = task / row_blocks * block_columns_;
            const Index columns = (std::min)(block_columns_, weights_.columns - column);
            const GemmEpilogue fused = fused_epilogue_for(first, last, column, columns);
            multiply_block(block, first, last, column, columns, fused);
            if (fused.target == nullptr) {
                write_block(block, first, last, column, columns);
            }
        });
    }

    template <class T>
    static bool has_no_padding(const Tensor<T>& tensor, Index first, Index last) {
        const Index area = tensor.shape.h * tensor.shape.w;
        for (Index sample = first / area; sample * area < last; ++sample) {
            if (tensor.width(sample) != tensor.shape.w) {
                return false;
            }
        }
        return true;
    }

    /// A 1x1 convolution needs no im2col where there is no padding to leave out.
    [[nodiscard]] bool reads_in_place(Index first, Index last) const {
        const Shape& shape = target_.tensor.shape;
        const Shape& source = im2col_.source.tensor.shape;
        return im2col_.are_pixels() && source.h == shape.h && source.w == shape.w &&
               has_no_padding(target_.tensor, first, last) && has_no_padding(im2col_.source.tensor, first, last);
    }

    /// The microkernel can apply a clamp to whole panels and evenly spaced rows. Otherwise the target is null.
    [[nodiscard]] GemmEpilogue fused_epilogue_for(Index first, Index last, Index column, Index columns) const {
        const std::optional<Clamp> clamp = Clamp::of(epilogue_);
        if (!clamp || columns % panel_width != 0 || target_.gaps.any() ||
            !has_no_padding(target_.tensor, first, last)) {
            return {};
        }
        return GemmEpilogue{target_.at(first), target_.tensor.shape.c, weights_.bias, *clamp}.from_column(column);
    }

    void multiply_block(const GemmBlock& block, Index first, Index last, Index column, Index columns,
                        const GemmEpilogue& fused) const {
        Gemm gemm{.columns = padded_columns(columns),
                  .left = block.im2col_rows,
                  .left_row_stride = block.im2col_stride,
                  .panel_stride = weights_.panel_stride(),
                  .result = block.sums,
                  .result_stride = block.sum_stride};
        const bool in_place = reads_in_place(first, last);
        const Index block_depth = in_place && !weights_.half
                                      ? even_part(weights_.depth, Im2colGemmPolicy::most_depth_in_place, panel_width)
                                      : block_depth_;
        for (Index depth = 0; depth < weights_.depth; depth += block_depth) {
            gemm.depth = (std::min)(block_depth, weights_.depth - depth);
            if (in_place) {
                gemm.left = im2col_.source.at(first) + depth;
                gemm.left_row_stride = im2col_.source.tensor.shape.c;
                gemm.rows = last - first;
            } else {
                const GatherIm2col gather{&im2col_, {}, depth, gemm.depth, block.im2col_rows, block.im2col_stride};
                gemm.rows = gather_block(cpu_.instruction_set(), gather, target_.tensor, first, last);
            }
            gemm.accumulates = depth != 0;
            gemm.epilogue = depth + block_depth >= weights_.depth ? fused : GemmEpilogue{};
            if (weights_.half) {
                multiply_by_halves(gemm, weights_.half_panels + weights_.offset(depth, column), block.widened);
            } else {
                gemm.right = weights_.panels + weights_.offset(depth, column);
                gemm.upcoming = gemm.right + gemm.depth * panel_width;
                run_gemm(cpu_.instruction_set(), gemm);
            }
        }
    }

    void multiply_by_halves(const Gemm& whole, const Half* halves, float* widened) const {
        Gemm strip = whole;
        strip.right = widened;
        strip.panel_stride = whole.depth * panel_width;
        for (Index first = 0; first < whole.columns; first += strip.columns) {
            strip.columns = (std::min)(whole.columns - first, Im2colGemmPolicy::widened_columns);
            strip.result = whole.result + first;
            strip.epilogue = whole.epilogue.from_column(first);
            for (Index column = 0; column < strip.columns; column += panel_width) {
                run_kernel<WidenHalves>(cpu_.instruction_set(), halves + weights_.offset(0, first + column),
                                        widened + column * whole.depth, strip.panel_stride);
            }
            run_gemm(cpu_.instruction_set(), strip);
        }
    }

    void write_block(const GemmBlock& block, Index first, Index last, Index column, Index columns) const {
        Epilogue epilogue{.activation = epilogue_,
                          .columns = columns,
                          .source = block.sums,
                          .source_stride = block.sum_stride,
                          .addend = weights_.bias + column,
                          .target_stride = target_.tensor.shape.c + target_.gaps.pixel};
        for_each_run(target_.tensor, first, last, [&](const Run& run) {
            epilogue.rows = run.count;
            epilogue.target = target_.at(run.pixel) + target_.gaps.before(run.pixel, run.sample) + column;
            run_kernel<Epilogue>(cpu_.instruction_set(), epilogue);
            epilogue.source += run.count * block.sum_stride;
        });
    }

    const Cpu& cpu_;
    const Im2col& im2col_;
    const PackedMatrix& weights_;
    const Activation& epilogue_;
    const Channels<float>& target_;
    Index pixels_;
    Index block_rows_;
    Index block_depth_;
    Index block_columns_;
};

}  // namespace runeline::detail
