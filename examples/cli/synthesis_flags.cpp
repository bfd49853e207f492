#include "synthesis_flags.hpp"

#include "console.hpp"
#include "runeline/data/synthesis.hpp"

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;
using rl::message;

/// Those of `places` that exist on this machine.
std::vector<std::string> existing(std::vector<std::string> places) {
    std::erase_if(places, [](const std::string& place) { return !fs::exists(place); });
    return places;
}

std::vector<std::string> read_corpus(const std::vector<std::string>& named, const rl::TextEncoding& encoding) {
    const auto files = named.empty() ? existing({"/usr/share/dict/words"}) : named;
    rl::require(!files.empty(), "this system has no word list; name a text file with --corpus");
    std::vector<std::string> passages;
    for (const std::string& file : files) {
        const std::vector<std::string> lines = rl::read_lines(file, named.empty() ? rl::TextEncoding() : encoding);
        if (std::all_of(lines.begin(), lines.end(), [](const auto& line) { return rl::split_words(line).empty(); })) {
            rl::throw_file_error(file, "it holds no word");
        }
        passages.insert(passages.end(), lines.begin(), lines.end());
    }
    return passages;
}

std::vector<fs::path> list_fonts(const std::vector<std::string>& named) {
    const auto system = {"/usr/share/fonts", "/System/Library/Fonts", "C:/Windows/Fonts"};
    std::vector<fs::path> fonts;
    for (const std::string& place : named.empty() ? existing({system.begin(), system.end()}) : named) {
        const std::vector<fs::path> found = rl::find_fonts(place);
        rl::require(!found.empty(), place, ": it holds no .ttf, .otf or .ttc file; name a font with --font");
        fonts.insert(fonts.end(), found.begin(), found.end());
    }
    rl::require(!fonts.empty(), "this system has no font folder; name a font with --font");
    return fonts;
}

void check_drawable(const rl::SyntheticLines& lines) {
    const std::u32string missing = rl::decode_utf8(lines.undrawable);
    if (missing.empty()) {
        return;
    }
    const std::string text =
        message("no font has ", rl::describe_code_point(missing[0]),
                missing.size() == 1 ? "" : message(" or ", missing.size() - 1, " other characters of the text"));
    rl::require(missing.size() <= rl::decode_utf8(lines.characters).size(), text, "; name one that does with --font");
    print_warning(text + ", so no line will hold them");
}

}  // namespace

void SynthesisFlags::declare(Arguments& arguments) {
    arguments.texts("--font", font_places_, "Font files or folders; by default the system's", Presence::optional);
    arguments.texts("--corpus", corpus_files_, "Text to take the words of synthetic lines from", Presence::optional);
    arguments.text("--pattern", pattern_, "Synthetic lines match it, as with [A-Z]{2}[0-9]{5}", Presence::optional);
    arguments.optional_integer("--max-length", max_length_,
                               "The most characters in a line: 60 from a corpus, 10 from an alphabet", {1, 1000});
    arguments.flag("--plain", plain_, "Add no capitals, numbers or punctuation to the corpus's words");
    arguments.flag("--captcha", captcha_, "Draw captchas; by default of four letters and digits");
    arguments.flag("--photo", photo_, "Draw photographs of signs");
}

std::string SynthesisFlags::description() const {
    std::string text = message(pattern_, " ", max_length_.value_or(0), plain_ ? " plain" : "",
                               captcha_ ? " captcha" : "", photo_ ? " photo" : "");
    for (const std::vector<std::string>* paths : {&corpus_files_, &font_places_}) {
        for (const std::string& path : *paths) {
            std::error_code is_no_file;
            const std::uintmax_t size = fs::file_size(path, is_no_file);
            text += message(" ", fs::path(path).filename().string(), " ", is_no_file ? 0 : size);
        }
    }
    return text;
}

rl::Index SynthesisFlags::widest(rl::Index height) const {
    return std::min((max_length_.value_or(60) + 4) * height, rl::Index{65536});
}

rl::SyntheticLines SynthesisFlags::lines(const std::optional<rl::Alphabet>& alphabet,
                                         const rl::TextEncoding& encoding) const {
    if (!pattern_.empty() && !corpus_files_.empty()) {
        throw UsageError("give --pattern or --corpus, not both");
    }
    if (captcha_ && photo_) {
        throw UsageError("give --captcha or --photo, not both");
    }
    rl::TextSource text;
    if (!pattern_.empty() || (captcha_ && corpus_files_.empty() && !alphabet)) {
        text =
            rl::text_from_pattern(pattern_.empty() ? message("[0-9A-Za-z]{", max_length_.value_or(4), "}") : pattern_);
    } else if (corpus_files_.empty() && alphabet) {
        const rl::Index longest = max_length_.value_or(captcha_ ? 4 : 10);
        text = rl::text_from_alphabet(*alphabet, captcha_ ? longest : 1, longest);
    } else {
        text = rl::text_from_corpus(read_corpus(corpus_files_, encoding), {max_length_.value_or(60), !plain_});
    }
    const rl::LineLook look = photo_ ? rl::LineLook::photo : rl::LineLook::print;
    rl::SyntheticLines made = rl::synthesize(text, list_fonts(font_places_), captcha_ ? rl::LineLook::captcha : look);
    check_drawable(made);
    return made;
}

}  // namespace cli
