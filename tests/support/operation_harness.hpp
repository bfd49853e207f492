// Runs one operation case on a device and checks it against the reference.
//
// Every buffer is an allocation of its exact size, so that sanitizers see overruns, and starts as NaN, so that
// anything read before it is written shows in the result.
#pragma once

#include <deque>

#include "support/bound_operation.hpp"
#include "support/device_array.hpp"
#include "support/operation_cases.hpp"
#include "support/reference_operations.hpp"

namespace support {

inline OperationCase specialised(OperationCase chosen) {
    chosen.descriptor = rl::detail::specialised(chosen.descriptor, chosen.input.c);
    return chosen;
}

/// A case's random operands and the reference's result.
struct CaseData {
    CaseData(const OperationCase& chosen, rl::Random& random)
        : given(specialised(chosen)),
          traits(rules_of(given.descriptor).traits(given.descriptor)),
          second_shape{given.input.n, std::max<Index>(given.second_channels, 1), given.input.h, given.input.w},
          output_shape(
              rules_of(given.descriptor).output_shape(given.descriptor, {std::array{given.input, second_shape}})),
          input(reference::random_batch(given.input, given.widths, random,
                                        std::holds_alternative<ops::Activation>(given.descriptor) ? 4 : 1)),
          second(reference::random_batch(second_shape, given.widths, random)) {
        specs = rules_of(given.descriptor).parameters(given.descriptor, given.input);
        for (const rl::ParameterSpec& spec : specs) {
            std::vector<double>& values = parameters.emplace_back(to_size(spec.extents.elements()));
            const float margin = spec.low == spec.high ? 0.5F : 0;
            std::generate(values.begin(), values.end(),
                          [&] { return random.uniform(spec.low - margin, spec.high + margin); });
        }
        output = run_reference();
        output_gradient = reference::random_batch(output_shape, reference::widths_of(output), random);
    }

    /// An operation of any number of inputs gets two.
    [[nodiscard]] std::size_t input_count() const { return traits.inputs == 1 ? 1 : 2; }

    [[nodiscard]] reference::Batch run_reference() const {
        return reference::run_operation(given.descriptor, input, second, parameters, key, given.training);
    }

    OperationCase given;
    ops::Traits traits;
    rl::Shape second_shape;
    rl::Shape output_shape;
    reference::Batch input;
    reference::Batch second;
    std::vector<rl::ParameterSpec> specs;
    reference::Parameters parameters;
    rl::RandomKey key{7};
    reference::Batch output;
    reference::Batch output_gradient;
};

struct CaseResult {
    std::vector<float> output;
    std::vector<float> input_gradient;
    std::vector<float> second_gradient;
    std::vector<std::vector<float>> parameters;
    std::vector<std::vector<float>> parameter_gradients;

    friend bool operator==(const CaseResult&, const CaseResult&) = default;
};

template <class Device>
class CaseRun {
public:
    /// What the parameters' gradients start at, to show that they are added to.
    static constexpr float earlier_gradient = 0.125F;

    CaseRun(Device device, const CaseData& data)
        : bound_(std::move(device)),
          data_(data),
          needs_(bound_.target.requirements(data.given.descriptor,
                                            {data.given.input, data.output_shape, data.given.training})) {
        for (const std::vector<double>& values : data.parameters) {
            parameters_.push_back(upload(std::vector<float>(values.begin(), values.end())));
            gradients_.push_back(upload(std::vector<float>(values.size(), earlier_gradient)));
        }
    }

    CaseResult run() {
        const rl::detail::AnyForward call = run_forward();
        result_.output = download(call.output.data, call.output.shape.elements());
        if (data_.given.training) {
            run_backward(call);
        }
        for (std::size_t index = 0; index < parameters_.size(); ++index) {
            result_.parameters.push_back(download(parameters_[index], count_of(data_.parameters[index])));
            result_.parameter_gradients.push_back(download(gradients_[index], count_of(data_.parameters[index])));
        }
        return result_;
    }

private:
    template <class T>
    T* upload(const std::vector<T>& values) {
        void* data = blocks_.emplace_back(device_.memory().allocate(values.size() * sizeof(T))).get();
        device_.upload(data, values.data(), values.size() * sizeof(T));
        return static_cast<T*>(data);
    }

    void* poisoned(std::size_t bytes) { return upload(std::vector<std::uint8_t>(bytes, 0xFF)); }

    std::vector<float> download(const float* data, Index count) { return support::download(device_, data, count); }

    ops::AnyTensor tensor(const reference::Batch& batch, const rl::Shape& shape, bool filled) {
        ops::AnyTensor result{upload(filled ? reference::padded(batch, shape)
                                            : std::vector<float>(to_size(shape.elements()), not_a_number)),
                              rl::DataType::float32, shape};
        if (!data_.given.widths.empty()) {
            result.widths = upload(widths_.emplace_back(reference::widths_of(batch)));
            result.host_widths = widths_.back().data();
        }
        return result;
    }

    rl::detail::AnyForward run_forward() {
        inputs_ = {tensor(data_.input, data_.given.input, true), tensor(data_.second, data_.second_shape, true)};
        rl::detail::AnyForward call;
        call.inputs = std::span(inputs_).first(data_.input_count());
        call.input = inputs_[0].as<const float>();
        call.output = tensor(data_.output, data_.output_shape, false).template as<float>();
        call.parameters = parameters_;
        call.workspace = poisoned(needs_.forward_workspace);
        call.training = data_.given.training;
        call.random = data_.key;
        call.packed = poisoned(needs_.packed);
        call.saved = call.training ? poisoned(needs_.saved) : nullptr;
        if (call.packed != nullptr) {
            bound_.target.pack(data_.given.descriptor, call.input.shape, call.parameters, call.packed);
        }
        bound_.target.forward(data_.given.descriptor, call);
        return call;
    }

