// One frame of an LSTM or GRU cell for one sample, forward and backward, with all gates fused.
#pragma once

#include "runeline/cpu/detail/simd/math.hpp"
#include "runeline/ops/recurrence.hpp"

namespace runeline::detail {

/// The same vector of units in each of a cell's arrays, whose gates lie `hidden` floats apart.
template <class V>
struct Units {
    Index first = 0;
    Index hidden = 0;

    RUNELINE_INLINE V load(const float* array, Index gate = 0) const {
        return V::load(array + gate * hidden + first, hidden - first);
    }

    /// A null array reads as zeros, which is the state before the first frame.
    RUNELINE_INLINE V load_or_zero(const float* array) const { return array == nullptr ? V(0.0F) : load(array); }

    RUNELINE_INLINE void store(const V& value, float* array, Index gate = 0) const {
        value.store(array + gate * hidden + first, hidden - first);
    }
};

struct CellStep {
    Cell cell = Cell::lstm;
    Index hidden = 0;
    /// Comes in as W_ih x + b_ih and is left as the activated gates.
    float* gates = nullptr;
    /// W_hh h.
    const float* recurrent = nullptr;
    const float* recurrent_bias = nullptr;
    /// The LSTM's cell state or the GRU's output, one frame earlier; null on the first frame.
    const float* previous = nullptr;
    /// Receives the LSTM's cell state, or the GRU's W_hn h + b_hn.
    float* memory = nullptr;
    float* output = nullptr;

    /// The gates that do not wait for one another come first, in one loop whose iterations overlap.
    template <class V>
    RUNELINE_INLINE static void run(const CellStep call) {
        const bool is_lstm = call.cell == Cell::lstm;
        for (Index gate = 0; gate < (is_lstm ? 4 : 2); ++gate) {
            call.activate_gate<V>(gate, gate == 2 ? 2 : 1);
        }
        for (Units<V> units{0, call.hidden}; units.first < call.hidden; units.first += V::width) {
            const V previous = units.load_or_zero(call.previous);
            const V first = units.load(call.gates, 0);
            const V second = units.load(call.gates, 1);
            const V third = units.load(call.gates, 2);
            const V kept = is_lstm ? multiply_add(second, previous, first * third) : call.hidden_part(units, 2);
            const V squashed = hyperbolic_tangent(is_lstm ? kept : multiply_add(first, kept, third));
            units.store(kept, call.memory);
            if (is_lstm) {
                units.store(units.load(call.gates, 3) * squashed, call.output);
            } else {
                units.store(squashed, call.gates, 2);
                units.store(multiply_add(second, previous - squashed, squashed), call.output);
            }
        }
    }

private:
    template <class V>
    [[nodiscard]] RUNELINE_INLINE V hidden_part(const Units<V>& units, Index gate) const {
        return units.load(recurrent, gate) + units.load(recurrent_bias, gate);
    }

    /// A `gain` of 1 gives the sigmoid, and 2 the hyperbolic tangent.
    template <class V>
    RUNELINE_INLINE void activate_gate(Index gate, float gain) const {
        for (Units<V> units{0, hidden}; units.first < hidden; units.first += V::width) {
            const V argument = (units.load(gates, gate) + hidden_part(units, gate)) * -gain;
            units.store(gain / (1.0F + exponential(argument)) + (1 - gain), gates, gate);
        }
    }
};

struct CellGradient {
    Cell cell = Cell::lstm;
    Index hidden = 0;
    /// Comes in as the activated gates and is left as the gradient of W_ih x + b_ih.
    float* gates = nullptr;
    /// The LSTM's cell state, or the GRU's W_hn h + b_hn, which is left as its own gradient.
    float* memory = nullptr;
    const float* previous = nullptr;
    const float* output_gradient = nullptr;
    /// What the next frame's gates pass back through W_hh, or null on the last frame.
    const float* recurrent_gradient = nullptr;
    /// The gradient of `previous` by the direct path; it comes in as the next frame's.
    float* carry = nullptr;
    /// Receives the gradient of W_hh h + b_hh.
    float* hidden_gates = nullptr;

    template <class V>
    RUNELINE_INLINE static void run(const CellGradient call) {
        for (Units<V> units{0, call.hidden}; units.first < call.hidden; units.first += V::width) {
            const V gradient = units.load(call.output_gradient) + units.load_or_zero(call.recurrent_gradient);
            if (call.cell == Cell::lstm) {
                call.lstm(units, gradient);
            } else {
                call.gru(units, gradient + units.load(call.carry));
            }
        }
    }

private:
    template <class V>
    RUNELINE_INLINE void store_gate(const Units<V>& units, const V& gradient, Index gate) const {
        units.store(gradient, gates, gate);
        units.store(gradient, hidden_gates, gate);
    }

    template <class V>
    RUNELINE_INLINE void lstm(const Units<V>& units, const V& gradient) const {
        const V input = units.load(gates, 0);
        const V forget = units.load(gates, 1);
        const V candidate = units.load(gates, 2);
        const V exit = units.load(gates, 3);
        const V squashed = hyperbolic_tangent(units.load(memory));
        const V state_gradient = gradient * exit * (1.0F - squashed * squashed) + units.load(carry);
        store_gate(units, state_gradient * candidate * input * (1.0F - input), 0);
        store_gate(units, state_gradient * units.load_or_zero(previous) * forget * (1.0F - forget), 1);
        store_gate(units, state_gradient * input * (1.0F - candidate * candidate), 2);
        store_gate(units, gradient * squashed * exit * (1.0F - exit), 3);
        units.store(state_gradient * forget, carry);
    }

    template <class V>
    RUNELINE_INLINE void gru(const Units<V>& units, const V& gradient) const {
        const V reset = units.load(gates, 0);
        const V update = units.load(gates, 1);
        const V candidate = units.load(gates, 2);
        const V candidate_gradient = gradient * (1.0F - update) * (1.0F - candidate * candidate);
        store_gate(units, candidate_gradient * units.load(memory) * reset * (1.0F - reset), 0);
        store_gate(units, gradient * (units.load_or_zero(previous) - candidate) * update * (1.0F - update), 1);
        units.store(candidate_gradient, gates, 2);
        units.store(candidate_gradient * reset, hidden_gates, 2);
        units.store(candidate_gradient * reset, memory);
        units.store(gradient * update, carry);
    }
};

}  // namespace runeline::detail
