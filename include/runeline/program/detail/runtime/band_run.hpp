// Runs a convolution and its follower in turns on bands of rows, so that the tensor between them never exists whole.
//
// Rows of one sample are a dense tensor of their own, so any device's ordinary kernels serve, with less padding.
#pragma once

#include "runeline/program/detail/passes/band.hpp"

namespace runeline::detail {

/// The buffer that stands in for a tensor of the shape `middle`. It never shrinks as an extent grows.
inline std::size_t band_bytes(const BandRule& rule, const Shape& middle, DataType type, const Descriptor& follower) {
    const std::size_t row_bytes = to_size(middle.w * middle.c) * bytes_of(type);
    const std::size_t whole = to_size(middle.n * middle.h) * row_bytes;
    const Index least_rows = (std::min)(rows_of(follower).span(), middle.h);
    return (std::min)(whole, (std::max)({rule.least_bytes, whole / rule.most_bands, to_size(least_rows) * row_bytes}));
}

inline Index row_bytes_of(const AnyTensor& tensor) {
    return tensor.shape.w * tensor.shape.c * static_cast<Index>(bytes_of(tensor.type));
}

inline AnyTensor output_of(const AnyForward& call) {
    return {call.output.data, call.output_type, call.output.shape, call.output.widths, call.output.host_widths};
}

/// Rows [begin, end) of one sample, or all the rows of several.
struct Band {
    Index sample = 0;
    Index samples = 1;
    Index begin = 0;
    Index end = 0;

    [[nodiscard]] AnyTensor of(const AnyTensor& whole) const { return at(whole, sample * whole.shape.h + begin); }

    /// The band as a tensor whose values start so many rows into the memory of `whole`.
    [[nodiscard]] AnyTensor at(const AnyTensor& whole, Index rows) const {
        const Index skipped = whole.widths == nullptr ? 0 : sample;
        return {static_cast<std::byte*>(whole.data) + rows * row_bytes_of(whole),
                whole.type,
                {samples, whole.shape.c, end - begin, whole.shape.w},
                whole.widths + skipped,
                whole.host_widths + skipped};
    }
};

/// The input rows under a band of an operation's output, and the operation that makes that band from them alone.
struct BandSource {
    BandSource(const Descriptor& whole, const Band& output, Index input_rows) : descriptor(whole), band(output) {
        Window& rows = *rows_in(descriptor);
        const Index first = rows.source(output.begin, 0);
        band.begin = std::max<Index>(first, 0);
        band.end =
            output.samples > 1 ? input_rows : (std::min)(rows.source(output.end - 1, 0) + rows.span(), input_rows);
        rows.pad_before = band.begin - first;
        rows.pad_after = band.end == input_rows ? rows.pad_after : 0;
    }

    Descriptor descriptor;
    Band band;
};

/// The two calls have the whole shapes, but the tensor between them has only `bytes` of memory.
struct BandedPair {
    const Target& target;
    const Descriptor& leader;
    AnyForward leading;
    AnyTensor leader_input;
    const Descriptor& follower;
    AnyForward following;
    std::size_t bytes;

    void run() const {
        const Shape& middle = leading.output.shape;
        const Shape& output = following.output.shape;
        if (output.pixels() == 0) {
            return;
        }
        const Window window = rows_of(follower);
        const auto room = static_cast<Index>(bytes) / row_bytes_of(output_of(leading));
        const Index samples = std::max<Index>(room / middle.h, 1);
        const Index rows = room >= middle.h ? output.h : (room - window.span()) / window.stride + 1;
        for (Index sample = 0; sample < output.n; sample += samples) {
            Band held;
            for (Index row = 0; row < output.h; row += rows) {
                held = write({sample, (std::min)(samples, output.n - sample), row, (std::min)(row + rows, output.h)},
                             held);
            }
        }
    }

    /// Writes one band of the output. Returns the rows that the buffer holds afterwards.
    [[nodiscard]] Band write(const Band& output, const Band& held) const {
        const Index row_floats = row_bytes_of(output_of(leading)) / Index{sizeof(float)};
        const BandSource middle(follower, output, leading.output.shape.h);
        float* const buffer = leading.output.data;
        // Rows that the last band computed too move to the front, in pieces that do not overlap their old place.
        const Index kept = std::max<Index>(held.end - middle.band.begin, 0);
        const Index shift = middle.band.begin - held.begin;
        for (Index row = 0; row < kept && shift > 0; row += shift) {
            target.device.copy(buffer + row * row_floats, buffer + (row + shift) * row_floats,
                               (std::min)(shift, kept - row) * row_floats);
        }
        if (const Band fresh{output.sample, output.samples, middle.band.begin + kept, middle.band.end};
            fresh.begin < fresh.end) {
            const BandSource input(leader, fresh, leading.input.shape.h);
            run_part(input.descriptor, leading, input.band.of(leader_input), fresh.at(output_of(leading), kept));
        }
        run_part(middle.descriptor, following, middle.band.at(output_of(leading), 0), output.of(output_of(following)));
        return middle.band;
    }

    void run_part(const Descriptor& descriptor, AnyForward call, const AnyTensor& input,
                  const AnyTensor& output) const {
        call.inputs = {&input, 1};
        call.input = input.as<const float>();
        call.output = output.as<float>();
        target.forward(descriptor, call);
    }
};

}  // namespace runeline::detail
