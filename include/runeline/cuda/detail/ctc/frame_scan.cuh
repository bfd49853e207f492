// The one pass over the scores: a block per frame checks it and finds its normaliser and its best classes.
//
// The row passes through registers. The threads' own maxima give a threshold that few scores reach, and only those few
// go to shared memory to be sorted.
#pragma once

#include <cfloat>

#include "runeline/cuda/detail/ctc/scores.cuh"
#include "runeline/cuda/detail/simt/collectives.cuh"

namespace runeline::detail::gpu {

struct FrameScanPolicy {
    static constexpr int threads = 256;
    /// A thread marks its waiting scores in the bits of one word.
    static constexpr int scores_per_thread = 32;
    /// The classes that shared memory holds before the list has to be trimmed.
    static constexpr int list_capacity = 1024;
    /// Every warp's loads start at a multiple of this.
    static constexpr std::size_t cache_line_bytes = 128;
    static constexpr int resident_float_blocks = 3;
    /// Unpacking 16-bit scores takes a few registers more than three blocks leave.
    static constexpr int resident_half_blocks = 2;
};

/// A larger key is a higher score, or the same score and a lower label.
using ClassKey = unsigned long long;

RUNELINE_DEVICE ClassKey key_of(float score, Label label) {
    const unsigned bits = __float_as_uint(score + 0.0F);
    const unsigned ordered = (bits >> 31U) != 0 ? ~bits : bits | 0x80000000U;
    return ClassKey{ordered} << 32U | ~static_cast<unsigned>(label);
}

RUNELINE_DEVICE RankedClass class_of(ClassKey key) {
    const auto ordered = static_cast<unsigned>(key >> 32U);
    return {__uint_as_float((ordered >> 31U) != 0 ? ordered & 0x7FFFFFFFU : ~ordered), static_cast<Label>(~key)};
}

/// A frame's candidate classes, in shared memory.
struct ClassList {
    using Entry = ClassKey;
    static constexpr int capacity = FrameScanPolicy::list_capacity;

    Array<ClassKey, capacity> keys;
    int count;

    [[nodiscard]] RUNELINE_DEVICE ClassKey get(int index) const { return keys[index]; }
    RUNELINE_DEVICE void set(int index, ClassKey key) { keys[index] = key; }
    static RUNELINE_DEVICE bool precedes(ClassKey one, ClassKey other) { return one > other; }

    /// False if the list is full.
    RUNELINE_DEVICE bool push(ClassKey key) {
        const int index = atomicAdd(&count, 1);
        if (index < capacity) {
            keys[index] = key;
        }
        return index < capacity;
    }

    /// Sorts the list and returns its length. A barrier must come before it.
    RUNELINE_DEVICE int sort() {
        const int length = lesser(count, capacity);
        sort_in_block(*this, length);
        return length;
    }

    /// Keeps the `keep` best of a full list, and returns the last of them.
    RUNELINE_DEVICE ClassKey trim(int keep) {
        sort();
        const ClassKey last = keys[keep - 1];
        if (thread_index() == 0) {
            count = keep;
        }
        __syncthreads();
        return last;
    }
};

/// A thread's scores from one stretch of a row. Neighbouring threads hold neighbouring 16 bytes.
template <class T>
struct ScoreChunk {
    static constexpr int pack = 16 / sizeof(T);
    static constexpr int packs = FrameScanPolicy::scores_per_thread / pack;

    /// `first` may be negative, so that every warp's loads start at a cache line whatever the row's address.
    RUNELINE_DEVICE ScoreChunk(const Scores<T>& scores, const T* row, int first)
        : first_label(first + thread_index() * pack) {
        Array<uint4, packs> words{};
#pragma unroll
        for (int index = 0; index < packs; ++index) {
            if (is_whole(scores, index)) {
                words[index] = *reinterpret_cast<const uint4*>(row + label(index * pack));
            }
        }
#pragma unroll
        for (int index = 0; index < packs; ++index) {
            if (is_whole(scores, index)) {
                unpack(words[index], index * pack);
            } else {
                read_singly(scores, row, index * pack);
            }
        }
    }

    [[nodiscard]] RUNELINE_DEVICE Label label(int index) const {
        return first_label + index / pack * pack * block_size() + index % pack;
    }

    [[nodiscard]] RUNELINE_DEVICE bool is_whole(const Scores<T>& scores, int index) const {
        return scores.class_stride == 1 && label(index * pack) >= 0 && label(index * pack) + pack <= scores.classes;
    }

    RUNELINE_DEVICE void unpack(const uint4& packed, int first) {
        const Array<unsigned, 4> words{{packed.x, packed.y, packed.z, packed.w}};
#pragma unroll
        for (int index = 0; index < pack; ++index) {
            if constexpr (std::is_same_v<T, float>) {
                values[first + index] = __uint_as_float(words[index]);
            } else {
                values[first + index] = to_float(T{static_cast<std::uint16_t>(words[index / 2] >> (index % 2 * 16))});
            }
        }
    }

    RUNELINE_DEVICE void read_singly(const Scores<T>& scores, const T* row, int first) {
#pragma unroll
        for (int index = first; index < first + pack; ++index) {
            const bool exists = label(index) >= 0 && label(index) < scores.classes;
            values[index] = exists ? to_float(row[label(index) * scores.class_stride]) : scores.impossible();
        }
    }

    Label first_label;
    Array<float, FrameScanPolicy::scores_per_thread> values;
};

/// What one thread has seen of a row.
struct RowTotals {
    float largest = -infinity;
    /// For logits, the sum of exp(score - largest). NaN once a score is NaN or below what its kind allows.
    float sum = 0;

