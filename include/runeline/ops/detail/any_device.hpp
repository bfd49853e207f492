// A device behind virtual functions, so that the engine is compiled once for all.
#pragma once

#include <memory>

#include "runeline/core/detail/function_ref.hpp"
#include "runeline/memory/plan.hpp"
#include "runeline/ops/detail/device_defaults.hpp"

namespace runeline::detail {

class AnyDevice;

/// One runner's graphs on a device that can record its work and repeat it.
class AnyGraphs {
public:
    AnyGraphs() = default;
    AnyGraphs(const AnyGraphs&) = delete;
    AnyGraphs& operator=(const AnyGraphs&) = delete;
    virtual ~AnyGraphs() = default;

    /// Queues the work of `steps`, which is the same whenever `inputs` and `ragged` are. It calls `steps` with the
    /// device, or with one that records, or repeats a recording.
    virtual void run(std::span<const Shape> inputs, bool ragged, FunctionRef<void(const AnyDevice&)> steps) = 0;
    /// Forgets all recordings, whose addresses no longer hold.
    virtual void clear() = 0;
    /// Whether the caller is recording the device's work into a graph of their own.
    [[nodiscard]] virtual bool is_captured() const = 0;
    /// Queues work that turns `values` into NaN unless `mark` is 0.
    virtual void spoil_if(const std::uint32_t* mark, float* values, Index count) const = 0;
};

/// Its tensors are marked as the host's, whichever memory they are in.
class AnyDevice {
public:
    using Space = Host;

    /// The device itself, as its bound kernels take it.
    [[nodiscard]] virtual void* handle() const = 0;
    [[nodiscard]] virtual MemorySource memory() const = 0;
    [[nodiscard]] virtual bool has_host_memory() const = 0;
    [[nodiscard]] virtual BandRule bands() const = 0;
    [[nodiscard]] virtual GraphBudget graph_budget() const = 0;
    /// Null if the device has no graphs.
    [[nodiscard]] virtual std::unique_ptr<AnyGraphs> make_graphs() const = 0;
    virtual void upload(void* target, const void* source, std::size_t bytes) const = 0;
    virtual void download(void* target, const void* source, std::size_t bytes) const = 0;
    virtual void clear(void* target, std::size_t bytes) const = 0;
    virtual void copy(float* target, const float* source, Index count) const = 0;
    virtual void synchronize() const = 0;

protected:
    ~AnyDevice() = default;
};

/// The device must outlive it.
template <ComputeDevice Device>
class DeviceReference final : public AnyDevice {
public:
    explicit DeviceReference(Device& device) : device_(&device) {}

    [[nodiscard]] void* handle() const override { return device_; }
    [[nodiscard]] MemorySource memory() const override { return device_->memory(); }
    [[nodiscard]] bool has_host_memory() const override { return std::is_same_v<typename Device::Space, Host>; }
    [[nodiscard]] BandRule bands() const override { return band_rule_of(*device_); }

    /// An adaptor's own kernels may do what cannot be recorded.
    [[nodiscard]] GraphBudget graph_budget() const override {
        if constexpr (has_graphs && !WrapsDevice<Device>) {
            return graph_budget_of(*device_);
        } else {
            return {};
        }
    }

    [[nodiscard]] std::unique_ptr<AnyGraphs> make_graphs() const override {
        if constexpr (has_graphs) {
            return new_graphs(*device_);
        } else {
            return nullptr;
        }
    }

    void upload(void* target, const void* source, std::size_t bytes) const override {
        device_->upload(target, source, bytes);
    }
    void download(void* target, const void* source, std::size_t bytes) const override {
        device_->download(target, source, bytes);
    }
    void clear(void* target, std::size_t bytes) const override { device_->clear(target, bytes); }
    void copy(float* target, const float* source, Index count) const override {
        copy_floats_on(*device_, target, source, count);
    }
    void synchronize() const override { device_->synchronize(); }

private:
    static constexpr bool has_graphs = requires(const Device& device) { graph_budget_of(device); };

    Device* device_;
};

}  // namespace runeline::detail
