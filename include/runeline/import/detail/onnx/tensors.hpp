// Turns the tensors of an ONNX file into a graph's constants, in any of the ways in which they are stored.
#pragma once

#include "runeline/core/detail/elements.hpp"
#include "runeline/import/detail/graph/constants.hpp"
#include "runeline/import/detail/onnx/external_data.hpp"
#include "runeline/import/detail/onnx/model.hpp"
#include "runeline/text/number.hpp"

namespace runeline::detail {

/// Constants that it has made keep it alive.
class OnnxTensors : public std::enable_shared_from_this<OnnxTensors> {
public:
    OnnxTensors(ByteSource source, const std::filesystem::path& path) : source_(std::move(source)), external_(path) {}

    [[nodiscard]] const ByteSource& source() const { return source_; }

    /// Of the model and of the other files that `check` has seen.
    [[nodiscard]] std::uint64_t bytes() const { return source_.size() + external_.bytes(); }

    /// @throws InvalidInput if its shape does not fit its bytes, or its file cannot be used.
    RUNELINE_COLD void check(const OnnxTensor& tensor) {
        try {
            place_of(tensor);
        } catch (const InvalidInput& error) {
            throw_invalid("the tensor ", in_quotes(tensor.name), " at byte ", tensor.fields.begin, ": ", error.what());
        }
    }

    /// 8-bit numbers become floats, since they are only ever dequantised.
    RUNELINE_COLD GraphTensor load(const OnnxTensor& tensor, Constants& constants) {
        const std::optional<Place> place = place_of(tensor);
        const Sizes extents(tensor.extents.begin(), tensor.extents.end());
        const Index count = Extents(tensor.extents).elements();
        const bool as_reals = is_real(tensor.type) || is_eight_bit(tensor.type);
        if (as_reals && place) {
            const auto read = [self = shared_from_this(), place = *place](Index first, std::span<float> values) {
                place.stored.read(self->file_of(place.location), first, values);
            };
            return GraphTensor::of_reals(extents, std::make_shared<Reals>(Reals{count, read}));
        }
        constants.spend(count, !as_reals);
        const std::vector<std::uint64_t> bits = place ? packed_bits(*place) : listed_bits(tensor, count);
        if (as_reals) {
            std::vector<float> values(bits.size());
            const ElementType type = element_type(tensor.type);
            std::transform(bits.begin(), bits.end(), values.begin(),
                           [&](std::uint64_t value) { return static_cast<float>(type.convert(&value)); });
            return GraphTensor::of_reals(extents, Reals::of(std::move(values)));
        }
        Sizes values;
        for (const std::uint64_t value : bits) {
            values.emplace_back(tensor.type == OnnxType::int64 ? static_cast<Index>(value)
                                                               : static_cast<std::int32_t>(value));
        }
        return GraphTensor::of_integers(extents, std::move(values));
    }

private:
    struct Place {
        StoredTensor stored;
        /// Empty for the model's own file.
        std::string location;
    };

    RUNELINE_COLD static ElementType element_type(OnnxType type) {
        const std::map<OnnxType, ElementType> known{
            {OnnxType::float32, ElementType::of<float>()},        {OnnxType::float16, ElementType::of<Half>()},
            {OnnxType::float64, ElementType::of<double>()},       {OnnxType::bfloat16, ElementType::of<BFloat16>()},
            {OnnxType::int32, ElementType::of<std::int32_t>()},   {OnnxType::int64, ElementType::of<std::int64_t>()},
            {OnnxType::boolean, ElementType::of<std::uint8_t>()}, {OnnxType::uint8, ElementType::of<std::uint8_t>()},
            {OnnxType::int8, ElementType::of<std::int8_t>()}};
        require(known.count(type) == 1, "tensors of type ", type_text(type), " are not supported");
        return known.at(type);
    }

    /// The field of `TensorProto` that lists elements of that type.
    static std::uint64_t list_field(OnnxType type) {
        if (type == OnnxType::float32 || type == OnnxType::float64) {
            return type == OnnxType::float32 ? 4 : 10;
        }
        return type == OnnxType::int64 ? 7 : 5;
    }

    const ByteSource& file_of(const std::string& location) {
        return location.empty() ? source_ : external_.open(location);
    }

