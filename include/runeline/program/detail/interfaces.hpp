// An allocator strategy and a loss behind virtual functions, so that the engine is compiled once for all.
#pragma once

#include <utility>

#include "runeline/memory/allocator.hpp"
#include "runeline/ops/detail/any_device.hpp"

namespace runeline::detail {

class AnyAllocator {
public:
    virtual void reserve(const Plan& plan, const MemorySource& source) = 0;
    virtual void* acquire(const BufferRequest& request) = 0;
    virtual void release(const BufferRequest& request, void* data) = 0;
    [[nodiscard]] virtual std::size_t held_bytes() const = 0;
    [[nodiscard]] virtual std::size_t limit_bytes() const = 0;
    [[nodiscard]] virtual bool has_fixed_addresses() const = 0;
    /// Whether it wants `finish` called after each step.
    [[nodiscard]] virtual bool observes() const = 0;
    /// Whether it wants each step's time too.
    [[nodiscard]] virtual bool times() const = 0;
    virtual void finish(const FinishedStep& step) = 0;

protected:
    ~AnyAllocator() = default;
};

template <AllocatorStrategy Allocator>
class AllocatorHolder final : public AnyAllocator {
public:
    explicit AllocatorHolder(Allocator allocator) : allocator_(std::move(allocator)) {}

    [[nodiscard]] const Allocator& get() const { return allocator_; }

    void reserve(const Plan& plan, const MemorySource& source) override { allocator_.reserve(plan, source); }
    void* acquire(const BufferRequest& request) override { return allocator_.acquire(request); }
    void release(const BufferRequest& request, void* data) override { allocator_.release(request, data); }
    [[nodiscard]] std::size_t held_bytes() const override { return allocator_.held_bytes(); }
    [[nodiscard]] std::size_t limit_bytes() const override { return limit_of(allocator_); }
    [[nodiscard]] bool has_fixed_addresses() const override { return keeps_addresses<Allocator>; }
    [[nodiscard]] bool observes() const override { return StepObserver<Allocator>::observes; }
    [[nodiscard]] bool times() const override { return StepObserver<Allocator>::times(allocator_); }
    void finish(const FinishedStep& step) override { StepObserver<Allocator>::finish(allocator_, step); }

private:
    Allocator allocator_;
};

/// Which samples of a batch one run through the steps works on.
struct Part {
    Index first = 0;
    Index count = 0;
    Index batch = 0;
};

class AnyLoss {
public:
    /// Whether it can be taken of a part of the batch.
    [[nodiscard]] virtual bool is_divisible() const = 0;
    virtual void check(Kind kind, const Shape& output) const = 0;
    [[nodiscard]] virtual std::size_t workspace(const Shape& output) const = 0;
    virtual void run(const Part& part, const LossContext<const AnyDevice>& context) const = 0;
    /// The frames that a sample's target needs, or 0 if the loss does not say.
    [[nodiscard]] virtual Index frames_needed(Index sample) const = 0;

protected:
    ~AnyLoss() = default;
};

/// The loss and the device must outlive it.
template <class Loss, class Device>
class LossReference final : public AnyLoss {
public:
    LossReference(const Loss& loss, Device& device) : loss_(loss), device_(device) {}

    [[nodiscard]] bool is_divisible() const override { return divisible; }
    void check(Kind kind, const Shape& output) const override { loss_.check(kind, output); }
    [[nodiscard]] std::size_t workspace(const Shape& output) const override { return loss_.workspace(device_, output); }

    void run([[maybe_unused]] const Part& part, const LossContext<const AnyDevice>& context) const override {
        if constexpr (divisible) {
            loss_.part(part.first, part.count)(rebind(context, &device_));
        } else {
            loss_(rebind(context, &device_));
        }
    }

    [[nodiscard]] Index frames_needed([[maybe_unused]] Index sample) const override {
        if constexpr (requires(const Loss& loss) { loss.frames_needed(Index{}); }) {
            return loss_.frames_needed(sample);
        } else {
            return 0;
        }
    }

private:
    static constexpr bool divisible = requires(const Loss& loss) { loss.part(Index{}, Index{}); };

    const Loss& loss_;
    Device& device_;
};

}  // namespace runeline::detail
