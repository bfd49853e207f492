// Collects the operations, parameters and shape rules of a graph that is being imported.
#pragma once

#include <deque>

#include "runeline/import/detail/graph/constants.hpp"
#include "runeline/import/imported_graph.hpp"
#include "runeline/ops/detail/channel_fold.hpp"

namespace runeline::detail {

/// n, c, h and w.
using ValueSizes = std::array<Size, 4>;

/// Names the axes of dense memory, given from the slowest to the fastest, as the layers' kernels would.
RUNELINE_COLD inline ValueSizes value_sizes_of(const Sizes& extents) {
    const std::size_t rank = extents.size();
    return {rank < 2 ? Size(1) : extents[0], rank == 0 ? Size(1) : extents.back(),
            rank < 4 ? Size(1) : product_of(extents, 1, rank - 2), rank < 3 ? Size(1) : extents[rank - 2]};
}

class GraphBuilder {
public:
    explicit GraphBuilder(std::uint64_t file_bytes) : constants(file_bytes) {}
    GraphBuilder(const GraphBuilder&) = delete;
    GraphBuilder& operator=(const GraphBuilder&) = delete;
    ~GraphBuilder() = default;

    /// What follows is named `name`, and its errors start with `description`.
    void start_node(const std::string& name, const std::string& description) {
        name_ = name;
        description_ = description;
    }

    SizeId id(const Size& size) { return size.id(formulas_); }

    /// Adds an input, before any operation. An extent of 0 in its form is left open.
    RUNELINE_COLD ValueId add_input(const InputPort& port) {
        const std::array<Index, 4> extents{port.batch, port.form.channels, port.form.height, port.form.width};
        ValueSizes sizes;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            sizes[axis] =
                extents[axis] != 0
                    ? extents[axis]
                    : Size(formulas_, formulas_.term(SizeOperator::input, static_cast<Index>(axis), count_of(inputs_)));
        }
        inputs_.push_back(port);
        divisible_ = divisible_ && port.batch == 0;
        return add_value(sizes);
    }

    [[nodiscard]] bool is_input(ValueId value) const { return value < inputs_.size(); }

    [[nodiscard]] const ValueSizes& sizes_of(ValueId value) const { return values_[value]; }

    [[nodiscard]] std::size_t operation_count() const { return operations_.size(); }

    /// Whether the tensor is all of a value, in that order.
    [[nodiscard]] RUNELINE_COLD bool is_dense(const GraphTensor& tensor, const Axes& order) const {
        const ValueSizes& sizes = values_[tensor.value];
        return !tensor.is_known() && tensor.offset == 0 && tensor.is_contiguous(order) &&
               tensor.elements() == product_of({sizes.begin(), sizes.end()});
    }

    /// Has each call check that the two are equal, unless that is known. Returns the one that says more.
    RUNELINE_COLD Size require_equal(const Size& found, const Size& wanted, const char* what) {
        if (found != wanted) {
            add_rule(found, wanted, false, what);
            mix_along(found);
            mix_along(wanted);
        }
        return wanted.is_fixed() ? wanted : found;
    }

    RUNELINE_COLD void require_at_least(const Size& found, const Size& least, const char* what) {
        if (found != least) {
            add_rule(found, least, true, what);
        }
    }

    /// Notes that positions along an axis of this extent affect each other.
    void mix_along(const Size& extent) { divisible_ = divisible_ && !extent.follows_batch(); }

    /// Gives the next operation its next parameter.
    RUNELINE_COLD void add_parameter(const Extents& extents, RealReader read) {
        Size elements = 1;
        for (const Index extent : extents) {
            require(extent > 0, "empty tensors are not supported");
            elements = elements * extent;
        }
        require(elements.example() <= max_parameter_elements, "a weight has at most ", max_parameter_elements,
                " elements");
        readers_.push_back(std::move(read));
    }

    /// Gives the next operation a weight, whose first axis is the channels, and a bias. Later arithmetic with constants
    /// can be folded into them.
    RUNELINE_COLD void add_weight_and_bias(const Extents& extents, const RealReader& weight, const RealReader& bias) {
        require_extent("the number of channels", extents[0]);
        constants.spend(4 * extents[0]);
        const auto fold = std::make_shared<ChannelFold>(to_size(extents[0]));
        const std::size_t index = readers_.size();
        add_parameter(extents, {});
        readers_[index] = [weight, fold, depth = extents.elements() / extents[0]](Index first,
                                                                                  std::span<float> values) {
            weight(first, values);
            fold->apply_to_filters(values, first, depth);
        };
        add_parameter({extents[0]}, [bias, fold](Index first, std::span<float> values) {
            bias(first, values);
            fold->apply_to_bias(values, first);
        });
        folds_[values_.size()] = fold;
    }