    /// Empty if the elements are not plain bytes in a row.
    RUNELINE_COLD std::optional<Place> place_of(const OnnxTensor& tensor) {
        const Extents extents(tensor.extents);
        require(std::all_of(extents.begin(), extents.end(), [](Index extent) { return extent >= 0; }),
                "an extent is negative");
        Place place{{extents, element_type(tensor.type)}, {}};
        const std::uint64_t bytes = tensor_bytes(extents, place.stored.type.bytes);
        if (!tensor.external.empty()) {
            return external_place(tensor, bytes, place);
        }
        const std::optional<ByteRange> range = tensor.raw ? tensor.raw : packed_list(tensor, bytes);
        require(range ? range->size() == bytes
                      : bytes / place.stored.type.bytes <= tensor.fields.size() && bytes != UINT64_MAX,
                "a shape of ", extents_text(extents), " does not fit its ", range.value_or(tensor.fields).size(),
                " bytes");
        place.stored.offset = range ? range->begin : 0;
        return range ? std::optional(place) : std::nullopt;
    }

    RUNELINE_COLD Place external_place(const OnnxTensor& tensor, std::uint64_t bytes, Place place) {
        const auto entry = [&](const char* key, const char* usual) {
            return tensor.external.count(key) == 1 ? tensor.external.at(key) : usual;
        };
        place.location = entry("location", "");
        require(!place.location.empty(), "it names no data file");
        const Index offset = parse_integer(entry("offset", "0")).value_or(-1);
        require(offset >= 0, "its offset of ", in_quotes(entry("offset", "")), " is not a number of bytes");
        place.stored.offset = static_cast<std::uint64_t>(offset);
        const std::uint64_t size = file_of(place.location).size();
        require(place.stored.offset <= size && bytes <= size - place.stored.offset, "its data file ",
                in_quotes(place.location), " is cut short: it has ", size, " bytes, and the tensor needs ", bytes,
                " from byte ", offset);
        require(entry("length", "").empty() || entry("length", "") == message(bytes), "a shape of ",
                extents_text(tensor.extents), " does not fit its length of ", entry("length", ""), " bytes");
        return place;
    }

    /// A packed list of floats or doubles is their plain bytes.
    [[nodiscard]] RUNELINE_COLD std::optional<ByteRange> packed_list(const OnnxTensor& tensor,
                                                                     std::uint64_t bytes) const {
        const bool is_plain = tensor.type == OnnxType::float32 || tensor.type == OnnxType::float64;
        for (ProtobufFields field(source_, tensor.fields); is_plain && field.next();) {
            if (field.number() == list_field(tensor.type)) {
                return field.holds_bytes() && field.bytes().size() == bytes ? std::optional(field.bytes())
                                                                            : std::nullopt;
            }
        }
        return std::nullopt;
    }

    RUNELINE_COLD std::vector<std::uint64_t> packed_bits(const Place& place) {
        std::vector<std::uint64_t> bits(to_size(place.stored.extents.elements()));
        const std::size_t bytes = place.stored.type.bytes;
        for (std::size_t index = 0; index < bits.size(); ++index) {
            bits[index] = file_of(place.location).read_integer(place.stored.offset + index * bytes, bytes);
        }
        return bits;
    }

    [[nodiscard]] RUNELINE_COLD std::vector<std::uint64_t> listed_bits(const OnnxTensor& tensor, Index count) const {
        std::vector<std::uint64_t> bits;
        const auto add = [&](std::uint64_t value) {
            require(count_of(bits) < count, "the tensor ", in_quotes(tensor.name), " lists more than its ", count,
                    " elements");
            bits.push_back(value);
        };
        for (ProtobufFields field(source_, tensor.fields); field.next();) {
            if (field.number() == list_field(tensor.type) && tensor.type == OnnxType::float32) {
                field.for_each_real([&](float value) { add(same_bits<std::uint32_t>(value)); });
            } else if (field.number() == list_field(tensor.type) && tensor.type != OnnxType::float64) {
                field.for_each_integer(add);
            }
        }
        require(count_of(bits) == count, "the tensor ", in_quotes(tensor.name), " lists ", bits.size(), " of its ",
                count, " elements");
        return bits;
    }

    ByteSource source_;
    ExternalFiles external_;
};

}  // namespace runeline::detail
