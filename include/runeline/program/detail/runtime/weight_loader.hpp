// Puts the weights of a program that is ready for inference into one block of a device's memory.
#pragma once

#include "runeline/ops/detail/channel_fold.hpp"
#include "runeline/program/detail/engine.hpp"

namespace runeline::detail {

/// Reads the weight and the bias of a convolution that a batch-norm has been folded into.
class FoldedReader {
public:
    RUNELINE_COLD FoldedReader(const Program& program, const Operation& operation, const WeightReader& read)
        : operation_(operation),
          read_(read),
          channels_(convolution_in(operation.descriptor)->channels),
          depth_(program.parameters[operation.first_parameter].extents.elements() / channels_),
          fold_(to_size(channels_)) {
        const auto statistic = [&](std::size_t which) {
            return read_whole(program, read, operation.folded->statistics + which);
        };
        fold_.normalise(statistic(Normalization::running_mean), statistic(Normalization::running_variance),
                        operation.folded->epsilon);
        fold_.rescale(statistic(Normalization::weight), statistic(Normalization::bias));
    }

    RUNELINE_COLD void operator()(std::size_t parameter, Index first, std::span<float> values) const {
        if (parameter == operation_.first_parameter) {
            read_(operation_.folded->weight, first, values);
            fold_.apply_to_filters(values, first, depth_);
            return;
        }
        std::fill(values.begin(), values.end(), 0.0F);
        if (operation_.folded->had_bias) {
            read_(operation_.folded->weight + 1, first, values);
        }
        fold_.apply_to_bias(values, first);
    }

private:
    const Operation& operation_;
    const WeightReader& read_;
    Index channels_;
    Index depth_;
    ChannelFold fold_;
};

class WeightLoader {
public:
    WeightLoader(Executable& executable, const Target& target)
        : executable_(executable), program_(executable.program), target_(target) {}

    /// The size of the block.
    [[nodiscard]] RUNELINE_COLD std::size_t bytes() const {
        std::size_t total = 0;
        for (const Operation& operation : program_.operations) {
            total += packed_bytes(operation) != 0 ? packed_bytes(operation) : plain_bytes(operation);
        }
        return total;
    }

    /// Beside the block, it holds only a piece of a convolution or the tensors of one other layer.
    RUNELINE_COLD void load(const WeightReader& read) {
        ParameterTable& table = executable_.parameters;
        executable_.block = target_.device.memory().allocate(table.bytes);
        table.values.resize(program_.parameters.size());
        std::byte* next = executable_.block.get();
        const Block staging = target_.device.memory().allocate(staging_bytes());
        for (const Operation& operation : program_.operations) {
            const std::size_t packed = packed_bytes(operation);
            table.packed.push_back(packed != 0 ? next : nullptr);
            const std::optional<FoldedReader> folded =
                operation.folded ? std::make_optional<FoldedReader>(program_, operation, read) : std::nullopt;
            const WeightReader own = [&](std::size_t parameter, Index first, std::span<float> values) {
                folded ? (*folded)(parameter, first, values) : read(parameter, first, values);
                check_range(operation, parameter, values);
            };
            if (packed == 0) {
                load_plain(operation, own, next, table.values.data() + operation.first_parameter);
            } else if (target_.of(operation.descriptor).pack_piece != nullptr) {
                load_in_pieces(operation, own, next);
            } else {
                load_and_pack(operation, own, staging.get(), next);
            }
            next += packed != 0 ? packed : plain_bytes(operation);
        }
        target_.device.synchronize();
    }

private:
    /// 0 unless the device rearranges the operation's stored tensors.
    [[nodiscard]] RUNELINE_COLD std::size_t packed_bytes(const Operation& operation) const {
        const Geometry geometry{program_.input_shape(operation), program_.values[operation.output].shape};
        return operation.parameter_count == 0
                   ? 0
                   : aligned_size(target_.requirements(operation.descriptor, geometry).packed);
    }

    [[nodiscard]] std::size_t bytes_of_parameter(std::size_t parameter) const {
        return aligned_size(program_.parameters[parameter].bytes());
    }

    /// The size of an operation's tensors as they are, one after another.
    [[nodiscard]] RUNELINE_COLD std::size_t plain_bytes(const Operation& operation) const {
        std::size_t sum = 0;
        for (std::size_t offset = 0; offset < operation.parameter_count; ++offset) {
            sum += bytes_of_parameter(operation.first_parameter + offset);
        }
        return sum;
    }

