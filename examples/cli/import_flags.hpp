// The flags that give a recogniser in an ONNX file its alphabet and its preprocessing.
#pragma once

#include "command.hpp"
#include "runeline/io/onnx_lines.hpp"

namespace cli {

class ImportFlags {
public:
    void declare(Arguments& arguments);

    [[nodiscard]] runeline::ImportedRecognizer import(const runeline::OnnxFile& file) const;

    /// Also that of a labelled set.
    [[nodiscard]] runeline::TextEncoding encoding() const;

    /// @throws UsageError if any but the encoding is given.
    void require_none() const;

private:
    [[nodiscard]] runeline::Preprocessing changed(runeline::Preprocessing preprocessing) const;

    std::string alphabet_;
    std::string encoding_;
    std::optional<std::int64_t> blank_;
    std::string pixels_;
    std::optional<std::int64_t> height_;
    std::optional<std::int64_t> width_;
    std::optional<std::int64_t> pad_width_;
    std::vector<double> mean_;
    std::vector<double> deviation_;
};

}  // namespace cli
