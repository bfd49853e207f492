// Checks what a call is given against a program's inputs, and copies typed feeds to the device.
#pragma once

#include "runeline/program/detail/engine.hpp"

namespace runeline::detail {

/// The shape of [N, C, H, W], [N, T, C] or [N, C].
inline Shape shape_of_extents(const Extents& extents) {
    if (extents.rank() == 4) {
        return {extents[0], extents[1], extents[2], extents[3]};
    }
    return {extents[0], extents[extents.rank() - 1], 1, extents.rank() == 3 ? extents[1] : 1};
}

inline bool takes_extents(const Input& input, const Extents& extents) {
    constexpr std::array<int, 3> rank_of_kind{4, 3, 2};
    if (extents.rank() != rank_of_kind[static_cast<std::size_t>(input.kind)]) {
        return false;
    }
    const Shape shape = shape_of_extents(extents);
    const auto fits = [](Index extent, Index wanted) { return wanted == 0 || extent == wanted; };
    return fits(shape.c, input.channels) && fits(shape.h, input.height) && fits(shape.w, input.width);
}

/// The shape of a batch of floats for a program's only input.
inline Shape shape_of_batch(const Program& program, const Extents& extents) {
    const InputPort& port = program.inputs[0];
    require(program.inputs.size() == 1, "the model takes ", program.inputs.size(),
            " inputs; give the runner a list of them");
    require(port.element == DataType::float32, "the model's input holds ", to_string(port.element),
            "; give the runner a list of one view");
    if (!takes_extents(port.form, extents)) {
        throw_invalid("the model's input must be ", input_text(port.form), ", got ", extents_text(extents));
    }
    return shape_of_extents(extents);
}

inline Shape shape_of_feed(const InputPort& port, const Feed& feed) {
    Extents extents = feed.extents;
    if (port.odd_rank == extents.rank()) {
        const Index rows = extents.rank() == 0 ? 1 : extents[0];
        extents = {rows, rows == 0 ? port.form.channels : extents.elements() / rows};
    }
    if (!takes_extents(port.form, extents)) {
        throw_invalid("the model's input ", in_quotes(port.name), " must be ", input_text(port.form), ", got ",
                      extents_text(feed.extents));
    }
    return shape_of_extents(extents);
}

/// No `widths` means that every sample is as wide as the batch.
inline void check_widths(const Program& program, const Shape& batch, std::span<const std::int32_t> widths) {
    require(program.input().kind != Kind::vector || widths.empty(), "the model takes vectors, which have no widths");
    require(widths.empty() || count_of(widths) == batch.n, "got ", widths.size(), " widths for a batch of ", batch.n);
    for (std::size_t sample = 0; sample < widths.size(); ++sample) {
        require(widths[sample] >= 0 && widths[sample] <= batch.w, "sample ", sample, " has a width of ", widths[sample],
                ", but the batch is ", batch.w, " wide");
    }
}

/// Whether the batch has padding that the program's strided operations would take for values.
/// @throws InvalidInput if it has, and the samples cannot run one by one either.
inline bool must_run_alone(const Program& program, const Call& call, std::span<const std::int32_t> widths) {
    const auto narrower = std::find_if(widths.begin(), widths.end(), [&](Index width) { return width < call.input.w; });
    if (!program.strided || narrower == widths.end()) {
        return false;
    }
    const char* obstacle = call.loss != nullptr ? "training takes the batch as a whole" : nullptr;
    obstacle = program.outputs.size() > 1 ? "the graph has several outputs" : obstacle;
    obstacle = !program.divisible && call.input.n > 1 ? "the graph may mix its samples" : obstacle;
    obstacle = program.input().width != 0 ? "the graph takes one width only" : obstacle;
    if (obstacle != nullptr) {
        throw_invalid("sample ", narrower - widths.begin(), " is narrower than its batch, and an imported graph would ",
                      "see the padding. It cannot run alone, since ", obstacle, "; batch only samples of one width");
    }
    return true;
}

/// Walks a feed's elements in the order in which the device holds them, which for an image has the channels last.
class FeedCursor {
public:
    FeedCursor(const Feed& feed, Index first_sample) : extents_(feed.extents), strides_(feed.strides) {
        if (extents_.rank() == 4) {
            extents_ = {feed.extents[0], feed.extents[2], feed.extents[3], feed.extents[1]};
            strides_ = {feed.strides[0], feed.strides[2], feed.strides[3], feed.strides[1]};
        }
        offset_ = extents_.rank() == 0 ? 0 : first_sample * strides_[0];
    }

    /// The offset of the next element.
    Index next() {
        const Index current = offset_;
        for (int axis = extents_.rank() - 1; axis >= 0; --axis) {
            offset_ += strides_[axis];
            if (++position_[to_size(axis)] < extents_[axis]) {
                break;
            }
            offset_ -= std::exchange(position_[to_size(axis)], 0) * strides_[axis];
        }
        return current;
    }

private:
    Extents extents_;
    Extents strides_;
    std::array<Index, max_rank> position_{};
    Index offset_ = 0;
};

/// @throws InvalidInput if an element does not survive its conversion to an input's integer type.
inline void check_exact(const InputPort& port, const Feed& feed, Index offset, Index converted) {
    const bool is_exact = is_integer(feed.type)
                              ? load_as<Index>(feed.data, feed.type, offset) == converted
                              : load_as<float>(feed.data, feed.type, offset) == static_cast<float>(converted);
    if (!is_exact) {
        throw_invalid("the model's input ", in_quotes(port.name), " takes ", to_string(port.element), ", and got ",
                      load_as<float>(feed.data, feed.type, offset));
    }
}

/// Copies a feed's samples from `first_sample` on into `target`, converting them to its type.
inline void upload_feed(const AnyDevice& device, const InputPort& port, const Feed& feed, Index first_sample,
                        const AnyTensor& target) {
    constexpr Index chunk_length = 4096;
    alignas(Index) std::array<std::byte, chunk_length * sizeof(Index)> chunk;
    const std::size_t bytes = bytes_of(target.type);
    FeedCursor cursor(feed, first_sample);
    for (Index first = 0; first < target.shape.elements(); first += chunk_length) {
        const Index count = (std::min)(target.shape.elements() - first, chunk_length);
        for (Index index = 0; index < count; ++index) {
            const Index offset = cursor.next();
            convert_element(feed.data, feed.type, offset, chunk.data(), target.type, index);
            if (is_integer(target.type) && feed.type != target.type) {
                check_exact(port, feed, offset, load_as<Index>(chunk.data(), target.type, index));
            }
        }
        device.upload(static_cast<std::byte*>(target.data) + to_size(first) * bytes, chunk.data(),
                      to_size(count) * bytes);
    }
}

}  // namespace runeline::detail
