// Turns a network type into a program, and binds a device's kernels for the operations that it names.
#pragma once

#include "runeline/nn/detail/form.hpp"
#include "runeline/nn/layer.hpp"
#include "runeline/nn/model_options.hpp"
#include "runeline/nn/options.hpp"
#include "runeline/program/detail/builder.hpp"
#include "runeline/program/detail/kernel_table.hpp"

namespace runeline::detail {

/// The base of the library's layers. They have `form<Device>(Form)`, `lower(Lowering<Device>&, input, name)` and
/// `operations`, the set of all that they may lower to.
struct BuiltIn {};

template <class Net>
constexpr OperationSet operations_of() {
    if constexpr (std::is_same_v<Net, AnyNet>) {
        return all_operations;
    } else if constexpr (std::is_base_of_v<BuiltIn, Net>) {
        return Net::operations;
    } else {
        return set_of<UserOperation>;
    }
}

/// The kernels that a model or a trainer of `Net` needs. For a network type, a missing one stops the build.
template <class Net, class Device, KernelUse Use>
KernelTable kernels_for() {
    constexpr OperationSet named = operations_of<Net>() & ~(Use == KernelUse::inference ? set_of<RandomDrop> : 0);
    if constexpr (!std::is_same_v<Net, AnyNet>) {
        require_operations<Device, named>();
    }
    return bind_kernels<Device, named | (Use == KernelUse::training ? set_of<Addition> : 0), Use>();
}

/// The outermost of `Device` and the devices that it wraps that a user's layer is written for.
template <class User, class Device>
struct DeviceOfLayer {
    using Type = Device;
};

template <class User, WrapsDevice Device>
requires(!Layer<User, Device>) struct DeviceOfLayer<User, Device> : DeviceOfLayer<User, typename Device::Wrapped> {
};

template <class Candidate, class Device>
constexpr Form form_after(Form input) {
    if constexpr (std::is_base_of_v<BuiltIn, Candidate>) {
        return Candidate::template form<Device>(input);
    } else {
        return input.with_channels(0).unless(Layer<Candidate, typename DeviceOfLayer<Candidate, Device>::Type>,
                                             Form::Problem::not_a_layer);
    }
}

template <class User, class Device>
UserOperation bind_user_layer() {
    using Own = typename DeviceOfLayer<User, Device>::Type;
    UserOperation operation;
    operation.name = std::string_view(User::name);
    operation.shape = [](const Shape& input) -> Shape { return User::shape(input); };
    operation.workspace = [](const Shape& input) -> std::size_t { return User::workspace(input); };
    operation.forward = [](const void* erased) {
        const auto& call = *static_cast<const Forward<Device>*>(erased);
        User::forward(ForwardContext<Own>(rebind<Own>(call, call.device)));
    };
    if constexpr (requires(const Shape& input) { User::parameters(input); }) {
        operation.parameters = [](const Shape& input) -> std::vector<ParameterSpec> { return User::parameters(input); };
    }
    if constexpr (requires(const BackwardContext<Own>& context) { User::backward(context); }) {
        operation.backward = [](const void* erased) {
            const auto& call = *static_cast<const Backward<Device>*>(erased);
            User::backward(BackwardContext<Own>(rebind<Own>(call, call.device)));
        };
    }
    return operation;
}

template <class Device>
struct Lowering {
    ProgramBuilder builder;
    Index class_count = 0;

    template <class Part>
    RUNELINE_COLD ValueId lower(ValueId input, const std::string& name) {
        if constexpr (std::is_base_of_v<BuiltIn, Part>) {
            return Part::lower(*this, input, name);
        } else {
            return builder.add(bind_user_layer<Part, Device>(), name, {input});
        }
    }

    [[nodiscard]] Index size_of(int declared) const {
        require(declared != classes || class_count > 0,
                "the network has a layer of size `classes`; set ModelOptions::classes");
        return declared == classes ? class_count : declared;
    }
};

template <class Net, class Device>
RUNELINE_COLD Program lower_network(const ModelOptions& options) {
    constexpr Form::Problem problem = form_after<Net, Device>(Form{}).problem;
    Lowering<Device> lowering{ProgramBuilder(rule_table<operations_of<Net>()>, {{options.input}}, options.classes),
                              options.classes};
    if constexpr (problem == Form::Problem::none) {
        lowering.template lower<Net>(0, "");
    } else {
        report_problem<problem>();
    }
    return std::move(lowering.builder).finish();
}

}  // namespace runeline::detail
