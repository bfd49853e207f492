// One operation with a device's kernels for it, outside any program.
#pragma once

#include "runeline/cpu/detail/operations.hpp"
#include "runeline/program/detail/kernel_table.hpp"

namespace support {

inline const runeline::detail::Rules& rules_of(const runeline::detail::Descriptor& descriptor) {
    return *runeline::detail::rule_table<runeline::detail::all_operations>[descriptor.index()];
}

/// The operations whose shapes follow from their inputs'. The others are checked through imported graphs, and the 8-bit
/// ones have tests of their own.
inline constexpr runeline::detail::OperationSet layer_operations =
    runeline::detail::all_operations & ~runeline::detail::integer_operations &
    ~runeline::detail::set_of<runeline::ops::Elementwise, runeline::ops::MatrixProduct, runeline::ops::Reduction,
                              runeline::ops::Resample, runeline::ops::Scan, runeline::ops::Scatter>;

template <class Device>
struct BoundDevice {
    explicit BoundDevice(Device given) : device(std::move(given)) {}
    BoundDevice(const BoundDevice&) = delete;
    BoundDevice& operator=(const BoundDevice&) = delete;
    ~BoundDevice() = default;

    Device device;
    runeline::detail::DeviceReference<Device> any{device};
    runeline::detail::KernelTable kernels =
        runeline::detail::bind_kernels<Device, layer_operations, runeline::detail::KernelUse::training>();
    runeline::detail::Target target{any, kernels};
};

}  // namespace support
