// The instructions of tensor cores, with the layouts of the PTX manual.
#include "cuda_runtime.h"

namespace simt {
namespace {

struct ProductLane {
    float* sums;
    std::array<unsigned, 4> left;
    std::array<unsigned, 2> right;
};

using Square = std::array<std::array<float, 16>, 16>;

template <bool Halves>
void multiply_in_warp(const WarpBytes& bytes) {
    const Exchange<ProductLane> all(&bytes);
    Square left;
    std::array<std::array<float, 8>, 16> right;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const ProductLane own = all[lane];
        for (std::size_t element = 0; element < 8; ++element) {
            const auto of = [&](unsigned pair) {
                return widen(static_cast<std::uint16_t>(pair >> element % 2 * 16), Halves);
            };
            const std::size_t depth = element / 4 * 8 + lane % 4 * 2 + element % 2;
            left[lane / 4 + element / 2 % 2 * 8][depth] = of(own.left[element / 2]);
            right[depth][lane / 4] = of(own.right[element / 4]);
        }
    }
    for (std::size_t row = 0; row < 16; ++row) {
        std::array<float, 8> sums{};
        for (std::size_t depth = 0; depth < 16; ++depth) {
            for (std::size_t column = 0; column < 8; ++column) {
                sums[column] += left[row][depth] * right[depth][column];
            }
        }
        for (std::size_t column = 0; column < 8; ++column) {
            all[row % 8 * 4 + column / 2].sums[row / 8 * 2 + column % 2] += sums[column];
        }
    }
}

struct MatrixLane {
    unsigned* pairs;
    const std::byte* row;
};

template <bool Transposes>
void load_in_warp(const WarpBytes& bytes) {
    const Exchange<MatrixLane> all(&bytes);
    for (std::size_t matrix = 0; matrix < 4; ++matrix) {
        std::array<std::array<std::uint16_t, 8>, 8> rows;
        for (std::size_t row = 0; row < 8; ++row) {
            std::memcpy(&rows[row], all[8 * matrix + row].row, sizeof(rows[row]));
        }
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const auto at = [&](std::size_t column) -> unsigned {
                return Transposes ? rows[column][lane / 4] : rows[lane / 4][column];
            };
            all[lane].pairs[matrix] = at(lane % 4 * 2) | at(lane % 4 * 2 + 1) << 16U;
        }
    }
}

}  // namespace

float widen(std::uint16_t bits, bool half) {
    if (!half) {
        return std::bit_cast<float>(unsigned{bits} << 16U);
    }
    const unsigned shifted = (bits & 0x8000U) << 16U | (bits & 0x7FFFU) << 13U;
    const bool is_finite = (bits & 0x7C00U) != 0x7C00U;
    return is_finite ? std::bit_cast<float>(shifted) * 0x1p112F : std::bit_cast<float>(shifted | 0x7F800000U);
}

void load_matrices(unsigned* pairs, const void* row, bool transposes) {
    static_cast<void>(Exchange(MatrixLane{pairs, static_cast<const std::byte*>(row)},
                               transposes ? load_in_warp<true> : load_in_warp<false>));
}

void multiply_m16n8k16(float* sums, const unsigned* left, unsigned first_right, unsigned second_right, bool halves) {
    static_cast<void>(Exchange(ProductLane{sums, {left[0], left[1], left[2], left[3]}, {first_right, second_right}},
                               halves ? multiply_in_warp<true> : multiply_in_warp<false>));
}

float round_to_tf32(float value) {
    return isfinite(value) ? std::bit_cast<float>((std::bit_cast<unsigned>(value) + 0x1000U) & ~0x1FFFU) : value;
}

void multiply_m16n8k8(float* sums, const float* left, const float* right) {
    const Exchange operands(std::array{left[0], left[1], left[2], left[3], right[0], right[1]});
    const std::size_t lane = threadIdx.x % lanes;
    for (std::size_t quarter = 0; quarter < 4; ++quarter) {
        const std::array<float, 6> rows = operands[lane / 4 * 4 + quarter];
        for (std::size_t column = 0; column < 2; ++column) {
            const std::array<float, 6> columns = operands[(lane % 4 * 2 + column) * 4 + quarter];
            sums[column] += rows[0] * columns[4] + rows[2] * columns[5];
            sums[2 + column] += rows[1] * columns[4] + rows[3] * columns[5];
        }
    }
}

}  // namespace simt
