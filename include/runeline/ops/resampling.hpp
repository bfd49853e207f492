// Where each position on one axis of an output comes from: resizing, padding and gathering, on every device.
#pragma once

#include <cmath>

#include "runeline/ops/rules.hpp"

namespace runeline::ops {

/// The two positions that an output blends. Its value is first + fraction * (second - first). A `first` of -1 stands
/// for the fill.
struct SourcePair {
    Index first = 0;
    Index second = 0;
    float fraction = 0;
};

/// How one axis is resized, padded or gathered.
struct Resampling {
    /// The first five resize, the next four pad.
    enum class Method { linear, round_down, round_up, floor, ceiling, fill, edge, reflect, wrap, gather };
    /// ONNX's coordinate transformations.
    enum class Grid { half_pixel, half_pixel_symmetric, pytorch_half_pixel, align_corners, asymmetric };

    Method method = Method::fill;
    Grid grid = Grid::half_pixel;
    /// The factor of a resize; 0 stands for outputs over inputs.
    float scale = 0;
    /// The padding before the axis, which cuts if it is negative.
    std::int32_t before = 0;
    /// With `fill`, the inputs stand this far apart.
    Index spread = 1;

    template <class Visitor>
    void fields(Visitor&& visit) {
        visit("method", method);
        visit("grid", grid);
        visit("scale", scale);
        visit("before", before);
        visit("spread", spread);
    }

    /// The sources of position `output`. For a gather, `output` is the index that it gathers.
    [[nodiscard]] RUNELINE_HOST_DEVICE SourcePair sources(Index output, Index outputs, Index inputs) const {
        if (method > Method::ceiling) {
            const Index inside = folded(output - before, inputs);
            return {inside, inside, 0};
        }
        const double last = static_cast<double>(inputs - 1);
        const double place = detail::lesser(detail::greater(position(output, outputs, inputs), 0.0), last);
        const auto below = static_cast<Index>(place);
        const auto fraction = static_cast<float>(place - static_cast<double>(below));
        if (method == Method::linear) {
            return {below, detail::lesser(below + 1, inputs - 1), fraction};
        }
        const Index nearest = detail::lesser(below + (takes_next(fraction) ? 1 : 0), inputs - 1);
        return {nearest, nearest, 0};
    }

private:
    [[nodiscard]] RUNELINE_HOST_DEVICE bool takes_next(float fraction) const {
        return (method == Method::round_down && fraction > 0.5F) || (method == Method::round_up && fraction >= 0.5F) ||
               (method == Method::ceiling && fraction > 0);
    }

    /// A result that should be whole must be so, or rounding down takes the wrong input: a scale is only a float.
    [[nodiscard]] RUNELINE_HOST_DEVICE double unscaled(double place, Index outputs, Index inputs) const {
        return scale == 0 ? place * static_cast<double>(inputs) / static_cast<double>(outputs)
                          : double{static_cast<float>(place / double{scale})};
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE double position(Index output, Index outputs, Index inputs) const {
        const auto place = static_cast<double>(output);
        const auto length = static_cast<double>(inputs);
        const double centred = unscaled(place + 0.5, outputs, inputs) - 0.5;
        switch (grid) {
        case Grid::asymmetric:
            return unscaled(place, outputs, inputs);
        case Grid::align_corners:
            return outputs == 1 ? 0 : place * (length - 1) / static_cast<double>(outputs - 1);
        case Grid::half_pixel_symmetric:
            return (length - unscaled(static_cast<double>(outputs), outputs, inputs)) / 2 + centred;
        default:
            return grid == Grid::pytorch_half_pixel && outputs == 1 ? 0 : centred;
        }
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE Index folded(Index source, Index inputs) const {
        if (method == Method::fill) {
            return source >= 0 && source % spread == 0 && source / spread < inputs ? source / spread : -1;
        }
        if (method == Method::edge) {
            return detail::lesser(detail::greater<Index>(source, 0), inputs - 1);
        }
        const Index period = method == Method::reflect ? detail::greater<Index>(2 * inputs - 2, 1) : inputs;
        const Index phase = (source % period + period) % period;
        return phase < inputs ? phase : period - phase;
    }
};

constexpr std::array<std::string_view, 10> names_of(Resampling::Method /*method*/) {
    return {"linear", "round_down", "round_up", "floor", "ceiling", "fill", "edge", "reflect", "wrap", "gather"};
}

constexpr std::array<std::string_view, 5> names_of(Resampling::Grid /*grid*/) {
    return {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"};
}

}  // namespace runeline::ops
