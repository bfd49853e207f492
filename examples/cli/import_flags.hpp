// The flags that give a recogniser in an ONNX file its alphabet and its preprocessing.
#pragma once

#include "command.hpp"
#include "runeline/io/onnx_lines.hpp"
#include "score_flags.hpp"

namespace cli {

class ImportFlags {
public:
    void declare(Arguments& arguments);

    /// For a command that has its own --alphabet and --encoding, and passes those to `set_alphabet`.
    void declare_preprocessing(Arguments& arguments);

    void set_alphabet(const std::string& file, const std::string& encoding) {
        alphabet_ = file;
        encoding_ = encoding;
    }

    [[nodiscard]] runeline::ImportedRecognizer import(const runeline::OnnxFile& file) const;

    /// The encoding that --encoding names, for the alphabet and for a labelled set.
    [[nodiscard]] runeline::TextEncoding encoding() const;

    /// For a command that may be given scores in place of a model.
    void pass_alphabet_to(ScoreFlags& scores) const {
        scores.alphabet = alphabet_;
        scores.encoding = encoding_;
        scores.blank = blank_;
    }

    /// Whether any but the encoding is given.
    [[nodiscard]] bool any() const;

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
