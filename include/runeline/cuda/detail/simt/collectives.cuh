// Reductions and sorting that a whole warp or block does together, in an order that never varies.
#pragma once

#include "runeline/cuda/detail/simt/launch.cuh"

namespace runeline::detail::gpu {

inline constexpr unsigned all_lanes = 0xFFFFFFFFU;

struct Sum {
    template <class T>
    RUNELINE_DEVICE T operator()(T first, T second) const {
        return first + second;
    }
};

/// Ignores an operand that is NaN.
struct Maximum {
    RUNELINE_DEVICE float operator()(float first, float second) const { return fmaxf(first, second); }
};

struct Minimum {
    RUNELINE_DEVICE float operator()(float first, float second) const { return fminf(first, second); }

    template <class T>
    RUNELINE_DEVICE T operator()(T first, T second) const {
        return lesser(first, second);
    }
};

/// Combines one value per lane. Every lane gets the result.
template <class Combine, class T>
RUNELINE_DEVICE T reduce_in_warp(T value) {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value = Combine{}(value, __shfl_xor_sync(all_lanes, value, distance));
    }
    return value;
}

/// Combines one value per warp. Every thread gets the result, and it is a barrier.
template <class Combine, class T>
RUNELINE_DEVICE T reduce_across_warps(T value) {
    __shared__ Array<T, warp_size> parts;
    __syncthreads();
    if (lane_index() == 0) {
        parts[warp_index()] = value;
    }
    __syncthreads();
    T result = parts[0];
    for (int warp = 1; warp < block_size() / warp_size; ++warp) {
        result = Combine{}(result, parts[warp]);
    }
    return result;
}

template <class Combine, class T>
RUNELINE_DEVICE T reduce_in_block(T value) {
    return reduce_across_warps<Combine>(reduce_in_warp<Combine>(value));
}

/// Leaves lane L with the sum of all lanes' `values[L]`. Each step halves what a lane carries, so it takes 31 shuffles
/// where 32 separate reductions take 160.
template <int Half = warp_size / 2>
RUNELINE_DEVICE float sum_transposed(Array<float, warp_size>& values) {
    if constexpr (Half == 0) {
        return values[0];
    } else {
        const bool upper = (lane_index() & Half) != 0;
#pragma unroll
        for (int index = 0; index < Half; ++index) {
            const float low = values[index];
            const float high = values[index + Half];
            values[index] = (upper ? high : low) + __shfl_xor_sync(all_lanes, upper ? low : high, Half);
        }
        return sum_transposed<Half / 2>(values);
    }
}

/// A bitonic sort that leaves the largest value in lane 0.
RUNELINE_DEVICE float sort_in_warp(float value) {
#pragma unroll
    for (int size = 2; size <= warp_size; size *= 2) {
#pragma unroll
        for (int distance = size / 2; distance > 0; distance /= 2) {
            const float other = __shfl_xor_sync(all_lanes, value, distance == size / 2 ? size - 1 : distance);
            value = (lane_index() & distance) == 0 ? fmaxf(value, other) : fminf(value, other);
        }
    }
    return value;
}

/// Each thread counts the entries ahead of its own. All read the same entry at once, so no banks conflict.
template <class List>
RUNELINE_DEVICE void sort_by_rank(List& list, int count) {
    const bool has_entry = thread_index() < count;
    typename List::Entry entry{};
    int rank = 0;
    if (has_entry) {
        entry = list.get(thread_index());
        for (int other = 0; other < count; ++other) {
            rank += list.precedes(list.get(other), entry) ? 1 : 0;
        }
    }
    __syncthreads();
    if (has_entry) {
        list.set(rank, entry);
    }
    __syncthreads();
}

/// One step of a bitonic sort in which every exchange runs the same way, so entries past `count` need not exist.
template <class List>
RUNELINE_DEVICE void exchange_pairs(List& list, int count, int distance, int partner_mask) {
    for (int pair = thread_index(); pair < count; pair += block_size()) {
        const int first = 2 * pair - (pair & (distance - 1));
        const int second = first ^ partner_mask;
        if (first >= count) {
            break;
        }
        if (second < count) {
            const typename List::Entry one = list.get(first);
            const typename List::Entry other = list.get(second);
            if (list.precedes(other, one)) {
                list.set(first, other);
                list.set(second, one);
            }
        }
    }
    __syncthreads();
}

/// Sorts a list in shared memory whose entries all differ. A barrier must come before it, and it ends with one.
template <class List>
RUNELINE_DEVICE void sort_in_block(List& list, int count) {
    if (count <= block_size()) {
        sort_by_rank(list, count);
        return;
    }
    for (int half = 1; half < count; half *= 2) {
        for (int distance = half; distance > 0; distance /= 2) {
            exchange_pairs(list, count, distance, distance == half ? 2 * half - 1 : distance);
        }
    }
}

}  // namespace runeline::detail::gpu
