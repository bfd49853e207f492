// A copy of the state that a step's forward pass changes, such as batch-norm's running statistics.
#pragma once

#include <algorithm>

#include "runeline/program/detail/engine.hpp"

namespace runeline::detail {

/// A step that loses a rank has moved that state already, perhaps by sums that never arrived.
class StateBackup {
public:
    /// Both must outlive it. Unless it `is_needed`, it holds and does nothing.
    RUNELINE_COLD StateBackup(const Executable& executable, const AnyDevice& device, bool is_needed)
        : executable_(executable), device_(device) {
        const Program& program = executable.program;
        const std::vector<std::size_t>& frozen = program.frozen_parameters;
        Index floats = 0;
        for (std::size_t index = 0; is_needed && index < program.parameters.size(); ++index) {
            if (!program.parameters[index].trainable && std::count(frozen.begin(), frozen.end(), index) == 0) {
                parameters_.push_back(index);
                floats += program.parameters[index].extents.elements();
            }
        }
        copy_ = device.memory().allocate(float_bytes(floats));
    }

    void save() const { exchange(false); }
    void restore() const { exchange(true); }

private:
    void exchange(bool restores) const {
        float* kept = floats_of(copy_);
        for (const std::size_t index : parameters_) {
            float* const live = executable_.parameters.values[index];
            const Index count = executable_.program.parameters[index].extents.elements();
            device_.copy(restores ? live : kept, restores ? kept : live, count);
            kept += count;
        }
    }

    const Executable& executable_;
    const AnyDevice& device_;
    std::vector<std::size_t> parameters_;
    Block copy_;
};

}  // namespace runeline::detail