    /// One block serves all the layers that are packed whole. Several would leave holes in the heap that stay resident.
    [[nodiscard]] RUNELINE_COLD std::size_t staging_bytes() const {
        std::size_t most = 0;
        for (const Operation& operation : program_.operations) {
            const bool is_staged =
                packed_bytes(operation) != 0 && target_.of(operation.descriptor).pack_piece == nullptr;
            most = (std::max)(most, is_staged ? plain_bytes(operation) : 0);
        }
        return most;
    }

    RUNELINE_COLD void load_plain(const Operation& operation, const WeightReader& read, std::byte* memory,
                                  float** pointers) const {
        for (std::size_t offset = 0; offset < operation.parameter_count; ++offset) {
            const std::size_t parameter = operation.first_parameter + offset;
            pointers[offset] = reinterpret_cast<float*>(memory);
            upload_parameter(target_.device, program_, read, parameter, pointers[offset]);
            memory += bytes_of_parameter(parameter);
        }
    }

    RUNELINE_COLD void load_and_pack(const Operation& operation, const WeightReader& read, std::byte* staging,
                                     void* packed) const {
        std::vector<float*> pointers(operation.parameter_count);
        load_plain(operation, read, staging, pointers.data());
        target_.pack(operation.descriptor, program_.input_shape(operation), pointers, packed);
        target_.device.synchronize();
    }

    /// A piece has about 256 KiB of a convolution's filters.
    RUNELINE_COLD void load_in_pieces(const Operation& operation, const WeightReader& read, void* packed) const {
        const Convolution& convolution = *convolution_in(operation.descriptor);
        const Index depth = program_.parameters[operation.first_parameter].extents.elements() / convolution.channels;
        const Index wanted = round_up(divide_up(Index{1} << 16U, depth), FilterPiece::alignment);
        std::vector<float> values =
            convolution.bias ? read_whole(program_, read, operation.first_parameter + 1) : std::vector<float>();
        pack_piece(operation, values, {}, packed);
        for (FilterPiece piece; piece.first < convolution.channels; piece.first += piece.count) {
            const Index left = convolution.channels - piece.first;
            piece.count = convolution.groups == 1 ? (std::min)(wanted, left) : left;
            values.resize(to_size(piece.count * depth));
            read(operation.first_parameter, piece.first * depth, values);
            pack_piece(operation, values, piece, packed);
        }
    }

    /// Biases stay floats.
    RUNELINE_COLD void check_range(const Operation& operation, std::size_t parameter,
                                   std::span<const float> values) const {
        const DataType* operands = operand_type_in(operation.descriptor);
        const Convolution* convolution = convolution_in(operation.descriptor);
        const bool is_rounded = operands != nullptr && *operands != DataType::float32;
        const bool is_half =
            is_rounded ? *operands == DataType::float16 : convolution != nullptr && convolution->has_half_weights();
        if (!is_half || program_.parameters[parameter].extents.rank() == 1) {
            return;
        }
        for (const float value : values) {
            if (std::abs(value) >= least_infinite_half && is_rounded) {
                throw_overflow(operation, message("a weight of ", value));
            }
            if (std::abs(value) >= least_infinite_half) {
                throw_invalid(describe(operation), " has a weight of ", value,
                              ", and half precision ends at 65504; use WeightStorage::full");
            }
        }
    }

    /// Hands `values` to the device in its own memory, and waits until it is done with them.
    RUNELINE_COLD void pack_piece(const Operation& operation, const std::vector<float>& values, FilterPiece piece,
                                  void* packed) const {
        const AnyDevice& device = target_.device;
        const std::size_t bytes = device.has_host_memory() ? 0 : float_bytes(count_of(values));
        const Block staging = device.memory().allocate(bytes);
        device.upload(staging.get(), values.data(), bytes);
        piece.weight = device.has_host_memory() && !values.empty() ? values.data() : floats_of(staging);
        target_.of(operation.descriptor)
            .pack_piece(device.handle(), operation.descriptor, program_.input_shape(operation), piece, packed);
        device.synchronize();
    }

    Executable& executable_;
    const Program& program_;
    const Target& target_;
};

}  // namespace runeline::detail
