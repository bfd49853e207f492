// runeline decode: decodes CTC scores from a .npy file, at once or in chunks, or aligns transcripts with them.
#include <optional>

#include "backend.hpp"
#include "console.hpp"
#include "hypothesis_printer.hpp"
#include "references.hpp"
#include "runeline/ctc/text_alignment.hpp"
#include "search_flags.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

/// `count` frames of an item's [frames, classes] scores, from `first` on.
rl::View<const float> chunk_of(const rl::View<const float>& item, rl::Index first, rl::Index count) {
    return {item.data() + first * item.stride(0), {count, item.extent(1)}, item.strides()};
}

class Decode final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("SCORES", scores_file_, "A .npy array of [frames, classes] or [items, frames, classes]",
                       Presence::required);
        files_.declare(arguments);
        arguments.flag("--timings", printer_.timings, "Also give the frames and confidence of each token and word");
        arguments.optional_integer("--chunk", chunk_,
                                   "Stream this many frames at a time, and print each partial result", {1, INT32_MAX});
        arguments.text("--align", transcripts_file_, "Do not decode, but align these transcripts, one line an item",
                       Presence::optional);
        arguments.choice("--format", format_, "How words and their times are written", {"text", "srt", "vtt", "ctm"});
        arguments.optional_number("--frame-seconds", frame_seconds_,
                                  "For those: from one frame to the next, such as 0.02 for wav2vec2", {0, 60});
        arguments.text("--references", references_file_, "The true texts, one line an item, to count errors against",
                       Presence::optional);
        search_.declare(arguments);
    }

    int run(const Common& common) override {
        check_usage(common);
        const std::unique_ptr<Backend> backend = open_backend(common);
        const rl::ScoreFile scores = files_.open(scores_file_);
        choose_format(scores.items());
        options_.blank = scores.blank();
        options_.input = scores.kind();
        options_.timings = printer_.timings;
        printer_.alphabet = scores.alphabet();
        printer_.json = common.json;
        printer_.lists_several = options_.n_best > 1;
        if (!transcripts_file_.empty()) {
            return align(scores);
        }
        const rl::TextScorer scorer = printer_.alphabet ? search_.scorer_for(*printer_.alphabet) : rl::TextScorer();
        if (chunk_) {
            stream(scores, scorer, *chunk_);
            return exit_done;
        }
        const auto references =
            references_file_.empty() ? std::nullopt : std::optional(References(references_file_, files_, scores));
        const std::unique_ptr<Decoding> decoding = backend->decoding(options_, scorer);
        const rl::Decoded decoded =
            rl::with_file_name(scores_file_, [&] { return decoding->decode(scores.array(), scores.scores().lengths); });
        for (std::size_t item = 0; item < decoded.size(); ++item) {
            printer_.print(item, decoded[item]);
        }
        if (references) {
            references->score(decoded).print(common.json);
        }
        return exit_done;
    }

private:
    void check_usage(const Common& common) {
        options_ = search_.options();
        const bool aligns = !transcripts_file_.empty();
        if (files_.alphabet.empty() &&
            (search_.has_scorer() || aligns || format_ != "text" || !references_file_.empty())) {
            throw UsageError(
                "a language model, hot words, constraints, --align, --format and --references need --alphabet");
        }
        if (!references_file_.empty() && (aligns || chunk_ || format_ != "text")) {
            throw UsageError("--references takes no --align, --chunk or --format");
        }
        if (format_ != "text" && (common.json || chunk_ || options_.n_best > 1)) {
            throw UsageError("--format " + format_ + " takes no --json, --chunk or --n-best");
        }
        if ((format_ != "text") != (frame_seconds_.value_or(0) > 0)) {
            throw UsageError(
                "--format srt, vtt and ctm go with --frame-seconds, the time from one frame of scores to the next, "
                "such as 0.02 for wav2vec2");
        }
        if (aligns && (options_.beam > 0 || chunk_)) {
            throw UsageError("--align is given the text, so it takes no beam, scorer or --chunk");
        }
        if (common.device != "cpu" && (aligns || chunk_)) {
            throw UsageError("--align and --chunk run on the CPU; leave out --device");
        }
    }

    void choose_format(rl::Index items) {
        if (format_ == "text") {
            return;
        }
        rl::require(format_ == "ctm" || items == 1, scores_file_, ": it has ", items,
                    " items, and subtitles are for one recording; save each as a file of its own, or use --format ctm");
        printer_.timings = true;
        printer_.timed_text = TimedText{format_, frame_seconds_.value(),
                                        rl::path_text(std::filesystem::path(scores_file_).stem()), items > 1};
    }

    void stream(const rl::ScoreFile& scores, const rl::TextScorer& scorer, rl::Index chunk) const {
        rl::DecoderStream stream(options_, scorer);
        for (rl::Index item = 0; item < scores.items(); ++item) {
            const rl::Index frames = scores.item(item).extent(0);
            for (rl::Index first = 0; first < frames; first += chunk) {
                const rl::Index count = std::min(chunk, frames - first);
                const rl::PartialResult partial = rl::with_file_name(message(scores_file_, ": item ", item), [&] {
                    return stream.feed(chunk_of(scores.item(item), first, count));
                });
                printer_.print_partial(static_cast<std::size_t>(item), first + count, partial);
            }
            printer_.print(static_cast<std::size_t>(item), stream.finish());
        }
    }

    /// Aligns each item with its transcript. One that does not fit leaves the others' results.
    int align(const rl::ScoreFile& scores) {
        const std::vector<std::string> transcripts =
            read_transcripts(transcripts_file_, files_.encoding, scores.items());
        printer_.timings = true;
        int status = exit_done;
        for (std::size_t item = 0; item < transcripts.size(); ++item) {
            try {
                const rl::View<const float> frames = scores.item(static_cast<rl::Index>(item));
                printer_.print_alignment(
                    item, rl::align(frames, transcripts[item], printer_.alphabet.value(), options_.input));
            } catch (const rl::InvalidInput& error) {
                print_error(message(transcripts_file_, ":", item + 1, ": ", error.what()));
                status = exit_failure;
            }
        }
        return status;
    }

    std::string scores_file_;
    ScoreFlags files_;
    std::string references_file_;
    std::string format_ = "text";
    std::optional<double> frame_seconds_;
    std::string transcripts_file_;
    std::optional<std::int64_t> chunk_;
    SearchFlags search_;

    rl::DecoderOptions options_;
    HypothesisPrinter printer_;
};

}  // namespace

std::unique_ptr<Command> make_decode() {
    return std::make_unique<Decode>();
}

}  // namespace cli
