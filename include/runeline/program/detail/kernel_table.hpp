// Binds a device's kernels to the operations that a network names. A file compiles only the kernels that it binds.
#pragma once

#include "runeline/ops/detail/descriptor.hpp"
#include "runeline/program/detail/interfaces.hpp"

namespace runeline {

class Cpu;

namespace detail {

using AnyForward = Forward<const AnyDevice>;
using AnyBackward = Backward<const AnyDevice>;

/// One operation on one device type. Each function takes the device's `AnyDevice::handle`, and is null if the device
/// lacks it or the table's use has no need of it.
struct Kernels {
    bool has_forward = false;
    bool has_backward = false;
    Requirements (*requirements)(void*, const Descriptor&, const Geometry&) = nullptr;
    Capabilities (*capabilities)(void*, const Descriptor&) = nullptr;
    void (*forward)(void*, const Descriptor&, const AnyForward&) = nullptr;
    void (*backward)(void*, const Descriptor&, const AnyBackward&) = nullptr;
    void (*pack)(void*, const Descriptor&, const Shape& input, std::span<float* const>, void* packed) = nullptr;
    /// Packs a convolution's bias, which may be null, if the piece has no outputs, and otherwise that piece.
    void (*pack_piece)(void*, const Descriptor&, const Shape& input, const FilterPiece&, void* packed) = nullptr;
};

/// By the descriptors' indices.
using KernelTable = std::array<Kernels, descriptor_count>;

/// How much of each operation a table binds.
enum class KernelUse { planning, inference, training };

/// The Cpu's table for training with every operation. `runeline::compiled` defines it.
const KernelTable& compiled_cpu_kernels();

/// Flattening pixels needs no kernel of the device's. The planner nearly always gives both sides one buffer.
template <class Device>
void forward(const PixelFlattening& /*flattening*/, const Forward<Device>& call) {
    if (call.output.data != call.input.data) {
        copy_floats_on(*call.device, call.output.data, call.input.data, call.output.shape.elements());
    }
}

template <class Device>
void backward(const PixelFlattening& /*flattening*/, const Backward<Device>& call) {
    if (call.input_gradient.data != call.output_gradient.data) {
        copy_floats_on(*call.device, call.input_gradient.data, call.output_gradient.data, call.input.shape.elements());
    }
    clear_padding_on(*call.device, call.input_gradient);
}

/// A user's layer brings its own kernels.
template <class Device>
void forward(const UserOperation& operation, const Forward<Device>& call) {
    operation.forward(&call);
    clear_padding_on(*call.device, call.output);
}

template <class Device>
void backward(const UserOperation& operation, const Backward<Device>& call) {
    operation.backward(&call);
    clear_padding_on(*call.device, call.input_gradient);
}

template <class Device>
Requirements requirements(const Device& /*device*/, const UserOperation& operation, const Geometry& geometry) {
    const std::size_t bytes = operation.workspace(geometry.input);
    return {0, 0, bytes, bytes};
}

/// Converts to `Device` and to none of its bases, so that only the functions written for that very type are found.
template <class Device>
struct Exactly {
    Device& device;

    template <class Wanted, class = std::enable_if_t<std::is_same_v<std::remove_const_t<Wanted>, Device>>>
    operator Wanted&() const {  // NOLINT(google-explicit-constructor)
        return device;
    }
};

template <class Device, class Chosen>
concept HasForward = requires(const Chosen& chosen, const Forward<Device>& call) {
    forward(chosen, call);
};

template <class Device, class Chosen>
concept HasBackward = requires(const Chosen& chosen, const Backward<Device>& call) {
    backward(chosen, call);
};

/// Whether `runeline::compiled` holds the device's kernels, in which case no header declares them.
template <class Device>
inline constexpr bool has_compiled_kernels =
#ifdef RUNELINE_COMPILED
    std::is_same_v<Device, Cpu>;
#else
    false;
#endif

/// The kernels that are written for `Device` itself.
template <class Device, class Chosen>
class OwnKernelBinder {
public:
    template <KernelUse Use>
    static constexpr Kernels bind() {
        Kernels kernels{true, HasBackward<Device, Chosen>, find_requirements, find_capabilities};
        if constexpr (Use != KernelUse::planning) {
            kernels.forward = run_forward;
            if constexpr (packs || packs_in_pieces) {
                kernels.pack = run_pack;
            }
            if constexpr (packs_in_pieces) {
                kernels.pack_piece = run_pack_piece;
            }
        }
        if constexpr (Use == KernelUse::training && HasBackward<Device, Chosen>) {
            kernels.backward = run_backward;
        }
        return kernels;
    }

private:
    using Self = std::conditional_t<WrapsDevice<Device>, Exactly<Device>, Device&>;

