// Reads the tensors that are known when a graph is imported.
#pragma once

#include "runeline/import/detail/graph/tensor.hpp"

namespace runeline::detail {

/// Counts what folding holds, so that a small file cannot ask for much memory or time.
class Constants {
public:
    /// @param file_bytes of the model with its external data.
    explicit Constants(std::uint64_t file_bytes) : limit_((Index{1} << 24U) + 4 * static_cast<Index>(file_bytes)) {}

    /// An integer counts as 16 elements, since it is held as a formula.
    RUNELINE_COLD void spend(Index elements, bool are_integers = false) {
        spent_ += (std::min)(elements, limit_) * (are_integers ? 16 : 1);
        require(spent_ <= limit_, "working out the graph's constants takes more than the limit of ", limit_,
                " numbers for a file of this size");
    }

    /// A known tensor's integers, in row-major order.
    RUNELINE_COLD Sizes integers(const GraphTensor& tensor, const char* what) {
        require(tensor.integers != nullptr, what, " must be integers that follow from constants and shapes alone");
        Sizes values;
        for (const Index offset : offsets_of(tensor, what)) {
            values.push_back((*tensor.integers)[to_size(offset)]);
        }
        return values;
    }

    /// A known tensor's numbers, in row-major order. Integers are converted.
    RUNELINE_COLD std::vector<float> reals(const GraphTensor& tensor, const char* what) {
        require(tensor.is_known(), what,
                " must be a constant, but it is computed from the input or by an operator that is not folded");
        std::vector<float> values;
        if (tensor.integers != nullptr) {
            for (const Size& size : integers(tensor, what)) {
                values.push_back(static_cast<float>(size.fixed(what)));
            }
            return values;
        }
        const std::vector<Index> offsets = offsets_of(tensor, what);
        if (offsets.empty()) {
            return values;
        }
        const auto [first, last] = std::minmax_element(offsets.begin(), offsets.end());
        spend((*last - *first) / 16);
        std::vector<float> stretch(to_size(*last - *first + 1));
        tensor.reals->read(*first, stretch);
        for (const Index offset : offsets) {
            values.push_back(stretch[to_size(offset - *first)]);
        }
        return values;
    }

    /// Whether it is known integers, of which some depend on the input's shape.
    RUNELINE_COLD bool has_formulas(const GraphTensor& tensor) {
        const auto any_in = [](const Sizes& sizes) {
            return !std::all_of(sizes.begin(), sizes.end(), [](const Size& size) { return size.is_fixed(); });
        };
        return tensor.integers != nullptr && any_in(*tensor.integers) &&
               any_in(integers(without_repeats(tensor), "a size"));
    }

    /// A program stores its constants as floats, which hold every integer up to 2^24.
    RUNELINE_COLD void require_exact_as_reals(const GraphTensor& tensor) {
        for (const Size& size : tensor.integers == nullptr ? Sizes() : integers(tensor, "a constant")) {
            const Index number = size.fixed("an integer that meets computed values");
            require(static_cast<Index>(static_cast<float>(number)) == number, "the constant ", number,
                    " meets computed values, and integers past 2^24 cannot");
        }
    }

    RUNELINE_COLD float real(const GraphTensor& tensor, const char* what) {
        require(tensor.elements() == 1, what, " must be one number, got ", sizes_text(tensor.extents));
        return reals(tensor, what)[0];
    }

    /// A reader of the elements in row-major order. Where they lie like that in the file, none is held in memory.
    RUNELINE_COLD RealReader reader(const GraphTensor& tensor, const char* what) {
        if (tensor.reals == nullptr || !tensor.is_contiguous(natural_order(tensor.rank()))) {
            return Reals::of(reals(tensor, what))->read;
        }
        return [source = tensor.reals, start = tensor.offset.fixed(what)](Index first, std::span<float> values) {
            source->read(start + first, values);
        };
    }

    /// A reader for a weight that is best read in whole rows, which keeps a transposed matrix in its file too.
    RUNELINE_COLD RealReader row_reader(const GraphTensor& tensor, const char* what) {
        if (tensor.reals == nullptr || tensor.rank() != 2 || tensor.strides[0] != 1 || tensor.extents[1] == 1) {
            return reader(tensor, what);
        }
        return [source = tensor.reals, start = tensor.offset.fixed(what), depth = tensor.extents[1].fixed(what),
                stride = tensor.strides[1].fixed(what)](Index first, std::span<float> values) {
            std::vector<float> column;
            for (Index step = 0; step < depth; ++step) {
                const Index first_row = divide_up(std::max<Index>(first - step, 0), depth);
                column.resize(
                    to_size(divide_up(std::max<Index>(first + count_of(values) - step, 0), depth) - first_row));
                source->read(start + first_row + step * stride, column);
                for (Index row = 0; row < count_of(column); ++row) {
                    values[to_size((first_row + row) * depth + step - first)] = column[to_size(row)];
                }
            }
        };
    }

    /// Whether it is known to hold nothing but zeros, whatever its extents.
    RUNELINE_COLD bool is_zero(const GraphTensor& tensor) {
        if (tensor.reals == nullptr) {
            return false;
        }
        spend(tensor.reals->count);
        const std::vector<float> values = tensor.reals->all();
        return std::all_of(values.begin(), values.end(), [](float value) { return value == 0; });
    }

private:
    RUNELINE_COLD std::vector<Index> offsets_of(const GraphTensor& tensor, const char* what) {
        const Index count = tensor.elements().fixed(what);
        spend(count, tensor.integers != nullptr);
        std::vector<Index> offsets(count == 0 ? 0 : 1, count == 0 ? 0 : tensor.offset.fixed(what));
        for (std::size_t axis = tensor.rank(); axis-- > 0 && count > 0;) {
            const std::size_t inner = offsets.size();
            offsets.resize(inner * to_size(tensor.extents[axis].fixed(what)));
            const Index stride = offsets.size() == inner ? 0 : tensor.strides[axis].fixed(what);
            for (std::size_t index = inner; index < offsets.size(); ++index) {
                offsets[index] = offsets[index - inner] + stride;
            }
        }
        return offsets;
    }

    Index limit_;
    Index spent_ = 0;
};

}  // namespace runeline::detail
