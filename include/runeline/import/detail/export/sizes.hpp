// A program's shape formulas as the nodes of an ONNX graph.
//
// Each size also has its value for a range of input shapes, the probes. What holds of all of them is taken to hold
// always, which lets a view become a reshape and a constant a plain number.
#pragma once

#include "runeline/import/detail/export/graph.hpp"
#include "runeline/program/detail/runtime/call_shapes.hpp"

namespace runeline::detail {

struct WrittenSize {
    Integers probes;
    /// A tensor of one integer. Empty for a constant.
    std::string name = {};

    [[nodiscard]] bool is_constant() const { return std::equal(probes.begin() + 1, probes.end(), probes.begin()); }
    [[nodiscard]] bool is(Index number) const { return is_constant() && probes[0] == number; }
};

using WrittenSizes = std::vector<WrittenSize>;

class SizeWriter {
public:
    /// @throws InvalidInput if the program takes too few of the probes' shapes.
    RUNELINE_COLD SizeWriter(WrittenGraph& graph, const Program& program) : graph_(graph), program_(program) {
        constexpr std::array<Index, 10> extents{320, 97, 1024, 48, 203, 640, 33, 4096, 7, 40960};
        for (std::size_t probe = 0; probe < 4 * extents.size(); ++probe) {
            const std::size_t round = probe / extents.size();
            add_probe(round == 0 ? 1 : static_cast<Index>(probe % 5 + 2), extents[probe % extents.size()],
                      extents[(probe + round) % extents.size()]);
        }
        require(!shapes_.empty(), "it takes no input of a usual size; fix its shape when loading the model");
        for (const SizeTerm& term : program.sizes.terms) {
            formulas_.push_back(of_term(term));
        }
    }

    [[nodiscard]] const WrittenSize& operator[](SizeId id) const { return formulas_[id]; }
    [[nodiscard]] WrittenSize constant(Index number) const { return {Integers(shapes_.size(), number)}; }

    /// The extent n, c, h or w of a value, with no tensor.
    [[nodiscard]] RUNELINE_COLD WrittenSize extent_of(ValueId value, Index Shape::*axis) const {
        WrittenSize size;
        for (const CallShapes& shapes : shapes_) {
            size.probes.push_back(shapes.shape(value).*axis);
        }
        return size;
    }

    template <class Ids>
    [[nodiscard]] WrittenSizes of(const Ids& ids) const {
        WrittenSizes sizes;
        for (const SizeId id : ids) {
            sizes.push_back(formulas_[id]);
        }
        return sizes;
    }

    RUNELINE_COLD WrittenSize combine(SizeOperator chosen, const WrittenSize& left, const WrittenSize& right) {
        constexpr std::array types{"", "", "Add", "Mul", "Div", "Min", "Max"};
        WrittenSize result = constant(0);
        std::transform(left.probes.begin(), left.probes.end(), right.probes.begin(), result.probes.begin(),
                       [&](Index one, Index other) { return combine_sizes(chosen, one, other); });
        const bool is_exact = chosen == SizeOperator::sum || chosen == SizeOperator::product;
        if (is_exact && (result.probes == left.probes || result.probes == right.probes)) {
            return result.probes == left.probes ? left : right;
        }
        if (!result.is_constant()) {
            result.name = graph_.node(types[static_cast<std::size_t>(chosen)], {tensor_of(left), tensor_of(right)});
        }
        return result;
    }

    std::string tensor_of(const WrittenSize& size) {
        return size.name.empty() ? graph_.integers({size.probes[0]}) : size.name;
    }
    std::string scalar_of(const WrittenSize& size) {
        return graph_.node("Squeeze", {tensor_of(size), graph_.integers({0})});
    }

    RUNELINE_COLD std::string list_of(const WrittenSizes& sizes) {
        Names parts;
        Integers numbers;
        for (const WrittenSize& size : sizes) {
            parts.push_back(tensor_of(size));
            numbers.push_back(size.probes[0]);
        }
        const bool is_constant =
            std::all_of(sizes.begin(), sizes.end(), [](const WrittenSize& size) { return size.name.empty(); });
        return is_constant ? graph_.integers(numbers) : graph_.node("Concat", parts, {{"axis", Index{0}}});
    }

    std::string reshape(const std::string& tensor, const WrittenSizes& sizes) {
        return graph_.node("Reshape", {tensor, list_of(sizes)});
    }

private:
    RUNELINE_COLD void add_probe(Index batch, Index width, Index other) {
        std::vector<Shape> inputs;
        for (const InputPort& port : program_.inputs) {
            const auto chosen = [](Index fixed, Index open) { return fixed == 0 ? open : fixed; };
            inputs.push_back({chosen(port.batch, batch), chosen(port.form.channels, width),
                              chosen(port.form.height, other), chosen(port.form.width, width)});
        }
        try {
            CallShapes shapes;
            shapes.set_shapes(program_, inputs[0], std::span(inputs).subspan(1));
            shapes_.push_back(std::move(shapes));
        } catch (const InvalidInput&) {
            // The graph need not hold for a shape that the program refuses.
        }
    }

    RUNELINE_COLD WrittenSize of_term(const SizeTerm& term) {
        if (term.chosen != SizeOperator::input) {
            return term.chosen == SizeOperator::constant
                       ? constant(term.left)
                       : combine(term.chosen, formulas_[to_size(term.left)], formulas_[to_size(term.right)]);
        }
        const InputPort& port = program_.inputs[to_size(term.right)];
        WrittenSize size =
            extent_of(to_size(term.right), std::array{&Shape::n, &Shape::c, &Shape::h, &Shape::w}[to_size(term.left)]);
        const Index axis = port.form.kind == Kind::sequence && term.left != 0 ? (term.left == 1 ? 2 : 1) : term.left;
        size.name = graph_.node("Shape", {port.name}, {{"start", axis}, {"end", axis + 1}});
        return size;
    }

    WrittenGraph& graph_;
    const Program& program_;
    std::vector<CallShapes> shapes_;
    WrittenSizes formulas_;
};

}  // namespace runeline::detail
