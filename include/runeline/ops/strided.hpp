// Operations on strided views of any rank, whose extents are formulas. Their outputs are dense and have no padding.
#pragma once

#include "runeline/ops/arithmetic.hpp"
#include "runeline/ops/resampling.hpp"
#include "runeline/ops/strided_view.hpp"

namespace runeline::ops {

/// Arithmetic with broadcasting. As a copy, it also does every transpose, slice and reshape.
struct Elementwise : Strided<3> {
    static constexpr std::string_view type = "elementwise";

    Arithmetic arithmetic = Arithmetic::copy;
    /// Whether it computes with 64-bit integers, and not with floats.
    bool integers = false;
    /// Whether the first input lies in memory as the output will.
    bool in_place = false;
    DataType result = DataType::float32;

    [[nodiscard]] constexpr Traits traits() const {
        return {.inputs = input_count(),
                .in_place = in_place,
                .backward_reads_input = arithmetic > Arithmetic::subtract,
                .reads_any_type = true};
    }

    [[nodiscard]] constexpr std::string_view detailed_type() const {
        const bool reshapes = in_place && arithmetic == Arithmetic::copy;
        return reshapes ? "reshape" : names_of(arithmetic)[static_cast<std::size_t>(arithmetic)];
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        Strided::fields(visit);
        visit("arithmetic", arithmetic);
        visit("integers", integers);
        visit("in_place", in_place);
        visit("result", result);
    }
};

RUNELINE_COLD inline void check(const Elementwise& elementwise, InputTypes inputs) {
    require(!elementwise.in_place || !inputs.empty(), "it has no input to work in place on");
    require(!elementwise.integers || takes_integers(elementwise.arithmetic), "it is not supported on integers");
}

RUNELINE_COLD inline void check_shapes(const Elementwise& elementwise, const InputShapes& inputs) {
    const AxisValues loops = elementwise.checked_loops(inputs, {0, 1, 2, 3, 4, 5});
    for (std::size_t operand = 0; operand < elementwise.operands.size(); ++operand) {
        elementwise.check_view(operand, loops, inputs);
    }
    require(!elementwise.in_place || inputs[0].elements() == elementwise.shape(inputs.sizes).elements(),
            "its output cannot take its input's place");
}

inline DataType output_element(const Elementwise& elementwise) {
    return elementwise.result;
}

/// Products of two batches of matrices. The loops are three of the batch, then rows, columns and depth.
struct MatrixProduct : Strided<2> {
    static constexpr std::string_view type = "matrix_product";

    /// The type to which both operands are rounded, which the precision pass sets. Sums are floats.
    DataType operand_type = DataType::float32;

    [[nodiscard]] constexpr Traits traits() const { return {.inputs = input_count(), .backward_reads_input = true}; }
};

RUNELINE_COLD inline void check(const MatrixProduct& product, InputTypes /*inputs*/) {
    require(product.operands[0].is_in_memory() && product.operands[1].is_in_memory(),
            "a matrix product takes no scalar");
}

RUNELINE_COLD inline void check_shapes(const MatrixProduct& product, const InputShapes& inputs) {
    AxisValues loops = product.checked_loops(inputs, {0, 1, 2, 3, 4});
    const Index columns = std::exchange(loops.values[4], 1);
    product.check_view(0, loops, inputs);
    loops.values[3] = 1;
    loops.values[4] = columns;
    product.check_view(1, loops, inputs);
}

/// Combines the positions along one axis of a dense operand. The last three loops are outer, count and inner.
struct Reduction : Strided<1> {
    static constexpr std::string_view type = "reduce";

    /// `add`, `minimum` or `maximum`.
    Arithmetic arithmetic = Arithmetic::add;
    /// Whether the result is divided by the count.
    bool mean = false;

    [[nodiscard]] constexpr Traits traits() const {
        const bool selects = arithmetic != Arithmetic::add;
        return {.backward_reads_input = selects, .backward_reads_output = selects};
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        Strided::fields(visit);
        visit("arithmetic", arithmetic);
        visit("mean", mean);
    }
};

RUNELINE_COLD inline void check(const Reduction& reduction, InputTypes /*inputs*/) {
    const Arithmetic chosen = reduction.arithmetic;
    require(chosen == Arithmetic::add || chosen == Arithmetic::minimum || chosen == Arithmetic::maximum,
            "a reduction adds, or takes the minimum or the maximum");
    require(reduction.input_count() == 1, "a reduction reads an input");
}

RUNELINE_COLD inline void check_shapes(const Reduction& reduction, const InputShapes& inputs) {
    const AxisValues loops = reduction.checked_loops(inputs, {3, 5});
    reduction.check_dense(0, loops.product_of({3, 4, 5}), inputs);
}

/// Resizes, pads or gathers one axis of a dense operand. The last four loops are the axis's inputs, outer, the axis's
/// outputs and inner. The second operand holds a gather's indices, or else the value that padding is filled with.
struct Resample : Strided<2> {
    static constexpr std::string_view type = "resample";