    static constexpr bool packs = requires(Self self, Chosen chosen, Shape input, std::span<float* const> parameters) {
        pack(self, chosen, input, parameters, nullptr);
    };
    static constexpr bool packs_in_pieces = requires(Self self, Chosen chosen, Shape input, FilterPiece piece) {
        pack_filters(self, chosen, input, piece, nullptr);
    };

    static Self self_of(void* device) { return {*static_cast<Device*>(device)}; }

    static Requirements find_requirements([[maybe_unused]] void* device, [[maybe_unused]] const Descriptor& descriptor,
                                          [[maybe_unused]] const Geometry& geometry) {
        if constexpr (requires(Self self, Chosen chosen) { requirements(self, chosen, geometry); }) {
            return requirements(self_of(device), held<Chosen>(descriptor), geometry);
        } else {
            return {};
        }
    }

    static Capabilities find_capabilities([[maybe_unused]] void* device,
                                          [[maybe_unused]] const Descriptor& descriptor) {
        if constexpr (requires(Self self, Chosen chosen) { capabilities(self, chosen); }) {
            return capabilities(self_of(device), held<Chosen>(descriptor));
        } else {
            return {};
        }
    }

    static void run_forward(void* device, const Descriptor& descriptor, const AnyForward& call) {
        forward(held<Chosen>(descriptor), rebind(call, static_cast<Device*>(device)));
    }

    static void run_backward(void* device, const Descriptor& descriptor, const AnyBackward& call) {
        backward(held<Chosen>(descriptor), rebind(call, static_cast<Device*>(device)));
    }

    static void run_pack(void* device, const Descriptor& descriptor, const Shape& input,
                         std::span<float* const> parameters, void* packed) {
        const Chosen& chosen = held<Chosen>(descriptor);
        if constexpr (packs) {
            pack(self_of(device), chosen, input, parameters, packed);
        } else {
            run_pack_piece(device, descriptor, input, {parameters[0], 0, chosen.channels}, packed);
            run_pack_piece(device, descriptor, input, {chosen.bias ? parameters[1] : nullptr}, packed);
        }
    }

    static void run_pack_piece(void* device, const Descriptor& descriptor, const Shape& input, const FilterPiece& piece,
                               void* packed) {
        if (piece.count == 0) {
            pack_bias(self_of(device), held<Chosen>(descriptor), input, piece.weight, packed);
        } else {
            pack_filters(self_of(device), held<Chosen>(descriptor), input, piece, packed);
        }
    }
};

template <class Device, class Chosen, KernelUse Use>
Kernels kernels_of();

/// The kernels of the device that `Device` wraps, taking the handle of `Device`.
template <class Device, class Chosen, KernelUse Use>
class WrappedKernelBinder {
public:
    static Kernels bind() {
        Kernels kernels = inner();
        redirect<&Kernels::requirements>(kernels.requirements);
        redirect<&Kernels::capabilities>(kernels.capabilities);
        redirect<&Kernels::forward>(kernels.forward);
        redirect<&Kernels::backward>(kernels.backward);
        redirect<&Kernels::pack>(kernels.pack);
        redirect<&Kernels::pack_piece>(kernels.pack_piece);
        return kernels;
    }

private:
    using Wrapped = typename Device::Wrapped;

    static Kernels inner() { return kernels_of<Wrapped, Chosen, Use>(); }

