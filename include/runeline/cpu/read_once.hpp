// One pass over an array, as the yardstick of a decoder's speed.
#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "runeline/cpu/detail/simd/vector.hpp"
#include "runeline/cpu/instruction_set.hpp"

namespace runeline {

/// How `read_once` goes through memory. Which is faster depends on the processor.
enum class ReadOrder { start_to_end, four_quarters };

namespace detail {

struct ReadOnce {
    /// Takes four vectors a step, `apart` floats from one another.
    template <class V>
    RUNELINE_INLINE static float run(const float* values, Index count, bool in_quarters) {
        constexpr float lowest = -std::numeric_limits<float>::infinity();
        const Index steps = count / (4 * V::width);
        const Index apart = in_quarters ? steps * V::width : V::width;
        V best(lowest);
        for (Index step = 0; step < steps; ++step) {
            const float* next = values + step * (in_quarters ? 1 : 4) * V::width;
            best = maximum(best, maximum(maximum(V::load(next), V::load(next + apart)),
                                         maximum(V::load(next + 2 * apart), V::load(next + 3 * apart))));
        }
        for (Index first = 4 * V::width * steps; first < count; first += V::width) {
            best = maximum(best, V::load(values + first, count - first, lowest));
        }
        return best.largest();
    }
};

}  // namespace detail

/// Reads the values with the widest vectors, on this thread, and gives the largest. None may be NaN.
template <class Lazy = void>
float read_once(std::span<const float> values, ReadOrder order = ReadOrder::start_to_end) {
    return detail::run_kernel<detail::ReadOnce>(best_instruction_set(), values.data(), detail::count_of(values),
                                                order == ReadOrder::four_quarters);
}

}  // namespace runeline
