// The page of `eval --report`.
#include "output_kind.hpp"
#include "runeline/io/png.hpp"
#include "runeline/nn/fit_image.hpp"
#include "runeline/text/markup.hpp"
#include "score.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::escape_markup;
using rl::message;

constexpr std::string_view page_style = R"(<style>
body { font-family: sans-serif; margin: 2em; color: #1b1b1b }
section { border-top: 1px solid #ccc; padding: 0.8em 0 }
img { max-width: 100%; border: 1px solid #ddd }
small { color: #666 }
pre { margin: 0.2em 0; font-size: 1.1em; white-space: pre-wrap }
mark { background: #ffd0c8 }
</style>
)";

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (; !bytes.empty(); bytes.remove_prefix(std::min<std::size_t>(bytes.size(), 3))) {
        std::uint32_t group = 0;
        for (std::size_t byte = 0; byte < 3; ++byte) {
            group = group << 8U | (byte < bytes.size() ? static_cast<unsigned char>(bytes[byte]) : 0U);
        }
        for (std::size_t digit = 0; digit < 4; ++digit) {
            text += digit <= bytes.size() ? digits[group >> (18 - 6 * digit) & 63U] : '=';
        }
    }
    return text;
}

/// The image scaled to at most 64 pixels high, which keeps the page small.
rl::Image thumbnail(const rl::Image& image) {
    const rl::Index height = std::min<rl::Index>(image.height, 64);
    const rl::Index width = std::max<rl::Index>(image.width * height / image.height, 1);
    const rl::Index channels = channels_of(image.format);
    std::vector<float> planes(static_cast<std::size_t>(channels * height * width));
    const rl::View<float> view(planes.data(), {channels, height, width});
    rl::fit_image(image, {height, image.format, false}, view);
    rl::Image scaled = rl::Image::filled(width, height, image.format);
    for (rl::Index index = 0; index < std::ssize(planes); ++index) {
        const rl::Index pixel = index / channels;
        scaled.pixels[static_cast<std::size_t>(index)] = static_cast<std::uint8_t>(
            std::lround(255 * std::clamp(view(index % channels, pixel / width, pixel % width), 0.0F, 1.0F)));
    }
    return scaled;
}

/// One side of a comparison as HTML, with its edited characters marked.
std::string marked(const std::vector<rl::CharacterPair>& pairs, std::string rl::CharacterPair::*side) {
    std::string html;
    for (const rl::CharacterPair& pair : pairs) {
        const std::string character = escape_markup(pair.*side);
        html +=
            character.empty() || pair.truth == pair.prediction ? character : message("<mark>", character, "</mark>");
    }
    return html;
}

std::string section_of(const WrongLine& line, const Score& score, const rl::LabelledSet& set) {
    const std::vector<rl::CharacterPair> pairs =
        rl::align_characters(score.counted(set.text(line.sample)), line.prediction);
    return message("<section><small>", escape_markup(set.name(line.sample)), ": ", line.edits,
                   line.edits == 1 ? " edit" : " edits", ", confidence ", percent(line.confidence),
                   "</small><br>\n<img alt=\"the line\" src=\"data:image/png;base64,",
                   base64(rl::to_png(thumbnail(set.image(line.sample)))), "\">\n<pre>truth: <span class=\"truth\">",
                   marked(pairs, &rl::CharacterPair::truth), "</span></pre>\n<pre>read:  <span class=\"read\">",
                   marked(pairs, &rl::CharacterPair::prediction), "</span></pre></section>\n");
}

}  // namespace

std::string html_report(const Score& score, const rl::LabelledSet& set, const std::string& title) {
    std::string page = message(html_report_start, escape_markup(title), "</title>\n", page_style, "<h1>",
                               escape_markup(title), "</h1>\n<p>", score.summary(), "</p>\n<ul>\n");
    for (const std::string& line : score.details()) {
        page += message("<li>", escape_markup(line), "</li>\n");
    }
    page += message("</ul>\n<h2>", score.worst.empty() ? "No line is wrong" : "The worst lines", "</h2>\n");
    for (const WrongLine& line : score.worst) {
        page += section_of(line, score, set);
    }
    page += score.problems.empty() ? "" : "<h2>Left out</h2>\n";
    for (const std::string& problem : score.problems) {
        page += message("<p>", escape_markup(problem), "</p>\n");
    }
    return page + "</html>\n";
}

}  // namespace cli
