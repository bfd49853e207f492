// Parses YAML with libyaml, into the form that JSON has.
#pragma once

#ifdef RUNELINE_WITH_YAML
#include <yaml.h>
#endif

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "runeline/io/detail/json.hpp"

namespace runeline::detail {

#ifdef RUNELINE_WITH_YAML

/// Every scalar becomes a string, so that a symbol such as 0 or ~ stays what it is written as.
class YamlConverter {
public:
    explicit YamlConverter(yaml_document_t& document) : document_(document) {}

    Json convert(const yaml_node_t& node, int depth = 0) {
        require(depth <= 32 && ++nodes_ <= 4'000'000, "it passes the limit of 32 levels or 4 million values");
        if (node.type == YAML_SCALAR_NODE) {
            return std::string(reinterpret_cast<const char*>(node.data.scalar.value), node.data.scalar.length);
        }
        if (node.type == YAML_SEQUENCE_NODE) {
            Json list = Json::array();
            for (const int item : std::span(node.data.sequence.items.start, node.data.sequence.items.top)) {
                list.push_back(child(item, depth));
            }
            return list;
        }
        Json map = Json::object();
        for (const yaml_node_pair_t& pair : std::span(node.data.mapping.pairs.start, node.data.mapping.pairs.top)) {
            map[checked_value<std::string>(child(pair.key, depth), "each key")] = child(pair.value, depth);
        }
        return map;
    }

private:
    Json child(int number, int depth) { return convert(*yaml_document_get_node(&document_, number), depth + 1); }

    yaml_document_t& document_;
    /// An alias counts each time that it is used.
    Index nodes_ = 0;
};

/// The first document.
/// @throws InvalidInput with the line of a mistake.
inline Json parse_yaml(std::string_view text) {
    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_owner(&parser, yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    yaml_document_t document;
    if (yaml_parser_load(&parser, &document) == 0) {
        throw_invalid("it is not valid YAML at line ", parser.problem_mark.line + 1, ": ",
                      parser.problem == nullptr ? "it is too large" : parser.problem);
    }
    const std::unique_ptr<yaml_document_t, void (*)(yaml_document_t*)> owner(&document, yaml_document_delete);
    const yaml_node_t* root = yaml_document_get_root_node(&document);
    return root == nullptr ? Json() : YamlConverter(document).convert(*root);
}

#else

[[noreturn]] inline Json parse_yaml(std::string_view /*text*/) {
    throw_invalid("it is YAML, and this program was built without libyaml; give the symbols as a list, one a line");
}

#endif

}  // namespace runeline::detail
