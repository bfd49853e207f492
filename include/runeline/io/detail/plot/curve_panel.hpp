// Lays out a chart of values over training steps.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "runeline/io/detail/svg.hpp"

namespace runeline::detail {

struct Curve {
    const char* name;
    const char* colour;
    /// Steps and values.
    std::vector<std::pair<Index, double>> points = {};
};

/// One chart of curves. Steps run across, and values up on a logarithmic scale.
class CurvePanel {
public:
    CurvePanel(Svg& svg, Index left, Index total_steps, std::vector<Curve> curves)
        : svg_(svg), left_(left), total_steps_(total_steps), curves_(std::move(curves)) {
        double least = 1;
        double most = 1;
        for (const Curve& curve : curves_) {
            for (const auto& [step, value] : curve.points) {
                least = (std::min)(least, value > 0 ? value : least);
                most = (std::max)(most, value);
            }
        }
        lowest_power_ = (std::max)(std::floor(std::log10(least)), -6.0);
        powers_ = (std::max)(std::ceil(std::log10(most)) - lowest_power_, 1.0);
    }

    void draw(const char* unit) {
        for (int power = 0; power <= static_cast<int>(powers_); ++power) {
            const double value = std::pow(10.0, lowest_power_ + power);
            svg_.line({at(0, value), at(total_steps_, value)}, R"(stroke="#dddddd")");
            svg_.text({left_ - 6, at(0, value).y + 4}, message(value, unit), R"(text-anchor="end")");
        }
        for (Index quarter = 0; quarter <= 4; ++quarter) {
            const Index step = total_steps_ * quarter / 4;
            svg_.text({at(step, 1).x, bottom + 18}, quarter == 0 ? "step 0" : message(step), R"(text-anchor="middle")");
        }
        for (std::size_t index = 0; index < curves_.size(); ++index) {
            draw_curve(curves_[index], left_ + 190 * static_cast<Index>(index));
        }
    }

private:
    static constexpr Index width = 400;
    static constexpr Index height = 280;
    static constexpr Index bottom = 320;

    [[nodiscard]] SvgPoint at(Index step, double value) const {
        const double rise = value > 0 ? (std::max)(std::log10(value) - lowest_power_, 0.0) / powers_ : 0;
        return {left_ + width * step / total_steps_, bottom - std::llround(rise * height)};
    }

    void draw_curve(const Curve& curve, Index legend_x) {
        std::vector<SvgPoint> points;
        const std::string fill = message("fill=\"", curve.colour, "\"");
        for (const auto& [step, value] : curve.points) {
            points.push_back(at(step, value));
            svg_.rectangle({points.back().x - 2, points.back().y - 2, 4, 4}, fill, message("step ", step, ": ", value));
        }
        if (!points.empty()) {
            svg_.line(points, message("stroke-width=\"2\" stroke=\"", curve.colour, "\""));
            svg_.text({legend_x, 24}, curve.name, fill + R"( font-weight="bold")");
        }
    }

    Svg& svg_;
    Index left_;
    Index total_steps_;
    std::vector<Curve> curves_;
    double lowest_power_ = 0;
    double powers_ = 1;
};

}  // namespace runeline::detail
