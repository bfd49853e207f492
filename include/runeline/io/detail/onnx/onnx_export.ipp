// Adds a recogniser's alphabet and preprocessing to an exported graph, and writes the file.
#pragma once

#include "runeline/core/detail/elements.hpp"
#include "runeline/core/file.hpp"
#include "runeline/import/detail/export/exporter.hpp"
#include "runeline/io/detail/model/fields.hpp"
#include "runeline/io/detail/model/metadata.hpp"
#include "runeline/io/detail/onnx/own_marks.hpp"
#include "runeline/io/onnx_export.hpp"
#include "runeline/program/detail/line_format.hpp"

namespace runeline::detail {

/// PaddleOCR's list: a symbol on each line, without the blank before them or a space at their end. None if the blank is
/// not first, or Python would break a line within a symbol.
RUNELINE_COLD inline std::optional<std::string> paddle_symbol_list(const Alphabet& alphabet) {
    std::string list;
    for (Label label = 1; label < alphabet.classes(); ++label) {
        const std::string& symbol = alphabet.symbol(label);
        if (decode_utf8(symbol).find_first_of(U"\n\r\v\f\x1C\x1D\x1E\x85\u2028\u2029") != std::u32string::npos) {
            return std::nullopt;
        }
        list += symbol == " " && label + 1 == alphabet.classes() ? "" : symbol + "\n";
    }
    return alphabet.blank() == 0 ? std::optional(list) : std::nullopt;
}

RUNELINE_COLD RUNELINE_API void write_onnx(const std::filesystem::path& path, const Program& program,
                                           const WeightReader& read, const std::optional<LineFormat>& lines) {
    std::map<std::string, std::string> metadata;
    if (lines) {
        check_line_format(program, *lines);
        metadata.emplace(onnx_alphabet_key, alphabet_to_json(lines->alphabet).dump());
        metadata.emplace(onnx_preprocessing_key, to_json_value(lines->preprocessing).dump());
        if (const std::optional<std::string> list = paddle_symbol_list(lines->alphabet)) {
            metadata["character"] = *list;
        }
    }
    const WeightReader read_finite = [&](std::size_t parameter, Index first, std::span<float> values) {
        read(parameter, first, values);
        if (program.parameters[parameter].trainable) {
            check_finite(program.parameters[parameter].name, values);
        }
    };
    const bool is_paddles = lines && lines->preprocessing.scaling == Scaling::paddle;
    AtomicFile file(path);
    file.write(OnnxExporter(program, read_finite).run(onnx_producer, metadata, is_paddles));
    file.commit();
}

}  // namespace runeline::detail
