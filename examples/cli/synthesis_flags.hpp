// The flags that describe synthetic lines, for `synth` and `train`.
#pragma once

#include "command.hpp"
#include "runeline/data/synthetic_lines.hpp"
#include "runeline/io/text_file.hpp"
#include "runeline/text/alphabet.hpp"

namespace cli {

class SynthesisFlags {
public:
    void declare(Arguments& arguments);

    [[nodiscard]] bool has_own_text() const { return !corpus_files_.empty() || !pattern_.empty(); }
    [[nodiscard]] bool asks_for_lines() const { return has_own_text() || captcha_ || photo_; }
    [[nodiscard]] bool draws_captchas() const { return captcha_; }
    /// Changes with any of the flags, and with the sizes of the files that they name.
    [[nodiscard]] std::string description() const;
    /// The most columns that a line should take at a height.
    [[nodiscard]] runeline::Index widest(runeline::Index height) const;

    /// The text comes from the pattern, the corpus, `alphabet` or the system's word list, whichever is there first.
    [[nodiscard]] runeline::SyntheticLines lines(const std::optional<runeline::Alphabet>& alphabet,
                                                 const runeline::TextEncoding& encoding) const;

private:
    std::vector<std::string> font_places_;
    std::vector<std::string> corpus_files_;
    std::string pattern_;
    std::optional<std::int64_t> max_length_;
    bool plain_ = false;
    bool captcha_ = false;
    bool photo_ = false;
};

}  // namespace cli
