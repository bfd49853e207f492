// Two sums per channel over the pixels that are not padding: bias gradients, batch-norm, depthwise weight gradients.
//
// Threads sum in float over short runs, and everything after that is in double, in a fixed order.
#pragma once

#include "runeline/cuda/detail/ops/pixelwise.cuh"
#include "runeline/cuda/detail/simt/collectives.cuh"

namespace runeline::detail::gpu {

struct ChannelSumsPolicy {
    static constexpr int threads = 256;
    /// Chunks grow longer once there are `most_chunks` of them.
    static constexpr Index chunk_pixels = 128;
    static constexpr Index most_chunks = 256;
};

struct alignas(16) Totals {
    double first;
    double second;
};

/// The state of a thread whose sums need no special care.
template <int Width>
struct PlainSums {
    Pack<Width> first{};
    Pack<Width> second{};

    [[nodiscard]] RUNELINE_DEVICE Totals totals(int index) const { return {first[index], second[index]}; }
};

/// The number of blocks that share the pixels of one channel.
inline Index chunks_for(Index pixels) {
    return std::clamp<Index>(divide_up(pixels, ChannelSumsPolicy::chunk_pixels), 1, ChannelSumsPolicy::most_chunks);
}

/// A slice is a separate set of sums over the same pixels, such as one tap's.
inline Index partial_totals_count(const Shape& shape, Index slices = 1) {
    return slices * shape.c * chunks_for(shape.pixels());
}

/// A block's threads form rows of `lanes`, each lane with `Width` channels and each row with pixels of its own.
/// `Terms` has a type `State<Width>` and `add(state, place, slice)`.
template <int Width, class Terms>
struct SumChunks {
    static constexpr int threads = ChannelSumsPolicy::threads;

    PixelGrid grid;
    int lanes;
    Divisor chunks;
    Divisor channel_blocks;
    /// [slice][channel][chunk]
    Totals* partials;
    Terms terms;

    RUNELINE_DEVICE void operator()() const {
        const Division chunk = chunks.divide(block_index());
        const Division slice = channel_blocks.divide(chunk.quotient);
        const int first_channel = slice.remainder * lanes * Width;
        const int channel = first_channel + thread_index() % lanes * Width;
        const int rows = threads / lanes;
        typename Terms::template State<Width> state;
        const int end = channel < grid.channels ? grid.count : 0;
        for (int pixel = chunk.remainder * rows + thread_index() / lanes; pixel < end; pixel += chunks.value() * rows) {
            if (const Place place = grid.place(pixel, channel); !grid.is_padding(place)) {
                terms.add(state, place, slice.quotient);
            }
        }
        const Totals totals = sum_rows(state);
        const int own_channel = first_channel + thread_index() % lanes * Width + thread_index() / lanes;
        if (thread_index() < lanes * Width && own_channel < grid.channels) {
            partials[(Index{slice.quotient} * grid.channels + own_channel) * chunks.value() + chunk.remainder] = totals;
        }
    }

    /// Row r, for r below `Width`, gets the block's totals of each lane's r-th channel.
    template <class State>
    [[nodiscard]] RUNELINE_DEVICE Totals sum_rows(const State& state) const {
        __shared__ Array<Totals, (threads + warp_size) * Width> shared;
        const int pitch = threads + lanes;
#pragma unroll
        for (int index = 0; index < Width; ++index) {
            shared[index * pitch + thread_index()] = state.totals(index);
        }
        __syncthreads();
        Totals totals{};
        const int end = thread_index() < lanes * Width ? threads : 0;
        for (int source = thread_index() % lanes; source < end; source += lanes) {
            const Totals part = shared[thread_index() / lanes * pitch + source];
            totals = {totals.first + part.first, totals.second + part.second};
        }
        return totals;
    }
};

/// One warp per slice and channel. Calls `use(slice, channel, totals)` once for each.
template <class Use>
struct ReducePartialSums {
    static constexpr int threads = warp_size;

    Divisor channels;
    int chunks;
    const Totals* partials;
    Use use;

    RUNELINE_DEVICE void operator()() const {
        Totals totals{};
        for (int chunk = thread_index(); chunk < chunks; chunk += threads) {
            const Totals part = partials[Index{block_index()} * chunks + chunk];
            totals = {totals.first + part.first, totals.second + part.second};
        }
        totals = {reduce_in_warp<Sum>(totals.first), reduce_in_warp<Sum>(totals.second)};
        if (thread_index() == 0) {
            const Division slice = channels.divide(block_index());
            use(slice.quotient, slice.remainder, totals);
        }
    }
};

template <int Width, class Terms>
void sum_chunks(const Cuda<>& device, const PixelGrid& grid, Index slices, Totals* partials, const Terms& terms) {
    const int lanes = power_of_two_for(grid.channels / Width, 1, warp_size);
    const Index channel_blocks = divide_up(grid.channels / Width, lanes);
    const Index chunks = chunks_for(grid.count);
    launch(device, slices * channel_blocks * chunks,
           SumChunks<Width, Terms>{grid, lanes, Divisor(chunks), Divisor(channel_blocks), partials, terms});
}

/// `partials` has room for `partial_totals_count`.
template <class Terms, class Use>
void sum_channels(const Cuda<>& device, const InTensor& tensor, Index slices, Totals* partials, const Terms& terms,
                  const Use& use) {
    const PixelGrid grid(tensor);
    if (grid.channels % 4 == 0) {
        sum_chunks<4>(device, grid, slices, partials, terms);
    } else {
        sum_chunks<1>(device, grid, slices, partials, terms);
    }
    launch(device, slices * grid.channels,
           ReducePartialSums<Use>{Divisor(grid.channels), narrow(chunks_for(grid.count)), partials, use});
}

struct ValueTerms {
    template <int Width>
    using State = PlainSums<Width>;

    const float* values;

    template <int Width>
    RUNELINE_DEVICE void add(PlainSums<Width>& sums, const Place& place, int /*slice*/) const {
        const Pack<Width> value = load<Width>(values + place.offset);
        sums.first = pack_of<Width>([&](int index) { return sums.first[index] + value[index]; });
    }
};

/// Adds the first sum to a gradient of [channel][slice].
struct AddToGradient {
    float* gradient;
    int slices;

    RUNELINE_DEVICE void operator()(int slice, int channel, const Totals& totals) const {
        gradient[Index{channel} * slices + slice] += static_cast<float>(totals.first);
    }
};

template <class Engine>
void add_bias_gradient(const Cuda<Engine>& device, const InTensor& output_gradient, float* gradient, Totals* partials) {
    sum_channels(device, output_gradient, 1, partials, ValueTerms{output_gradient.data}, AddToGradient{gradient, 1});
}

}  // namespace runeline::detail::gpu
