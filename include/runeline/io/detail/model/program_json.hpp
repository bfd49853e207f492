// A program as the JSON that model files and checkpoints hold, and the migration of earlier versions of it.
#pragma once

#include "runeline/io/detail/model/fields.hpp"
#include "runeline/program/detail/builder.hpp"

namespace runeline::detail {

/// Each term is [operator, left, right].
RUNELINE_COLD inline Json sizes_to_json(const SizeTable& sizes) {
    Json terms = Json::array();
    for (const SizeTerm& term : sizes.terms) {
        terms.push_back(Json::array({to_json_value(term.chosen), term.left, term.right}));
    }
    return {{"terms", terms}, {"rules", to_json_value(sizes.rules)}};
}

RUNELINE_COLD inline SizeTable sizes_from_json(const Json& json) {
    SizeTable sizes{{}, field_of<std::vector<SizeRule>>(json, "rules")};
    for (const Json& term : array_member(json, "terms")) {
        require(term.is_array() && term.size() == 3, "a shape formula must be an operator and two numbers");
        sizes.terms.push_back({from_json_value<SizeOperator>(term[0], "operator"),
                               integer_from_json(term[1], "terms", -max_size, max_size),
                               integer_from_json(term[2], "terms", -max_size, max_size)});
    }
    return sizes;
}

/// For a program that no pass has touched, in which the operations make the values after the inputs in order.
RUNELINE_COLD inline Json program_to_json(const Program& program) {
    Json operations = Json::array();
    for (const Operation& operation : program.operations) {
        Json entry;
        visit_descriptor([&](const auto& chosen) { entry = to_json_value(chosen); }, operation.descriptor);
        entry["type"] = operation.rules->type;
        entry["name"] = operation.name;
        entry["inputs"] = operation.inputs;
        operations.push_back(std::move(entry));
    }
    return {{"inputs", to_json_value(program.inputs)}, {"outputs", to_json_value(program.outputs)},
            {"classes", program.class_count},          {"sizes", sizes_to_json(program.sizes)},
            {"divisible", program.divisible},          {"operations", operations}};
}

/// The text of a program. An imported graph's names may be any bytes, and JSON takes only UTF-8.
RUNELINE_COLD inline std::string program_text(const Program& program) {
    return program_to_json(program).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <std::size_t Alternative = 0>
Descriptor descriptor_from_json(const std::string& type, const Json& entry) {
    if constexpr (Alternative == descriptor_count) {
        throw_invalid(in_quotes(type), " is not a known operation");
    } else {
        using Candidate = std::variant_alternative_t<Alternative, Descriptor>;
        if (type != Candidate::type) {
            return descriptor_from_json<Alternative + 1>(type, entry);
        }
        if constexpr (std::is_same_v<Candidate, UserOperation>) {
            throw_invalid(in_quotes(value_of<std::string>(entry, "layer")),
                          " is a user's own layer, whose code no file holds; name the network's type in "
                          "ModelFile::model<Net>()");
        } else {
            return record_from_json<Candidate>(entry);
        }
    }
}

RUNELINE_COLD inline void add_operation(ProgramBuilder& builder, const Json& entry) {
    const auto name = value_of<std::string>(entry, "name");
    Descriptor descriptor;
    std::vector<ValueId> inputs;
    try {
        descriptor = descriptor_from_json(value_of<std::string>(entry, "type"), entry);
        inputs = field_of<std::vector<ValueId>>(entry, "inputs");
    } catch (const InvalidInput& error) {
        throw_invalid("layer ", in_quotes(name), ": ", error.what());
    }
    builder.add(descriptor, name, inputs);
}

RUNELINE_COLD inline Program program_from_json(const Json& json) {
    ProgramBuilder builder(rule_table<all_operations>, field_of<std::vector<InputPort>>(json, "inputs"),
                           value_of<Index>(json, "classes"), sizes_from_json(member(json, "sizes")));
    for (const Json& entry : array_member(json, "operations")) {
        add_operation(builder, entry);
    }
    return std::move(builder).finish(field_of<std::vector<OutputPort>>(json, "outputs"),
                                     value_of<bool>(json, "divisible"));
}

/// The kind of a version 1 program's output, which only its unfoldings change.
RUNELINE_COLD inline Kind last_kind(Kind input, const Json& operations) {
    std::vector<Kind> kinds{input};
    for (const Json& entry : operations) {
        const auto type = value_of<std::string>(entry, "type");
        const auto inputs = field_of<std::vector<ValueId>>(entry, "inputs");
        Kind kind = !inputs.empty() && inputs[0] < kinds.size() ? kinds[inputs[0]] : input;
        if (type == Unfolding::type || type == PixelFlattening::type) {
            kind = type == Unfolding::type && value_of<bool>(entry, "keeps_columns") ? Kind::sequence : Kind::vector;
        }
        kinds.push_back(kind);
    }
    return kinds.back();
}

/// Version 1 had one float input, its last value as its output, no formulas, and activations without scale and shift.
RUNELINE_COLD inline Json migrated_from_version_1(const Json& old) {
    const Json& input = member(old, "input");
    const Input form{field_of<Kind>(input, "kind"), value_of<Index>(input, "channels"),
                     value_of<Index>(input, "height"), value_of<Index>(input, "width")};
    Program ends;
    ends.inputs = {{form}};
    ends.class_count = value_of<Index>(old, "classes");
    const Json& operations = array_member(old, "operations");
    ends.outputs = {{operations.size(), last_kind(form.kind, operations)}};
    Json json = program_to_json(ends);
    json["operations"] = operations;
    for (Json& entry : json["operations"]) {
        if (value_of<std::string>(entry, "type") == Activation::type) {
            entry["scale"] = 1.0;
            entry["shift"] = 0.0;
        }
    }
    return json;
}

/// A file's program, in the current version's form.
/// @param version as the file states it.
/// @param newest the version of that kind of file that this release writes.
RUNELINE_COLD inline Json read_program(const std::string& text, const std::string& version, int newest) {
    require(version == "1" || version == message(newest), "its format version is ", version,
            ", and this release reads versions 1 to ", newest, "; upgrade Runeline");
    Json json = parse_json(text, "its program");
    return version == "1" ? migrated_from_version_1(json) : json;
}

}  // namespace runeline::detail
