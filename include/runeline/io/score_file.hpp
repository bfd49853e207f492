// Reads CTC scores with their alphabet and lengths, and settles from them what the caller leaves open.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runeline/io/json_alphabet.hpp"
#include "runeline/io/lengths_file.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/io/score_fit.hpp"

namespace runeline {

/// What is known of a `ScoreFile` beforehand. Whatever is left open is told from the files.
struct ScoreFileOptions {
    /// Any file that `read_any_alphabet` takes; empty for none.
    std::filesystem::path alphabet = {};
    /// The encoding of the alphabet's file.
    TextEncoding encoding = {};
    /// A file that `read_lengths` takes; empty to end each item before its padding.
    std::filesystem::path lengths = {};
    /// Whether the scores are logits, log-probabilities or probabilities.
    ScoreKind input = ScoreKind::automatic;
    /// The blank's class; a negative one counts from the end. By default the alphabet or the scores tell.
    std::optional<Label> blank = {};
    /// The array is [frames, items, classes]. The number of lengths, or a shape of [16 or more, 1, classes], also
    /// tells that.
    bool time_major = false;
};

/// A .npy array of CTC scores, ready for a `Decoder`: its axes in order, and its lengths, kind and blank settled.
/// Each file is read once, so any may be a pipe.
class ScoreFile {
public:
    /// @param path an array of [frames, classes] or [items, frames, classes]. With an alphabet, the last two axes may
    /// be the other way round.
    /// @param options what is known beforehand.
    /// @throws FileError if a file cannot be read or does not fit the others, or if nothing names the blank and the
    /// scores leave it in doubt.
    explicit ScoreFile(const std::filesystem::path& path, const ScoreFileOptions& options = {})
        : array_(std::make_shared<NpyArray>(read_npy(path))),
          fit_(fit_of(*array_, path, options)),
          notes_(fit_.notes()) {
        array_->extents = fit_.view().extents();
        array_->strides = fit_.view().strides();
        if (fit_.has_added_space()) {
            notes_.push_back(path_text(options.alphabet) +
                             " is read in PaddleOCR's form: the blank, its symbols, and last a space.");
        }
    }

    /// The scores as [items, frames, classes] with their lengths. The view lasts as long as this object.
    [[nodiscard]] Ragged<const float> scores() const { return fit_.scores(); }

    /// The number of items; 1 for an array of two axes.
    [[nodiscard]] Index items() const { return scores().values.extent(0); }

    /// One item as [frames, classes], without its padding. The view lasts as long as this object.
    /// @throws InvalidInput if there is no such item.
    [[nodiscard]] View<const float> item(Index index) const { return fit_.item(index); }

    /// The values in the file's order, with extents and strides that put the items first and the classes last.
    [[nodiscard]] const NpyArray& array() const { return *array_; }

    /// The alphabet, fitted to the classes and the blank; none if the options name no file.
    [[nodiscard]] const std::optional<Alphabet>& alphabet() const { return fit_.alphabet(); }

    /// The blank's class, for `DecoderOptions::blank`.
    [[nodiscard]] Label blank() const { return fit_.blank(); }

    /// The kind of score, for `DecoderOptions::input`. It is never `automatic`.
    [[nodiscard]] ScoreKind kind() const { return fit_.kind(); }

    /// A sentence for each conclusion that changes the text and that the user should know of.
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

    /// A warning if another class than `blank()` plainly behaves as the blank does.
    [[nodiscard]] const std::optional<std::string>& warning() const { return fit_.warning(); }

private:
    static ScoreFit<float> fit_of(const NpyArray& array, const std::filesystem::path& path,
                                  const ScoreFileOptions& options) {
        const std::vector<std::int32_t> lengths =
            options.lengths.empty() ? std::vector<std::int32_t>() : read_lengths(options.lengths);
        const ScoreHints hints{
            options.alphabet.empty() ? AlphabetFitter() : alphabet_fitter(options.alphabet, options.encoding), lengths,
            options.input, options.blank, options.time_major ? std::optional(true) : std::nullopt};
        return with_file_name(path_text(path), [&] { return ScoreFit<float>(array.view(), hints); });
    }

    /// Copies share it, since the fit refers to its values.
    std::shared_ptr<NpyArray> array_;
    ScoreFit<float> fit_;
    std::vector<std::string> notes_;
};

}  // namespace runeline
