// Aligned words as subtitles, in SubRip and WebVTT, and as NIST's time-marked conversation (CTM).
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runeline/ctc/alignment.hpp"

namespace runeline {

/// Words that are shown together, in one or two lines.
struct Cue {
    double start = 0;
    double end = 0;
    std::vector<std::string> lines;
};

/// Groups words into cues of at most two lines of 42 characters and 7 seconds. A cue ends with its sentence, and before
/// a pause of 0.8 seconds. Cues never overlap, and one that would be a flash lasts up to a second where there is room.
/// @param frame_seconds the time from one frame of scores to the next, such as 0.02 for wav2vec2.
/// @throws InvalidInput unless that is from a microsecond to a minute.
std::vector<Cue> cues_of(std::span<const AlignedWord> words, double frame_seconds);

/// A SubRip (.srt) file. The format has no escapes, so an invisible word joiner keeps text from being read as markup.
std::string to_srt(std::span<const Cue> cues);

/// A WebVTT (.vtt) file.
std::string to_webvtt(std::span<const Cue> cues);

/// A line for each word: the recording, the channel 1, start, duration, word and confidence. White space in the
/// recording's name becomes "_".
/// @throws InvalidInput as `cues_of` does.
std::string to_ctm(std::span<const AlignedWord> words, double frame_seconds, std::string_view recording);

}  // namespace runeline

#ifndef RUNELINE_COMPILED
#include "runeline/io/detail/subtitles.ipp"
#endif
