// The optional functions of a device: its own where it has them, and otherwise ones that use only its members.
#pragma once

#include <algorithm>
#include <array>

#include "runeline/ops/device.hpp"

namespace runeline::detail {

/// The floats that a default function moves through the host at a time.
inline constexpr Index transfer_floats = 1024;

template <class Device>
BandRule band_rule_of([[maybe_unused]] const Device& device) {
    if constexpr (requires { band_rule(device); }) {
        return band_rule(device);
    } else {
        return {};
    }
}

template <class Device>
void copy_floats_on(Device& device, float* target, const float* source, Index count) {
    if constexpr (requires { copy_floats(device, target, source, count); }) {
        copy_floats(device, target, source, count);
    } else {
        std::array<float, transfer_floats> chunk{};
        for (Index first = 0; first < count; first += transfer_floats) {
            const std::size_t bytes = float_bytes((std::min)(count - first, transfer_floats));
            device.download(chunk.data(), source + first, bytes);
            device.upload(target + first, chunk.data(), bytes);
        }
    }
}

template <class Device>
void clear_padding_on(Device& device, const Tensor<float, typename Device::Space>& tensor) {
    if constexpr (requires { clear_padding(device, tensor); }) {
        clear_padding(device, tensor);
    } else {
        const auto [n, c, h, w] = tensor.shape;
        for (Index row = 0; row < n * h && tensor.data != nullptr; ++row) {
            if (const Index width = tensor.host_width(row / h); width < w) {
                device.clear(tensor.pixel(row / h, row % h, width), float_bytes((w - width) * c));
            }
        }
    }
}

/// Copies an [N, C, H, W] view of any strides into an NHWC tensor, without reading the view's padding.
template <class Device, class Space>
void import_batch_on(Device& device, const View<const float, Space>& source,
                     const Tensor<float, typename Device::Space>& target) {
    if constexpr (requires { import_batch(device, source, target); }) {
        import_batch(device, source, target);
    } else {
        static_assert(std::is_same_v<Space, Host>,
                      "runeline: this device has no import_batch function for such a view, so give it one on the host");
        const auto [n, c, h, w] = target.shape;
        std::array<float, transfer_floats> chunk{};
        for (Index first = 0; first < target.shape.elements(); first += transfer_floats) {
            const Index count = (std::min)(target.shape.elements() - first, transfer_floats);
            for (Index index = first; index < first + count; ++index) {
                const Index sample = index / (h * w * c);
                const Index x = index / c % w;
                chunk[to_size(index - first)] =
                    x < target.host_width(sample) ? source(sample, index % c, index / (w * c) % h, x) : 0;
            }
            device.upload(target.data + first, chunk.data(), float_bytes(count));
        }
    }
}

}  // namespace runeline::detail
