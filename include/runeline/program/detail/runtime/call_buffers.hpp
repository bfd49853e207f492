// Takes a call's buffers from an allocator strategy as their lives begin, and gives them back as they end.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "runeline/program/detail/interfaces.hpp"
#include "runeline/program/detail/runtime/schedule.hpp"

namespace runeline::detail {

class CallBuffers {
public:
    explicit CallBuffers(AnyAllocator& allocator) : allocator_(allocator) {}
    CallBuffers(const CallBuffers&) = delete;
    CallBuffers(CallBuffers&&) = delete;
    CallBuffers& operator=(const CallBuffers&) = delete;
    CallBuffers& operator=(CallBuffers&&) = delete;
    ~CallBuffers() { release_all(); }

    [[nodiscard]] AnyAllocator& allocator() const { return allocator_; }
    [[nodiscard]] const Plan& plan() const { return plan_; }

    [[nodiscard]] bool fits(std::span<const std::size_t> sizes) const {
        return std::equal(sizes.begin(), sizes.end(), plan_.buffers().begin(), plan_.buffers().end(),
                          [](std::size_t bytes, const PlannedBuffer& planned) { return bytes <= planned.bytes; });
    }

    /// Makes `plan` the one that calls run under. No buffer may be held. If it throws, `plan` is left as it was and
    /// there is no plan here.
    RUNELINE_COLD void adopt(Plan& plan, const MemorySource& source) {
        plan_ = {};
        held_.resize(plan.buffers().size());
        allocator_.reserve(plan, source);
        plan_ = std::move(plan);
    }

    /// The sizes must fit, and no buffer may be held.
    void begin_call(std::span<const std::size_t> sizes) {
        for (BufferId id = 0; id < sizes.size(); ++id) {
            held_[id].request = {id, plan_.buffers()[id].offset, sizes[id]};
        }
    }

    [[nodiscard]] std::size_t bytes(BufferId id) const { return held_[id].request.bytes; }

    /// Null for `no_buffer` and for a buffer of no bytes.
    RUNELINE_NOINLINE void* acquire(BufferId id) {
        if (id == no_buffer) {
            return nullptr;
        }
        Held& held = held_[id];
        if (held.data == nullptr && held.request.bytes != 0) {
            held.data = allocator_.acquire(held.request);
            require(held.data != nullptr, "the allocator strategy returned null for ", held.request.bytes, " bytes");
        }
        return held.data;
    }

    void release(BufferId id) {
        if (Held& held = held_[id]; held.data != nullptr) {
            allocator_.release(held.request, std::exchange(held.data, nullptr));
        }
    }

    void end_step(const Step& step, std::size_t index) {
        for (const BufferId id : step.buffers) {
            if (id != no_buffer && plan_.buffers()[id].last_step == index) {
                release(id);
            }
        }
    }

    RUNELINE_NOINLINE void release_all() {
        for (BufferId id = 0; id < held_.size(); ++id) {
            release(id);
        }
    }

private:
    struct Held {
        BufferRequest request;
        void* data = nullptr;
    };

    AnyAllocator& allocator_;
    Plan plan_;
    std::vector<Held> held_;
};

}  // namespace runeline::detail
