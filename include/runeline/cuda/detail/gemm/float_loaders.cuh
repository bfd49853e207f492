// How the float operands of a GEMM reach shared memory.
#pragma once

#include "runeline/cuda/detail/gemm/tile.cuh"

namespace runeline::detail::gpu {

template <int Width>
RUNELINE_DEVICE Pack<Width> load_located(const float* data, const Located& element) {
    return load_or_zero<Width>(data, element.offset, element.present);
}

/// Both operands lie as [depth][line], a line being a row of the left one or a column of the right one. Groups of
/// eight lines change places by depth, which keeps transposing stores and tensor-core reads free of bank conflicts.
template <int Lines>
RUNELINE_DEVICE int shared_offset(int depth, int line) {
    return depth * Lines + (line ^ (((depth ^ (depth >> 2)) & 3) * 8));
}

/// Loads an operand whose memory runs along the depth: each line is one of the source's rows. A step's values wait in
/// registers while the step before is multiplied.
template <int Lines, int Threads, int Width, class Source>
class AlongDepth {
public:
    RUNELINE_DEVICE AlongDepth(const float* data, const Source& source, int first_line) : data_(data), source_(source) {
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            rows_[pass] = source.row(first_line + line_of(pass));
        }
    }

    RUNELINE_DEVICE void fetch(int first_depth) {
        const auto column = source_.column(first_depth + depth());
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            values_[pass] = load_located<Width>(data_, source_.locate(rows_[pass], column));
        }
    }

    template <class Sums>
    RUNELINE_DEVICE void stash(float* shared) const {
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
#pragma unroll
            for (int index = 0; index < Width; ++index) {
                shared[shared_offset<Lines>(depth() + index, line_of(pass))] = Sums::operand(values_[pass][index]);
            }
        }
    }

private:
    static constexpr int threads_per_line = GemmPolicy::depth_step / Width;
    static constexpr int lines_per_pass = Threads / threads_per_line;
    static constexpr int passes = Lines / lines_per_pass;

    static RUNELINE_DEVICE int depth() {
        return static_cast<int>(threadIdx.x % threads_per_line) * Width;
    }

    static RUNELINE_DEVICE int line_of(int pass) {
        return pass * lines_per_pass + static_cast<int>(threadIdx.x / threads_per_line);
    }

    const float* data_;
    Source source_;
    Array<typename Source::Row, passes> rows_;
    Array<Pack<Width>, passes> values_;
};

/// Loads an operand whose memory runs across the depth: each line is one of the source's columns.
template <int Lines, int Threads, int Width, class Source>
class AcrossDepth {
public:
    RUNELINE_DEVICE AcrossDepth(const float* data, const Source& source, int first_line)
        : data_(data), source_(source), column_(source.column(first_line + line())) {}

    RUNELINE_DEVICE void fetch(int first_depth) {
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            values_[pass] =
                load_located<Width>(data_, source_.locate(source_.row(first_depth + depth_of(pass)), column_));
        }
    }

    template <class Sums>
    RUNELINE_DEVICE void stash(float* shared) const {
#pragma unroll
        for (int pass = 0; pass < passes; ++pass) {
            store(pack_of<Width>([&](int index) { return Sums::operand(values_[pass][index]); }),
                  shared + shared_offset<Lines>(depth_of(pass), line()));
        }
    }

private:
    static constexpr int threads_per_depth = Lines / Width;
    static constexpr int depths_per_pass = Threads / threads_per_depth;
    static constexpr int passes = GemmPolicy::depth_step / depths_per_pass;

    static RUNELINE_DEVICE int line() {
        return static_cast<int>(threadIdx.x % threads_per_depth) * Width;
    }

    static RUNELINE_DEVICE int depth_of(int pass) {
        return pass * depths_per_pass + static_cast<int>(threadIdx.x / threads_per_depth);
    }

    const float* data_;
    Source source_;
    typename Source::Column column_;
    Array<Pack<Width>, passes> values_;
};

}  // namespace runeline::detail::gpu