    /// Null unless the tensor is the whole result of an operation with a weight and a bias, and its only reader.
    RUNELINE_COLD ChannelFold* fold_of(const GraphTensor& tensor) {
        const auto found = folds_.find(tensor.value);
        return tensor.is_sole_reader && found != folds_.end() && is_dense(tensor, tensor.memory_order())
                   ? found->second.get()
                   : nullptr;
    }

    /// Adds an operation whose output has `sizes`, and gives that as a dense tensor of `extents` in `order`.
    RUNELINE_COLD GraphTensor add(const Descriptor& descriptor, std::vector<ValueId> inputs, const ValueSizes& sizes,
                                  const Sizes& extents, const Axes& order) {
        require(operations_.size() < max_operations, "a graph becomes at most ", max_operations, " operations");
        GraphTensor result(extents);
        result.strides = dense_strides(extents, order);
        result.value = add_value(sizes);
        result.is_sole_reader = true;
        const bool has_parameters = std::exchange(used_parameters_, readers_.size()) != readers_.size();
        operations_.push_back({descriptor, has_parameters ? unique_name() : name_, std::move(inputs)});
        return result;
    }

    /// `view` must be all of its value.
    RUNELINE_COLD void add_output(const std::string& name, const GraphTensor& view, Kind kind) {
        OutputPort output{view.value, kind, name, true};
        for (std::size_t axis = 0; axis < view.rank(); ++axis) {
            output.extents.push_back(id(view.extents[axis]));
            output.strides.push_back(id(view.strides[axis]));
            mix_along(axis == 0 ? Size() : view.extents[axis]);
        }
        divisible_ = divisible_ && view.rank() > 0 && view.extents[0] == values_[0][0];
        outputs_.push_back(std::move(output));
    }

    RUNELINE_COLD ImportedGraph finish() && {
        ProgramBuilder builder(rule_table<all_operations>, std::move(inputs_), 0, std::move(formulas_.table));
        for (const PendingOperation& operation : operations_) {
            builder.add(operation.descriptor, operation.name, operation.inputs);
        }
        const auto read = [readers = std::move(readers_)](std::size_t parameter, Index first, std::span<float> values) {
            readers[parameter](first, values);
        };
        return ImportedGraph({std::move(builder).finish(std::move(outputs_), divisible_), read});
    }

    Constants constants;

private:
    /// The program is built at the end, when all the formulas are known.
    struct PendingOperation {
        Descriptor descriptor;
        std::string name;
        std::vector<ValueId> inputs;
    };

    /// Parameters are named after their operation, and one node may become several.
    RUNELINE_COLD std::string unique_name() {
        std::string name = name_;
        while (!owners_.try_emplace(name, 1).second) {
            name = message(name_, "#", ++owners_[name_]);
        }
        return name;
    }

    RUNELINE_COLD void add_rule(const Size& found, const Size& wanted, bool allows_more, const char* what) {
        if (found.is_fixed() && wanted.is_fixed()) {
            require(allows_more && found.example() > wanted.example(), what, " is ", found.example(), " and must be ",
                    allows_more ? "at least " : "", wanted.example());
        } else if (rules_.insert({id(found), id(wanted), allows_more}).second) {
            formulas_.table.rules.push_back(
                {id(found), id(wanted), allows_more, message("at ", description_, ", ", what)});
        }
    }

    RUNELINE_COLD ValueId add_value(const ValueSizes& sizes) {
        for (const Size& size : sizes) {
            require(size != 0, "empty tensors are not supported");
            require_at_least(size, 1, "an extent");
        }
        values_.push_back(sizes);
        return values_.size() - 1;
    }

    SizeFormulas formulas_;
    std::vector<InputPort> inputs_;
    std::vector<OutputPort> outputs_;
    std::vector<PendingOperation> operations_;
    bool divisible_ = true;
    /// How often each name has been asked for by an operation with parameters.
    std::map<std::string, Index> owners_;
    std::deque<ValueSizes> values_;
    std::vector<RealReader> readers_;
    std::size_t used_parameters_ = 0;
    std::map<ValueId, std::shared_ptr<ChannelFold>> folds_;
    std::set<std::tuple<SizeId, SizeId, bool>> rules_;
    std::string name_ = "input";
    std::string description_ = "the input";
};

}  // namespace runeline::detail
