// Recognises the files that Runeline has written by their content.
#pragma once

#include <string>
#include <string_view>

namespace cli {

enum class OutputKind { model, checkpoint, log, curves, memory_plot, report, drawing, array, language_model, onnx };

inline constexpr std::string_view html_report_start =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>";

/// The kind as messages name it, such as "a training log".
const char* description_of(OutputKind kind);

/// Whether a name ends in ".onnx", or is what such a file of an earlier run is kept as.
bool names_onnx(const std::string& path);

/// Whether Runeline wrote the file at `path` as an output of this kind.
/// @throws runeline::FileError if the file cannot be read.
bool is_own_output(const std::string& path, OutputKind kind);

/// Whether the file is such an output or the start of one, as a killed writer leaves it.
bool is_start_of_own_output(const std::string& path, OutputKind kind);

/// Adds the text chunk by which a drawing is told from other PNG files.
std::string marked_as_drawing(std::string png);

}  // namespace cli