    template <auto Member, class Result, class... Arguments>
    static void redirect(Result (*&function)(void*, Arguments...)) {
        if (function != nullptr) {
            function = [](void* device, Arguments... arguments) {
                return (inner().*Member)(static_cast<Wrapped*>(static_cast<Device*>(device)), arguments...);
            };
        }
    }
};

template <class Device, class Chosen, KernelUse Use>
Kernels kernels_of() {
    if constexpr (has_compiled_kernels<Device>) {
        return compiled_cpu_kernels()[index_of_descriptor<Chosen>];
    } else if constexpr (HasForward<Device, Chosen>) {
        return OwnKernelBinder<Device, Chosen>::template bind<Use>();
    } else if constexpr (WrapsDevice<Device>) {
        return WrappedKernelBinder<Device, Chosen, Use>::bind();
    } else {
        return {};
    }
}

template <class Device, class Chosen>
constexpr bool runs_operation() {
    if constexpr (has_compiled_kernels<Device> || HasForward<Device, Chosen>) {
        return true;
    } else if constexpr (WrapsDevice<Device>) {
        return runs_operation<typename Device::Wrapped, Chosen>();
    } else {
        return false;
    }
}

/// Never defined. Compilers print the arguments of an incomplete type in the error itself, as no assertion can.
template <class Device, class Operation>
struct ThisDeviceHasNoForwardFunctionForThisOperation;

template <class Device, OperationSet Set, KernelUse Use, std::size_t Position>
void bind_if_in([[maybe_unused]] KernelTable& table) {
    using Chosen = std::variant_alternative_t<Position, Descriptor>;
    if constexpr (((Set >> Position) & 1U) != 0) {
        table[Position] = kernels_of<Device, Chosen, Use>();
    }
}

template <class Device, OperationSet Set, KernelUse Use, std::size_t... Positions>
KernelTable bind_each(std::index_sequence<Positions...> /*all*/) {
    KernelTable table{};
    (bind_if_in<Device, Set, Use, Positions>(table), ...);
    return table;
}

/// The kernels that the device has for the operations in `Set`.
template <class Device, OperationSet Set, KernelUse Use>
KernelTable bind_kernels() {
    if constexpr (has_compiled_kernels<Device>) {
        return compiled_cpu_kernels();
    } else {
        return bind_each<Device, Set, Use>(std::make_index_sequence<descriptor_count>());
    }
}

/// Stops the build, with one error for each operation in `Set` that the device lacks.
template <class Device, OperationSet Set, std::size_t Position = 0>
constexpr void require_operations() {
    if constexpr ((Set >> Position) != 0 && !has_compiled_kernels<Device>) {
        using Chosen = std::variant_alternative_t<Position, Descriptor>;
        if constexpr (((Set >> Position) & 1U) != 0) {
            if constexpr (!runs_operation<Device, Chosen>()) {
                static_cast<void>(sizeof(ThisDeviceHasNoForwardFunctionForThisOperation<Device, Chosen>));
            }
        }
        require_operations<Device, Set, Position + 1>();
    }
}

/// A device with the kernels that are bound for it, as the passes and the executor use one.
struct Target {
    const AnyDevice& device;
    const KernelTable& kernels;

    [[nodiscard]] const Kernels& of(const Descriptor& descriptor) const { return kernels[descriptor.index()]; }

    [[nodiscard]] Requirements requirements(const Descriptor& descriptor, const Geometry& geometry) const {
        return of(descriptor).requirements(device.handle(), descriptor, geometry);
    }

    [[nodiscard]] Capabilities capabilities(const Descriptor& descriptor) const {
        return of(descriptor).has_forward ? of(descriptor).capabilities(device.handle(), descriptor) : Capabilities{};
    }

    void forward(const Descriptor& descriptor, const AnyForward& call) const {
        of(descriptor).forward(device.handle(), descriptor, call);
    }

    void backward(const Descriptor& descriptor, const AnyBackward& call) const {
        of(descriptor).backward(device.handle(), descriptor, call);
    }

    void pack(const Descriptor& descriptor, const Shape& input, std::span<float* const> parameters,
              void* packed) const {
        require(of(descriptor).pack != nullptr,
                "the device asks for packed weights, but has no pack function for them");
        of(descriptor).pack(device.handle(), descriptor, input, parameters, packed);
    }
};

}  // namespace detail
}  // namespace runeline
