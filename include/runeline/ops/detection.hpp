// What a single-shot detector's input and output mean, the same on every device.
//
// Devices overload `scale_pictures(device, images, input)`, which writes the network's input from pictures of any size.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "runeline/ops/detail/line_scaling.hpp"

namespace runeline {

/// A labelled box in a picture. The edges are in the picture's pixels, from its top left corner, and may lie outside
/// it.
struct Detection {
    /// The object's class, from 1; class 0 is the background.
    int label = 0;
    float score = 0;
    float left = 0;
    float top = 0;
    float right = 0;
    float bottom = 0;

    /// The box, rounded outwards to whole pixels.
    [[nodiscard]] Box box() const {
        const auto whole = [](float edge) { return static_cast<Index>(std::fmin(std::fmax(edge, -1e9F), 1e9F)); };
        const Index x = whole(std::floor(left));
        const Index y = whole(std::floor(top));
        return {x, y, whole(std::ceil(right)) - x, whole(std::ceil(bottom)) - y};
    }
};

/// Which of a network's candidates become detections, in the order in which the rules apply.
struct Selection {
    /// A candidate needs a higher score.
    float threshold = 0.25F;
    /// The best of each class that go on.
    int per_class = 100;
    /// A candidate whose intersection over union with a better one of its class is larger is dropped.
    float overlap = 0.45F;
    /// The best of all classes that are returned.
    int most = 100;
};

namespace detail {

/// A default box, in shares of the picture's sides.
struct Prior {
    float x = 0;
    float y = 0;
    float width = 0;
    float height = 0;
};

/// A box in shares of the picture's sides.
struct Corners {
    float left = 0;
    float top = 0;
    float right = 0;
    float bottom = 0;

    /// Centre-size coding, with variances of 0.1 for the centre and 0.2 for the size.
    RUNELINE_HOST_DEVICE static Corners decode(const Prior& prior, const float* code) {
        const float x = prior.x + 0.1F * code[0] * prior.width;
        const float y = prior.y + 0.1F * code[1] * prior.height;
        const float half_width = expf(0.2F * code[2]) * prior.width * 0.5F;
        const float half_height = expf(0.2F * code[3]) * prior.height * 0.5F;
        return {x - half_width, y - half_height, x + half_width, y + half_height};
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE float area() const { return (right - left) * (bottom - top); }

    /// Whether the intersection over the union is more than `share`.
    [[nodiscard]] RUNELINE_HOST_DEVICE bool overlaps(const Corners& other, float share) const {
        const Corners common{greater(left, other.left), greater(top, other.top), lesser(right, other.right),
                             lesser(bottom, other.bottom)};
        return common.left < common.right && common.top < common.bottom &&
               common.area() > share * (area() + other.area() - common.area());
    }
};

/// A detection with its box in shares. Of two with equal scores, the lower class comes first, then the lower prior.
struct Finding {
    float score = 0;
    int label = 0;
    Corners corners;
};

/// A picture's output holds four numbers for each prior's box, and then each prior's logits.
struct DetectionLayout {
    Index priors = 0;
    Index classes = 0;

    [[nodiscard]] RUNELINE_HOST_DEVICE Index floats() const { return priors * (4 + classes); }

    /// Writes one prior's softmax into `scores`, which is [class][prior].
    RUNELINE_HOST_DEVICE void write_scores(const float* output, Index prior, float* scores) const {
        const float* logits = output + 4 * priors + prior * classes;
        float largest = logits[0];
        for (Index label = 1; label < classes; ++label) {
            largest = greater(largest, logits[label]);
        }
        float sum = 0;
        for (Index label = 0; label < classes; ++label) {
            sum += scores[label * priors + prior] = expf(logits[label] - largest);
        }
        for (Index label = 0; label < classes; ++label) {
            scores[label * priors + prior] /= sum;
        }
    }
};

/// The two inputs around one output of bilinear scaling.
struct Neighbours {
    RUNELINE_HOST_DEVICE Neighbours(Index output, Index outputs, Index inputs) {
        const Index twice_centre = greater<Index>((2 * output + 1) * inputs - outputs, 0);
        first = twice_centre / (2 * outputs);
        second = lesser(first + 1, inputs - 1);
        share = static_cast<float>(twice_centre % (2 * outputs)) / static_cast<float>(2 * outputs);
    }

    [[nodiscard]] RUNELINE_HOST_DEVICE float blend(float at_first, float at_second) const {
        return at_first + (at_second - at_first) * share;
    }

    Index first = 0;
    Index second = 0;
    float share = 0;
};

/// One pixel of the input: blue, green and red in [-1, 1]. Scaling is bilinear without smoothing and rounds to whole
/// levels, as in the Caffe and OpenCV pipelines that such models are trained and used in.
template <class Space>
RUNELINE_HOST_DEVICE void write_detector_pixel(const PitchedImage<Space>& image, const Neighbours& rows,
                                               const Neighbours& columns, float* target) {
    const Index step = channels_of(image.format);
    for (Index channel = 0; channel < 3; ++channel) {
        const auto in_row = [&](const std::uint8_t* row) {
            return columns.blend(channel_value(row + columns.first * step, image.format, PixelFormat::bgr, channel),
                                 channel_value(row + columns.second * step, image.format, PixelFormat::bgr, channel));
        };
        const float level = floorf(rows.blend(in_row(image.row(rows.first)), in_row(image.row(rows.second))) + 0.5F);
        target[channel] = (level - 127.5F) * (1 / 127.5F);
    }
}

/// One row of the input, for which `columns` pixels are wanted.
inline void write_detector_row(const ImageView& image, const Neighbours& rows, Index columns, float* target) {
    for (Index x = 0; x < columns; ++x) {
        write_detector_pixel(image, rows, Neighbours(x, columns, image.width), target + 3 * x);
    }
}

/// Turns outputs in `Space` into findings on the host, best first. Each space specialises it, with a constructor from
/// `(device, priors, classes, selection)`, `select(device, outputs, pictures)` and `findings(picture)`.
template <class Space>
class Selector;

}  // namespace detail
}  // namespace runeline
