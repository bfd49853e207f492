// Groups aligned words into cues, and writes those.
#pragma once

#include <algorithm>
#include <cmath>

#include "runeline/io/subtitles.hpp"
#include "runeline/text/detail/normal_form.hpp"
#include "runeline/text/utf8.hpp"
#include "runeline/text/words.hpp"

namespace runeline {
namespace detail {

struct CuePolicy {
    static constexpr std::size_t line_characters = 42;
    static constexpr std::size_t lines = 2;
    static constexpr double longest = 7;
    static constexpr double shortest = 1;
    static constexpr double pause = 0.8;
};

inline void check_frame_seconds(double frame_seconds) {
    require(frame_seconds >= 1e-6 && frame_seconds <= 60, "a frame must last from a microsecond to a minute, got ",
            frame_seconds, " seconds");
}

/// An accent counts with its letter, however it was typed.
inline std::u32string characters_of_cue(std::string_view text) {
    return decode_utf8(composed(text));
}

/// A title such as "Mr." ends no sentence, so a full stop counts only after four letters or more.
inline bool ends_sentence(std::string_view word) {
    std::u32string letters = characters_of_cue(word);
    letters.erase(letters.find_last_not_of(U"\"')]\u2019\u201D\u00BB") + 1);
    return letters.ends_with('.')
               ? letters.size() > 4
               : !letters.empty() &&
                     std::u32string_view(U"!?\u3002\uFF01\uFF1F").find(letters.back()) != std::u32string_view::npos;
}

inline std::string digits_of(Index number, std::size_t count) {
    const std::string digits = message(number);
    return std::string(count - (std::min)(count, digits.size()), '0') + digits;
}

inline std::string clock_time(double seconds, const char* decimal_mark) {
    const Index milliseconds = std::llround(seconds * 1000);
    return message(digits_of(milliseconds / 3600000, 2), ":", digits_of(milliseconds / 60000 % 60, 2), ":",
                   digits_of(milliseconds / 1000 % 60, 2), decimal_mark, digits_of(milliseconds % 1000, 3));
}

/// `escape` gives what stands for a byte.
template <class Escape>
std::string cue_text(const Cue& cue, const char* decimal_mark, const Escape& escape) {
    std::string text = message(clock_time(cue.start, decimal_mark), " --> ", clock_time(cue.end, decimal_mark), "\n");
    for (const std::string& line : cue.lines) {
        for (const char byte : single_spaced(line)) {
            text += escape(byte);
        }
        text += '\n';
    }
    return text + "\n";
}

}  // namespace detail

RUNELINE_API std::vector<Cue> cues_of(std::span<const AlignedWord> words, double frame_seconds) {
    using Policy = detail::CuePolicy;
    detail::check_frame_seconds(frame_seconds);
    std::vector<Cue> cues;
    bool is_open = false;
    for (const AlignedWord& word : words) {
        const double start = static_cast<double>(word.start) * frame_seconds;
        const double end = static_cast<double>(word.end) * frame_seconds;
        const bool fits_line = !cues.empty() && detail::characters_of_cue(cues.back().lines.back() + word.text).size() <
                                                    Policy::line_characters;
        const bool goes_on = is_open && start - cues.back().end < Policy::pause &&
                             end - cues.back().start <= Policy::longest &&
                             (fits_line || cues.back().lines.size() < Policy::lines);
        // A word that takes no time, such as a dash, has none for a cue of its own.
        if (cues.empty() || !(goes_on || word.start == word.end || cues.back().start == cues.back().end)) {
            cues.push_back({start, end, {word.text}});
        } else if (fits_line || cues.back().lines.size() == Policy::lines) {
            cues.back().lines.back() += " " + word.text;
        } else {
            cues.back().lines.push_back(word.text);
        }
        cues.back().end = end;
        is_open = !detail::ends_sentence(word.text);
    }
    for (std::size_t index = 0; index < cues.size(); ++index) {
        const double next = index + 1 < cues.size() ? cues[index + 1].start : INFINITY;
        cues[index].end = (std::min)((std::max)(cues[index].end, cues[index].start + Policy::shortest), next);
    }
    return cues;
}

RUNELINE_API std::string to_srt(std::span<const Cue> cues) {
    const auto escape = [](char byte) {
        constexpr const char* joiner = "\xE2\x81\xA0";
        const std::string plain(1, byte);
        return byte == '>' ? joiner + plain : (byte == '<' || byte == '{' ? plain + joiner : plain);
    };
    std::string text;
    for (std::size_t index = 0; index < cues.size(); ++index) {
        text += message(index + 1, "\n", detail::cue_text(cues[index], ",", escape));
    }
    return text;
}

RUNELINE_API std::string to_webvtt(std::span<const Cue> cues) {
    const auto escape = [](char byte) {
        return byte == '&' ? "&amp;" : (byte == '<' ? "&lt;" : (byte == '>' ? "&gt;" : std::string(1, byte)));
    };
    std::string text = "WEBVTT\n\n";
    for (const Cue& cue : cues) {
        text += detail::cue_text(cue, ".", escape);
    }
    return text;
}

RUNELINE_API std::string to_ctm(std::span<const AlignedWord> words, double frame_seconds, std::string_view recording) {
    detail::check_frame_seconds(frame_seconds);
    const auto thousandths = [](double value) {
        const Index count = std::llround(value * 1000);
        return message(count / 1000, ".", detail::digits_of(count % 1000, 3));
    };
    std::string name = single_spaced(recording);
    std::replace(name.begin(), name.end(), ' ', '_');
    std::string text;
    for (const AlignedWord& word : words) {
        // A line that starts with ";;" is a comment.
        text += message(name.empty() || name.starts_with(";;") ? "_" : "", name, " 1 ",
                        thousandths(static_cast<double>(word.start) * frame_seconds), " ",
                        thousandths(static_cast<double>(word.end - word.start) * frame_seconds), " ", word.text, " ",
                        thousandths(word.confidence), "\n");
    }
    return text;
}

}  // namespace runeline
