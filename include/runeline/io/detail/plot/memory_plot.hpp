// Lays out the plot of a call's memory over time.
#pragma once

#include <bit>

#include "runeline/io/detail/svg.hpp"
#include "runeline/memory/trace.hpp"

namespace runeline::detail {

/// Steps run across and bytes up. Each buffer is a box over its life, at its offset.
class TracePlot {
public:
    explicit TracePlot(const Trace& trace)
        : trace_(trace),
          step_width_(std::max<Index>(1000 / std::max<Index>(count_of(trace.steps), 1), 16)),
          svg_(std::max<Index>(x_of(trace.steps.size()) + 20, 1100), bottom + 150) {
        top_bytes_ = std::max<std::size_t>({trace.peak_held_bytes(), trace.peak_live_bytes(), 1});
        for (const PlannedBuffer& buffer : trace.buffers) {
            top_bytes_ = (std::max)(top_bytes_, buffer.offset + buffer.bytes);
        }
    }

    RUNELINE_COLD std::string draw(std::string_view title) && {
        svg_.text({left, 22}, title, R"(font-size="15" font-weight="bold")");
        svg_.text({left, 42},
                  message("Solid: live, at most ", bytes_text(trace_.peak_live_bytes()), ". Dashed: held, at most ",
                          bytes_text(trace_.peak_held_bytes()), ". The weights take ", bytes_text(trace_.weights_bytes),
                          " more. Activations are blue, gradients orange, row bands green and workspaces grey."));
        draw_axes();
        for (const PlannedBuffer& buffer : trace_.buffers) {
            if (buffer.bytes != 0) {
                draw_buffer(buffer);
            }
        }
        draw_curve(&TracedStep::held_bytes, R"(stroke="#b3261e" stroke-width="2" stroke-dasharray="7 4")");
        draw_curve(&TracedStep::live_bytes, R"(stroke="#10243e" stroke-width="2")");
        return svg_.finish();
    }

private:
    static constexpr Index left = 80;
    static constexpr Index bottom = 540;
    static constexpr Index height = 480;

    [[nodiscard]] Index x_of(std::size_t step) const {
        return left + static_cast<Index>((std::min)(step, trace_.steps.size())) * step_width_;
    }

    [[nodiscard]] Index y_of(std::size_t bytes) const {
        return bottom - std::llround(static_cast<double>(bytes) / static_cast<double>(top_bytes_) * height);
    }

    void draw_axes() {
        const std::size_t tick = std::bit_ceil(top_bytes_ / 9 + 1);
        for (std::size_t bytes = 0; bytes <= top_bytes_; bytes += tick) {
            svg_.line({{left, y_of(bytes)}, {x_of(trace_.steps.size()), y_of(bytes)}}, R"(stroke="#dddddd")");
            svg_.text({left - 6, y_of(bytes) + 4}, bytes == 0 ? "0" : bytes_text(bytes), R"(text-anchor="end")");
        }
        for (std::size_t step = 0; step < trace_.steps.size(); ++step) {
            const TracedStep& traced = trace_.steps[step];
            svg_.text({x_of(step) + step_width_ / 2 + 3, bottom + 8},
                      traced.name + (traced.type.ends_with(" backward") ? " back" : ""),
                      R"(text-anchor="end" font-size="10")", -70);
        }
    }

    static const char* colour_of(const std::string& name) {
        if (name.ends_with(" gradient")) {
            return "#f6c9a0";
        }
        if (name.ends_with(" workspace") || name.ends_with(" packed weights")) {
            return "#d9d9d9";
        }
        return name.ends_with(" band") ? "#b9e0a5" : "#b5d3f0";
    }

    /// A name runs along the box's longer side. One that fits neither way shows only under the pointer.
    void draw_buffer(const PlannedBuffer& buffer) {
        const Index x = x_of(buffer.first_step);
        const Index y = y_of(buffer.offset + buffer.bytes);
        const Box box{x, y, x_of(buffer.last_step + 1) - x, std::max<Index>(y_of(buffer.offset) - y, 1)};
        svg_.rectangle(box, message(R"(stroke="#5a6b7d" stroke-width="0.5" fill=")", colour_of(buffer.name), "\""),
                       message(buffer.name, ": ", bytes_text(buffer.bytes)));
        const bool upright = box.height > box.width;
        const Index letters = std::max<Index>(count_of(buffer.name), 1);
        const Index size = std::min<Index>(
            {11, (std::min)(box.width, box.height) - 1, (std::max)(box.width, box.height) * 7 / (4 * letters)});
        if (size >= 5) {
            const SvgPoint centre{x + box.width / 2 + (upright ? size / 3 : 0),
                                  y + box.height / 2 + (upright ? 0 : size / 3)};
            svg_.text(centre, buffer.name, message(R"(text-anchor="middle" font-size=")", size, "\""),
                      upright ? -90 : 0);
        }
    }

    void draw_curve(std::size_t TracedStep::*bytes, std::string_view style) {
        std::vector<SvgPoint> points;
        for (std::size_t step = 0; step < trace_.steps.size(); ++step) {
            points.push_back({x_of(step), y_of(trace_.steps[step].*bytes)});
            points.push_back({x_of(step + 1), points.back().y});
        }
        svg_.line(points, style);
    }

    const Trace& trace_;
    Index step_width_;
    Svg svg_;
    std::size_t top_bytes_ = 1;
};

}  // namespace runeline::detail
