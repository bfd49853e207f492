// A program, an alphabet and preprocessing as the JSON that model files hold.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runeline/cpu/depthwise.hpp"
#include "runeline/io/json.hpp"
#include "runeline/ops/preprocessing.hpp"
#include "runeline/program/program.hpp"

namespace runeline::detail {

constexpr std::array<std::string_view, 3> names_of(Kind /*kind*/) {
    return {"image", "sequence", "vector"};
}

constexpr std::array<std::string_view, 3> names_of(PixelFormat /*format*/) {
    return {"grey", "rgb", "bgr"};
}

constexpr std::array<std::string_view, 2> names_of(Scaling /*scaling*/) {
    return {"smooth", "paddle"};
}

template <class Visitor>
void visit_fields(Input& input, Visitor&& visit) {
    visit("kind", input.kind);
    visit("channels", input.channels);
    visit("height", input.height);
    visit("width", input.width);
}

template <class Visitor>
void visit_fields(Preprocessing& preprocessing, Visitor&& visit) {
    visit("height", preprocessing.height);
    visit("format", preprocessing.format);
    visit("isolates_ink", preprocessing.isolates_ink);
    visit("mean", preprocessing.mean);
    visit("deviation", preprocessing.deviation);
    visit("min_width", preprocessing.min_width);
    visit("trims_margins", preprocessing.trims_margins);
}

/// A file leaves these out where they have their default values.
template <class Visitor>
void visit_optional_fields(Preprocessing& preprocessing, Visitor&& visit) {
    visit("max_width", preprocessing.max_width, Preprocessing{}.max_width);
    visit("pad_width", preprocessing.pad_width, Preprocessing{}.pad_width);
    visit("pad_step", preprocessing.pad_step, Preprocessing{}.pad_step);
    visit("scaling", preprocessing.scaling, Preprocessing{}.scaling);
}

template <class Record, class Visitor>
void visit_optional_fields(Record& /*record*/, Visitor&& /*visit*/) {}

template <class Record, class Visitor>
void visit_fields(Record& record, Visitor&& visit) {
    record.fields(visit);
}

template <class T>
Json to_json_value(T value) {
    if constexpr (std::is_enum_v<T>) {
        return std::string(names_of(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
        return std::string(value);
    } else if constexpr (std::is_same_v<T, PerChannel>) {
        return is_uniform(value) ? Json(value[0]) : Json::array({value[0], value[1], value[2]});
    } else if constexpr (std::is_class_v<T>) {
        Json object = Json::object();
        visit_fields(value, [&](const char* key, const auto& field) { object[key] = to_json_value(field); });
        visit_optional_fields(value, [&](const char* key, const auto& field, const auto& usual) {
            if (field != usual) {
                object[key] = to_json_value(field);
            }
        });
        return object;
    } else {
        return value;
    }
}

inline PerChannel per_channel_from_json(const Json& value, const char* key) {
    if (!value.is_array()) {
        return checked_value<float>(value, key);
    }
    require(value.size() == 3, in_quotes(key), " must be a number or a list of three, and lists ", value.size());
    return {checked_value<float>(value[0], key), checked_value<float>(value[1], key),
            checked_value<float>(value[2], key)};
}

template <class T>
T from_json_value(const Json& value, const char* key) {
    if constexpr (std::is_enum_v<T>) {
        const auto names = names_of(T{});
        const auto name = checked_value<std::string>(value, key);
        const auto found = std::find(names.begin(), names.end(), name);
        require(found != names.end(), in_quotes(name), " is not a known ", key);
        return static_cast<T>(found - names.begin());
    } else if constexpr (std::is_same_v<T, PerChannel>) {
        return per_channel_from_json(value, key);
    } else if constexpr (std::is_same_v<T, UserOperation>) {
        refuse(in_quotes(value_of<std::string>(value, "layer")),
               " is a user's own layer, whose code no file holds; name the network's type in ModelFile::model<Net>()");
    } else if constexpr (std::is_class_v<T>) {
        T record;
        visit_fields(record, [&]<class Field>(const char* name, Field& field) {
            field = from_json_value<Field>(member(value, name), name);
        });
        visit_optional_fields(record, [&]<class Field>(const char* name, Field& field, const Field& usual) {
            field = value.contains(name) ? from_json_value<Field>(member(value, name), name) : usual;
        });
        if constexpr (std::is_same_v<T, Convolution>) {
            record = with_depthwise_kernel(record);
        }
        return record;
    } else {
        return checked_value<T>(value, key);
    }
}

/// For a program that no pass has touched, in which operation i makes value i + 1.
inline Json program_to_json(const Program& program) {
    Json operations = Json::array();
    for (const Operation& operation : program.operations) {
        Json entry;
        visit_descriptor([&](const auto& chosen) { entry = to_json_value(chosen); }, operation.descriptor);
        entry["type"] = std::string(type_of(operation.descriptor));
        entry["name"] = operation.name;
        entry["inputs"] =
            std::vector(operation.inputs.begin(), operation.inputs.begin() + traits_of(operation.descriptor).inputs);
        operations.push_back(std::move(entry));
    }
    return {{"input", to_json_value(program.input)}, {"classes", program.class_count}, {"operations", operations}};
}

template <std::size_t Alternative = 0>
Descriptor descriptor_from_json(const std::string& type, const Json& entry) {
    if constexpr (Alternative == std::variant_size_v<Descriptor>) {
        refuse(in_quotes(type), " is not a known operation");
    } else {
        using Candidate = std::variant_alternative_t<Alternative, Descriptor>;
        constexpr bool is_stored = !std::is_same_v<Candidate, TensorOperation>;
        return is_stored && type == Candidate::type ? from_json_value<Candidate>(entry, "operation")
                                                    : descriptor_from_json<Alternative + 1>(type, entry);
    }
}

inline void add_operation(ProgramBuilder& builder, const Json& entry) {
    const auto name = value_of<std::string>(entry, "name");
    Descriptor descriptor;
    std::vector<ValueId> inputs;
    try {
        descriptor = descriptor_from_json(value_of<std::string>(entry, "type"), entry);
        for (const Json& input : array_member(entry, "inputs")) {
            inputs.push_back(to_size(checked_value<Index>(input, "inputs")));
        }
        require(inputs.size() == 1 || inputs.size() == 2, "an operation has one or two inputs, got ", inputs.size());
    } catch (const InvalidInput& error) {
        refuse("layer ", in_quotes(name), ": ", error.what());
    }
    builder.add(descriptor, name, inputs[0], inputs.size() == 2 ? std::optional(inputs[1]) : std::nullopt);
}

inline Program program_from_json(const Json& json) {
    ProgramBuilder builder(from_json_value<Input>(member(json, "input"), "input"), value_of<Index>(json, "classes"));
    for (const Json& entry : array_member(json, "operations")) {
        add_operation(builder, entry);
    }
    return std::move(builder).finish();
}

inline Json alphabet_to_json(const Alphabet& alphabet) {
    Json symbols = Json::array();
    for (Label label = 0; label < alphabet.classes(); ++label) {
        if (label != alphabet.blank()) {
            symbols.push_back(alphabet.symbol(label));
        }
    }
    return {{"symbols", symbols}, {"blank", alphabet.blank()}, {"tokens", alphabet.has_tokens()}};
}

inline Alphabet alphabet_from_json(const Json& json) {
    std::vector<std::string> symbols;
    for (const Json& symbol : array_member(json, "symbols")) {
        symbols.push_back(checked_value<std::string>(symbol, "symbols"));
    }
    const auto blank = static_cast<Label>(std::min<Index>(value_of<Index>(json, "blank"), INT32_MAX));
    const bool are_tokens = json.contains("tokens") && value_of<bool>(json, "tokens");
    return are_tokens ? Alphabet::of_tokens(std::move(symbols), blank) : Alphabet(std::move(symbols), blank);
}

}  // namespace runeline::detail
