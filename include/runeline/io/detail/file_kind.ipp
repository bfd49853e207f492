// Tells a file's kind by its first bytes.
#pragma once

#include "runeline/import/detail/onnx/parser.hpp"
#include "runeline/io/detail/npy_format.hpp"
#include "runeline/io/detail/onnx/own_marks.hpp"
#include "runeline/io/detail/safetensors_format.hpp"
#include "runeline/io/detail/svg.hpp"
#include "runeline/io/detail/text/compact_ngrams.hpp"
#include "runeline/io/file_kind.hpp"

namespace runeline::detail {

/// The header is searched and not parsed, so that a damaged file is recognised too.
inline FileIdentity identify_safetensors(const ByteSource& source) {
    const std::uint64_t length = (std::min)({source.read_integer(0, 8), max_header_bytes, source.size() - 8});
    const std::string header = source.read_text(8, static_cast<std::size_t>(length));
    if (header.find(R"("format":"runeline")") != std::string::npos) {
        return {FileKind::model, true};
    }
    const bool is_checkpoint = header.find(R"("format":"runeline-checkpoint")") != std::string::npos;
    return {is_checkpoint ? FileKind::checkpoint : FileKind::safetensors, is_checkpoint};
}

RUNELINE_API FileIdentity identify(const ByteSource& source) {
    if (is_safetensors(source)) {
        return identify_safetensors(source);
    }
    const std::string start =
        source.read_text(0, static_cast<std::size_t>(std::min<std::uint64_t>(source.size(), 8192)));
    if (start.starts_with(npy_magic)) {
        return {FileKind::npy, is_own_npy(start)};
    }
    if (start.starts_with(compact_ngrams_magic)) {
        return {FileKind::compact_ngrams, true};
    }
    if (Svg::drew(start)) {
        return {FileKind::plot, true};
    }
    if (start.starts_with(message("\x08\x08\x12\x08", onnx_producer))) {
        return {FileKind::onnx, true};
    }
    return {starts_like_onnx(source) || source.name().ends_with(".onnx") ? FileKind::onnx : FileKind::unknown};
}

}  // namespace runeline::detail