    /// Returns the chunk's own maximum.
    template <class T>
    RUNELINE_DEVICE float add(const Scores<T>& scores, const ScoreChunk<T>& chunk) {
        float top = -infinity;
        bool sound = true;
#pragma unroll
        for (int index = 0; index < FrameScanPolicy::scores_per_thread; ++index) {
            top = fmaxf(top, chunk.values[index]);
            sound &= chunk.values[index] >= scores.impossible();
        }
        const float earlier = largest;
        largest = fmaxf(largest, top);
        if (scores.kind == ScoreKind::logits && largest > -infinity) {
            sum *= __expf(earlier - largest);
#pragma unroll
            for (int index = 0; index < FrameScanPolicy::scores_per_thread; ++index) {
                sum += __expf(chunk.values[index] - largest);
            }
        }
        sum = sound ? sum : not_a_number;
        return top;
    }

    /// Every thread of the block must call it.
    [[nodiscard]] RUNELINE_DEVICE FrameSummary summarize(ScoreKind kind) const {
        const float best = reduce_in_block<Maximum>(largest);
        const float total = reduce_in_block<Sum>(sum * __expf(largest - best));
        if (kind == ScoreKind::logits) {
            return {best, -logf(total)};
        }
        const bool linear = kind == ScoreKind::probabilities;
        const bool sound = !isnan(total) && best <= (linear ? 1.0F : 0.0F) + score_tolerance && (!linear || best > 0);
        return {best, sound ? (linear ? logf(best) : best) : not_a_number};
    }
};

template <class T>
struct ScanFrames {
    static constexpr int threads = FrameScanPolicy::threads;
    static constexpr int resident_blocks =
        std::is_same_v<T, float> ? FrameScanPolicy::resident_float_blocks : FrameScanPolicy::resident_half_blocks;

    Scores<T> scores;
    Divisor frames;
    /// A class to leave out of the best ones, or -1.
    Label excluded;
    ScannedFrames results;

    RUNELINE_DEVICE void operator()() const {
        __shared__ ClassList list;
        const auto [item, frame] = frames.divide(block_index());
        if (frame >= scores.frames_of(item)) {
            return;
        }
        if (thread_index() == 0) {
            list.count = 0;
        }
        const T* row = scores.row(item, frame);
        const auto head =
            static_cast<int>(reinterpret_cast<std::uintptr_t>(row) % FrameScanPolicy::cache_line_bytes / sizeof(T));
        RowTotals totals;
        float threshold = scores.kind == ScoreKind::probabilities ? 0x1p-149F : -FLT_MAX;
        for (int first = -head; first < scores.classes; first += block_size() * FrameScanPolicy::scores_per_thread) {
            const ScoreChunk<T> chunk(scores, row, first);
            threshold = fmaxf(threshold, threshold_from(totals.add(scores, chunk)));
            collect(chunk, row, threshold, list);
        }
        write(totals.summarize(scores.kind), list);
    }

    /// A score that enough classes reach: if each warp has its share of them at or above it, the block has them all.
    [[nodiscard]] RUNELINE_DEVICE float threshold_from(float own_maximum) const {
        const int wanted = results.keep + (excluded < 0 ? 0 : 1);
        if (wanted == 1) {
            return reduce_in_block<Maximum>(own_maximum);
        }
        const int share = (wanted * warp_size + block_size() - 1) / block_size();
        const float reached = __shfl_sync(all_lanes, sort_in_warp(own_maximum), lesser(share, warp_size) - 1);
        return reduce_across_warps<Minimum>(share <= warp_size ? reached : -infinity);
    }

    /// If the list fills up, as with many equal scores, it is trimmed, and the rest are read again and retried.
    RUNELINE_DEVICE void collect(const ScoreChunk<T>& chunk, const T* row, float threshold, ClassList& list) const {
        unsigned waiting = 0;
#pragma unroll
        for (int index = 0; index < FrameScanPolicy::scores_per_thread; ++index) {
            if (chunk.values[index] >= threshold && chunk.label(index) != excluded) {
                waiting |= list.push(key_of(chunk.values[index], chunk.label(index))) ? 0 : 1U << index;
            }
        }
        while (__syncthreads_or(waiting != 0 ? 1 : 0) != 0) {
            const ClassKey least = list.trim(results.keep);
            for (unsigned rest = waiting; rest != 0; rest &= rest - 1) {
                const int index = __ffs(static_cast<int>(rest)) - 1;
                const Label label = chunk.label(index);
                const ClassKey key = key_of(to_float(row[label * scores.class_stride]), label);
                waiting ^= key < least || list.push(key) ? 1U << index : 0;
            }
        }
    }

    RUNELINE_DEVICE void write(const FrameSummary& summary, ClassList& list) const {
        const int found = list.sort();
        for (int rank = thread_index(); rank < results.keep; rank += block_size()) {
            results.classes[Index{block_index()} * results.keep + rank] =
                rank < found ? class_of(list.get(rank)) : RankedClass{0, -1};
        }
        if (thread_index() == 0) {
            results.summaries[block_index()] = summary;
        }
    }
};

template <class T>
void scan_frames(const Cuda<>& device, const Scores<T>& scores, Index items, Label excluded,
                 const ScannedFrames& results) {
    constexpr Index widest_head = FrameScanPolicy::cache_line_bytes / sizeof(T);
    const Index for_one_chunk = divide_up(scores.classes + widest_head, FrameScanPolicy::scores_per_thread);
    const Index for_a_threshold = std::min<Index>(2 * Index{results.keep}, scores.classes / ScoreChunk<T>::pack);
    launch(device, items * scores.frames, ScanFrames<T>{scores, Divisor(scores.frames), excluded, results},
           power_of_two_for((std::max)(for_one_chunk, for_a_threshold), warp_size, ScanFrames<T>::threads));
}

}  // namespace runeline::detail::gpu