    /// A tensor that the operation says it does not read is withheld, as the executor withholds it.
    void run_backward(const rl::detail::AnyForward& forward) {
        const ops::Traits& traits = data_.traits;
        rl::detail::AnyBackward call;
        static_cast<rl::LayerContext<const rl::detail::AnyDevice>&>(call) = forward;
        call.output = forward.output.as_const();
        call.input.data = traits.backward_reads_input ? call.input.data : nullptr;
        call.output.data = traits.backward_reads_output ? call.output.data : nullptr;
        call.output_gradient = tensor(data_.output_gradient, data_.output_shape, true).template as<const float>();
        const std::array<ops::AnyTensor, 2> gradients{tensor(data_.input, data_.given.input, false),
                                                      tensor(data_.second, data_.second_shape, false)};
        call.input_gradients = std::span(gradients).first(data_.input_count());
        call.input_gradient = gradients[0].as<float>();
        call.parameter_gradients = gradients_;
        call.workspace = poisoned(needs_.backward_workspace);
        call.saved = forward.saved;
        bound_.target.backward(data_.given.descriptor, call);
        result_.input_gradient = download(call.input_gradient.data, data_.given.input.elements());
        result_.second_gradient =
            download(gradients[1].as<float>().data, data_.input_count() == 2 ? data_.second_shape.elements() : 0);
    }

    BoundDevice<Device> bound_;
    Device& device_ = bound_.device;
    const CaseData& data_;
    ops::Requirements needs_;
    std::vector<rl::Block> blocks_;
    std::deque<std::vector<std::int32_t>> widths_;
    std::array<ops::AnyTensor, 2> inputs_;
    std::vector<float*> parameters_;
    std::vector<float*> gradients_;
    CaseResult result_;
};

/// Also checks that the gradient's padding is zero.
template <class Objective>
void check_input_gradient(reference::Batch& batch, const rl::Shape& shape, std::vector<float> gradient,
                          const Objective& objective, rl::Random& random) {
    std::vector<double*> values;
    std::vector<double> analytic;
    const rl::Tensor<float> tensor{gradient.data(), shape};
    for (Index index = 0; index < shape.n; ++index) {
        reference::Sample& sample = batch[to_size(index)];
        sample.for_each([&](Index c, Index y, Index x) {
            values.push_back(&sample(c, y, x));
            analytic.push_back(std::exchange(tensor.pixel(index, y, x)[c], 0.0F));
        });
    }
    CHECK(std::count(gradient.begin(), gradient.end(), 0.0F) == count_of(gradient));
    reference::check_gradient(values, analytic, objective, random);
}

inline void check_running_statistics(const CaseData& data, const CaseResult& result, double momentum) {
    reference::Parameters batch = data.parameters;
    const auto pixels = static_cast<double>(reference::use_batch_statistics(data.input, batch));
    for (std::size_t channel = 0; channel < batch[2].size(); ++channel) {
        const double variance = pixels < 2 ? batch[3][channel] : batch[3][channel] * pixels / (pixels - 1);
        CHECK(result.parameters[2][channel] ==
              doctest::Approx(std::lerp(data.parameters[2][channel], batch[2][channel], momentum)));
        CHECK(result.parameters[3][channel] ==
              doctest::Approx(std::lerp(data.parameters[3][channel], variance, momentum)));
    }
}

inline void check_gradients(CaseData& data, const CaseResult& result, float earlier_gradient, rl::Random& random) {
    const auto objective = [&] { return reference::dot(data.run_reference(), data.output_gradient); };
    check_input_gradient(data.input, data.given.input, result.input_gradient, objective, random);
    if (data.input_count() == 2) {
        check_input_gradient(data.second, data.second_shape, result.second_gradient, objective, random);
    }
    for (std::size_t index = 0; index < data.specs.size(); ++index) {
        INFO(data.specs[index].name);
        std::vector<double> analytic;
        for (const float gradient : result.parameter_gradients[index]) {
            analytic.push_back(double{gradient} - earlier_gradient);
        }
        if (data.specs[index].trainable) {
            reference::check_gradient(reference::pointers_into(data.parameters[index]), analytic, objective, random);
        }
    }
}

/// Calls `visit(data, random)` for each of the cases, with operands of its own seed.
template <class Visit>
void for_each_case(const std::vector<OperationCase>& cases, const Visit& visit) {
    for (std::size_t seed = 0; seed < cases.size(); seed += one_case_in) {
        const OperationCase& given = cases[seed];
        INFO(message("case ", seed, ": ", rules_of(given.descriptor).type, " on ", to_string(given.input)));
        rl::Random random(seed);
        CaseData data(given, random);
        visit(data, random);
    }
}

template <class Device>
CaseResult check_case(const Device& device, CaseData& data, rl::Random& random) {
    CaseResult result = CaseRun<Device>(device, data).run();
    CHECK(largest_difference(result.output, reference::padded(data.output, data.output_shape)) < 1e-5);
    const auto* normalization = std::get_if<ops::Normalization>(&data.given.descriptor);
    if (data.given.training && normalization != nullptr) {
        check_running_statistics(data, result, normalization->momentum);
    }
    if (data.given.training) {
        check_gradients(data, result, CaseRun<Device>::earlier_gradient, random);
    }
    return result;
}

/// Checks the whole table on `device`, and that `twin` gives the same bits.
template <class Device>
void check_operations(const Device& device, const Device& twin) {
    for_each_case(operation_cases(), [&](CaseData& data, rl::Random& random) {
        const CaseResult again = CaseRun<Device>(twin, data).run();
        CHECK(check_case(device, data, random) == again);
    });
}

}  // namespace support
