// The sums of a tile as tensor cores hold them.
#pragma once

#include "runeline/cuda/detail/gemm/tile.cuh"

namespace runeline::detail::gpu {

/// A warp has 32 columns, and the same run of rows in each half of the tile, in fragments of 16 by 8. With g = lane / 4
/// and t = lane % 4, a lane holds a fragment's (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1).
template <class Shape>
class FragmentSums {
public:
    /// Writes half of the rows as [row][column].
    template <int Part>
    RUNELINE_DEVICE void lay_out(float* results) const {
#pragma unroll
        for (int fragment = 0; fragment < down; ++fragment) {
            float* row = results + (first_row(fragment) + lane_index() / 4) * Shape::result_pitch + first_column() +
                         lane_index() % 4 * 2;
#pragma unroll
            for (int other = 0; other < across; ++other) {
                const Pack<4>& sums = sums_[Part * down + fragment][other];
                store(Pack<2>{{sums[0], sums[1]}}, row + Index{other} * 8);
                store(Pack<2>{{sums[2], sums[3]}}, row + (other * 8 + 8 * Shape::result_pitch));
            }
        }
    }

protected:
    static constexpr int warps_across = Shape::columns / 32;
    static constexpr int warps_down = Shape::threads / warp_size / warps_across;
    /// A warp's fragments in each half.
    static constexpr int down = Shape::rows / 2 / warps_down / 16;
    static constexpr int across = 4;

    static RUNELINE_DEVICE int first_column() {
        return warp_index() % warps_across * 32;
    }

    static RUNELINE_DEVICE int warp_row() {
        return warp_index() / warps_across * down * 16;
    }

    /// The rows from a warp's first fragment to another.
    static RUNELINE_DEVICE int rows_on(int fragment) {
        return fragment / down * (Shape::rows / 2) + fragment % down * 16;
    }

    static RUNELINE_DEVICE int first_row(int fragment) {
        return warp_row() + rows_on(fragment);
    }

    Array<Array<Pack<4>, across>, 2 * down> sums_{};
};

}  // namespace runeline::detail::gpu
