#include "output_kind.hpp"

#include "runeline/core/file.hpp"
#include "runeline/io/file_kind.hpp"

namespace cli {
namespace {

namespace rl = runeline;

/// The PNG text chunk that marks a drawing, with its length and checksum.
constexpr std::string_view drawing_chunk{"\0\0\0\x1DtEXtSoftware\0Runeline read --draw\xC6\xB7\x09\x23", 41};
/// The mark follows the PNG's signature and header chunk.
constexpr std::size_t drawing_chunk_offset = 33;

constexpr std::size_t searched_bytes = 8192;

}  // namespace

const char* description_of(OutputKind kind) {
    constexpr std::array descriptions{
        "a model file", "a checkpoint",       "a training log", "a plot of curves",         "a memory plot",
        "a report",     "a drawing of boxes", "an array",       "a compact language model", "an ONNX file"};
    return descriptions.at(static_cast<std::size_t>(kind));
}

bool names_onnx(const std::string& path) {
    std::filesystem::path name = path;
    while (name.extension().string().starts_with(".old")) {
        name.replace_extension();
    }
    return name.extension() == ".onnx";
}

bool is_own_output(const std::string& path, OutputKind kind) {
    const rl::FileIdentity identity = rl::identify_file(path);
    const rl::FileKind own = identity.written_by_runeline ? identity.kind : rl::FileKind::unknown;
    const std::string start = rl::read_file_start(path, searched_bytes);
    const auto holds = [&](std::string_view text) { return start.find(text) != std::string::npos; };
    switch (kind) {
    case OutputKind::model:
        return own == rl::FileKind::model;
    case OutputKind::checkpoint:
        return own == rl::FileKind::checkpoint;
    case OutputKind::log:
        return start.starts_with("{\"step\":") && holds(",\"training_error\":") && holds(",\"read_share\":");
    case OutputKind::curves:
    case OutputKind::memory_plot:
        return own == rl::FileKind::plot && holds(">step 0</text>") == (kind == OutputKind::curves);
    case OutputKind::report:
        return start.starts_with(html_report_start) && holds("<title>Errors on ") &&
               holds("\nmark { background: #ffd0c8 }\n");
    case OutputKind::drawing:
        return start.find(drawing_chunk) == drawing_chunk_offset;
    case OutputKind::array:
        return own == rl::FileKind::npy;
    case OutputKind::language_model:
        return own == rl::FileKind::compact_ngrams;
    case OutputKind::onnx:
        return own == rl::FileKind::onnx || (own == rl::FileKind::model && names_onnx(path));
    }
    return false;
}

bool is_start_of_own_output(const std::string& path, OutputKind kind) {
    const std::string start = rl::read_file_start(path, searched_bytes);
    const bool starts_tensors =
        start.find(R"({"__metadata__":{"alphabet":")") == 8 || start.find(R"({"__metadata__":{"checksums":")") == 8;
    return start.empty() || is_own_output(path, kind) ||
           (starts_tensors && (kind == OutputKind::model || kind == OutputKind::checkpoint));
}

std::string marked_as_drawing(std::string png) {
    png.insert(drawing_chunk_offset, drawing_chunk);
    return png;
}

}  // namespace cli
