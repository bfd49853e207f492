// The adaptor that caps the memory of a runner or trainer.
#pragma once

#include "runeline/memory/arena.hpp"

namespace runeline {
namespace detail {

/// Keeps one count over all the sources that it hands out, so blocks from before a new plan still count.
class BudgetKeeper {
public:
    MemorySource limit(MemorySource source, std::size_t bytes) {
        if (budget_ == nullptr) {
            budget_ = std::make_shared<Budget>();
        }
        budget_->limit = (std::min)(bytes, source.limit_bytes());
        source.deleter_.budget = budget_;
        return source;
    }

private:
    std::shared_ptr<Budget> budget_;
};

}  // namespace detail

/// Keeps the weights, the optimiser's state and all that `Inner` holds within a limit. A batch that needs more runs in
/// parts, and one that cannot is refused with `OutOfMemory` before any work.
template <AllocatorStrategy Inner = Arena>
class Limited {
public:
    explicit Limited(std::size_t limit_bytes = no_memory_limit, Inner inner = Inner())
        : limit_(limit_bytes), inner_(std::move(inner)) {}

    void reserve(const Plan& plan, const MemorySource& source) {
        const std::size_t room = limit_ - (std::min)(plan.weights_bytes(), limit_);
        inner_.reserve(plan, limit_ == no_memory_limit ? source : keeper_.limit(source, room));
    }

    void* acquire(const BufferRequest& request) { return inner_.acquire(request); }
    void release(const BufferRequest& request, void* data) noexcept { inner_.release(request, data); }
    [[nodiscard]] std::size_t held_bytes() const { return inner_.held_bytes(); }
    [[nodiscard]] std::size_t limit_bytes() const { return (std::min)(limit_, detail::limit_of(inner_)); }
    [[nodiscard]] const Inner& inner() const { return inner_; }

private:
    friend struct detail::StepObserver<Limited>;

    std::size_t limit_;
    Inner inner_;
    detail::BudgetKeeper keeper_;
};

template <class Inner>
inline constexpr bool detail::keeps_addresses<Limited<Inner>> = detail::keeps_addresses<Inner>;

template <class Inner>
struct detail::StepObserver<Limited<Inner>> {
    static constexpr bool observes = StepObserver<Inner>::observes;
    static bool times(const Limited<Inner>& limited) { return StepObserver<Inner>::times(limited.inner_); }
    static void finish(Limited<Inner>& limited, const FinishedStep& step) {
        StepObserver<Inner>::finish(limited.inner_, step);
    }
};

}  // namespace runeline
