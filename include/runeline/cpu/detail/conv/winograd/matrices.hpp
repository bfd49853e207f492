// The matrices of Winograd's F(2x4, 3x3) and F(2x2, 5x5), which need 24 multiplications in place of 72, and 36 in
// place of 100.
//
// outputs = Out * ((Filter * taps) . (In * inputs)), with each matrix applied `down` and `across`.
#pragma once

#include <array>

#include "runeline/core/index.hpp"

namespace runeline::detail::winograd {

/// The sizes of the input and output tiles for a kernel of 3x3 or 5x5.
struct Scheme {
    static constexpr Index tile_height = 2;
    static constexpr Index input_width = 6;

    Index kernel = 3;

    [[nodiscard]] constexpr Index taps() const { return kernel * kernel; }
    [[nodiscard]] constexpr Index tile_width() const { return input_width - kernel + 1; }
    [[nodiscard]] constexpr Index input_height() const { return tile_height + kernel - 1; }
    [[nodiscard]] constexpr Index points() const { return input_height() * input_width; }
};

template <std::size_t Rows, std::size_t Columns>
using Matrix = std::array<std::array<float, Columns>, Rows>;

template <std::size_t Rows, std::size_t Columns>
constexpr Matrix<Columns, Rows> transposed(const Matrix<Rows, Columns>& matrix) {
    Matrix<Columns, Rows> result{};
    for (std::size_t cell = 0; cell < Rows * Columns; ++cell) {
        result[cell % Columns][cell / Columns] = matrix[cell / Columns][cell % Columns];
    }
    return result;
}

// Along six inputs, polynomials are evaluated at 0, at plus and minus these, and at infinity. They round better than 1
// and 2.
inline constexpr float inner = 0.625F;
inline constexpr float outer = 1.5F;
inline constexpr float inner_square = inner * inner;
inline constexpr float outer_square = outer * outer;

/// Evaluates a polynomial of `Terms` coefficients at the six points, with a weight for each finite one.
template <std::size_t Terms>
constexpr Matrix<6, Terms> evaluation(std::array<double, 5> weights) {
    constexpr std::array<double, 5> points{0, inner, -inner, outer, -outer};
    Matrix<6, Terms> result{};
    for (std::size_t row = 0; row < points.size(); ++row) {
        for (float& factor : result[row]) {
            factor = static_cast<float>(weights[row]);
            weights[row] *= points[row];
        }
    }
    result.back().back() = 1;
    return result;
}

inline constexpr double at_inner = 1 / (2.0 * inner_square * (inner_square - outer_square));
inline constexpr double at_outer = 1 / (2.0 * outer_square * (outer_square - inner_square));

template <std::size_t Taps>
constexpr Matrix<6, Taps> filter_of_six() {
    return evaluation<Taps>({1.0 / inner_square / outer_square, at_inner, at_inner, at_outer, at_outer});
}

inline constexpr Matrix<6, 6> in_of_six{{{(inner_square * outer_square), 0, -inner_square - outer_square, 0, 1, 0},
                                         {0, (-inner * outer_square), -outer_square, inner, 1, 0},
                                         {0, (inner * outer_square), -outer_square, -inner, 1, 0},
                                         {0, (-outer * inner_square), -inner_square, outer, 1, 0},
                                         {0, (outer * inner_square), -inner_square, -outer, 1, 0},
                                         {0, (inner_square * outer_square), 0, -inner_square - outer_square, 0, 1}}};

struct In {
    struct Three {
        static constexpr Matrix<4, 4> down{{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}}};
        static constexpr auto across = in_of_six;
    };
    struct Five {
        static constexpr auto down = in_of_six;
        static constexpr auto across = in_of_six;
    };
};

struct Filter {
    struct Three {
        static constexpr Matrix<4, 3> down{{{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}}};
        static constexpr auto across = filter_of_six<3>();
    };
    struct Five {
        static constexpr auto down = filter_of_six<5>();
        static constexpr auto across = down;
    };
};

struct Out {
    struct Three {
        static constexpr Matrix<2, 4> down{{{1, 1, 1, 0}, {0, 1, -1, 1}}};
        static constexpr auto across = transposed(evaluation<4>({1, 1, 1, 1, 1}));
    };
    struct Five {
        static constexpr auto down = transposed(evaluation<2>({1, 1, 1, 1, 1}));
        static constexpr auto across = down;
    };
};

/// Adds up a tile's pixels.
struct Total {
    struct Three {
        static constexpr Matrix<1, 2> down{{{1, 1}}};
        static constexpr Matrix<1, 4> across{{{1, 1, 1, 1}}};
    };
    struct Five {
        static constexpr auto down = Three::down;
        static constexpr auto across = down;
    };
};

/// Takes the gradient of a transform's result to that of its argument.
template <class Forward>
struct Transposed {
    template <class Matrices>
    struct Of {
        static constexpr auto down = transposed(Matrices::down);
        static constexpr auto across = transposed(Matrices::across);
    };

    using Three = Of<typename Forward::Three>;
    using Five = Of<typename Forward::Five>;
};

}  // namespace runeline::detail::winograd