    Resampling resampling = {};
    DataType result = DataType::float32;

    /// Whether it gathers by indices that a call computes or is fed.
    [[nodiscard]] constexpr bool checks_indices() const {
        return resampling.method == Resampling::Method::gather && operands[1].source == Operand::Source::input;
    }

    [[nodiscard]] constexpr Traits traits() const {
        return {.inputs = input_count(),
                .backward_reads_input = checks_indices(),
                .reads_any_type = true,
                .differentiable = checks_indices() || input_count() == 1};
    }

    template <class Visitor>
    void fields(Visitor&& visit) {
        Strided::fields(visit);
        visit("resampling", resampling);
        visit("result", result);
    }
};

RUNELINE_COLD inline void check(const Resample& resample, InputTypes /*inputs*/) {
    require(resample.operands[0].source == Operand::Source::input, "it resamples an input");
    require_extent("the spread", resample.resampling.spread);
    require(resample.resampling.scale >= 0 && std::isfinite(resample.resampling.scale),
            "the scale must be finite and not negative");
    require(resample.resampling.method != Resampling::Method::gather || resample.operands[1].is_in_memory(),
            "a gather needs a list of indices");
}

RUNELINE_COLD inline void check_shapes(const Resample& resample, const InputShapes& inputs) {
    const AxisValues loops = resample.checked_loops(inputs, {3, 4, 5});
    resample.check_dense(0, loops.product_of({2, 3, 5}), inputs);
    resample.check_dense(1, resample.resampling.method == Resampling::Method::gather ? loops[4] : 1, inputs);
}

inline DataType output_element(const Resample& resample) {
    return resample.result;
}

/// Running results along one axis of a dense operand of any type. The last three loops are outer, count and inner.
struct Scan : Strided<1> {
    static constexpr std::string_view type = "scan";

    Arithmetic arithmetic = Arithmetic::add;
    /// It computes with 64-bit integers unless this is a floating type.
    DataType result = DataType::float32;

    static constexpr Traits traits() { return {.reads_any_type = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        Strided::fields(visit);
        visit("arithmetic", arithmetic);
        visit("result", result);
    }
};

RUNELINE_COLD inline void check(const Scan& scan, InputTypes /*inputs*/) {
    require(scan.input_count() == 1, "a scan reads an input");
}

RUNELINE_COLD inline void check_shapes(const Scan& scan, const InputShapes& inputs) {
    scan.check_dense(0, scan.checked_loops(inputs, {3, 4, 5}).product_of({3, 4, 5}), inputs);
}

inline DataType output_element(const Scan& scan) {
    return scan.result;
}

/// Copies the first operand, and puts the third one's rows in the places that the second lists, in order. All are
/// dense. The last three loops are the rows listed, the output's rows and a row's length. A place outside is passed
/// over.
struct Scatter : Strided<3> {
    static constexpr std::string_view type = "scatter";

    /// Is applied to the new and the old element.
    Arithmetic arithmetic = Arithmetic::copy;
    DataType result = DataType::float32;

    static constexpr Traits traits() { return {.inputs = 3, .reads_any_type = true}; }

    template <class Visitor>
    void fields(Visitor&& visit) {
        Strided::fields(visit);
        visit("arithmetic", arithmetic);
        visit("result", result);
    }
};

RUNELINE_COLD inline void check(const Scatter& scatter, InputTypes /*inputs*/) {
    require(scatter.input_count() == 3, "a scatter reads three inputs");
}

RUNELINE_COLD inline void check_shapes(const Scatter& scatter, const InputShapes& inputs) {
    const AxisValues loops = scatter.checked_loops(inputs, {4, 5});
    scatter.check_dense(0, loops.product_of({4, 5}), inputs);
    scatter.check_dense(1, loops[3], inputs);
    scatter.check_dense(2, loops.product_of({3, 5}), inputs);
}

inline DataType output_element(const Scatter& scatter) {
    return scatter.result;
}

}  // namespace runeline::ops
