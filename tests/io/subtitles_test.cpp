#include "runeline/io/subtitles.hpp"

#include "support/checks.hpp"

namespace subtitles_test {

using namespace support;
using Words = std::vector<rl::AlignedWord>;

TEST_CASE("a cue ends with its sentence and before a pause, and is no flash") {
    const Words words{{"Mr.", 0, 10}, {"Smith.", 12, 20}, {"Then", 30, 40}, {"later", 180'000, 180'100, 0.5}};
    CHECK(rl::to_srt(rl::cues_of(words, 0.02)) ==
          "1\n00:00:00,000 --> 00:00:00,600\nMr. Smith.\n\n2\n00:00:00,600 --> 00:00:01,600\nThen\n\n"
          "3\n01:00:00,000 --> 01:00:02,000\nlater\n\n");
    CHECK(rl::to_ctm(std::span(words).last(1), 0.02, "my talk") == "my_talk 1 3600.000 2.000 later 0.500\n");
    CHECK_REFUSED("a frame must last", rl::cues_of(words, 0));
}

TEST_CASE("cues keep every word, within two short lines and seven seconds") {
    Words words;
    for (Index index = 0; index < 300; ++index) {
        words.push_back({std::string(to_size(1 + index % 9), 'a'), index * index / 10, (index + 1) * (index + 1) / 10});
    }
    std::size_t kept = 0;
    double last_end = 0;
    for (const rl::Cue& cue : rl::cues_of(words, 0.02)) {
        CHECK((cue.start >= last_end && cue.end > cue.start && cue.end - cue.start <= 7 && cue.lines.size() <= 2));
        last_end = cue.end;
        for (const std::string& line : cue.lines) {
            CHECK(line.size() <= 42);
            kept += rl::split_words(line).size();
        }
    }
    CHECK(kept == words.size());
}

#ifdef RUNELINE_WITH_UTF8PROC
TEST_CASE("an accent that is typed as a mark of its own moves no break") {
    for (const std::string letter : {"\u00E9", "e\u0301"}) {
        Words words(20, {letter, 0, 1});
        words.insert(words.end(), {{"M" + letter + "d.", 1, 2}, {"Roy", 2, 3}});
        const std::vector<rl::Cue> cues = rl::cues_of(words, 0.02);
        REQUIRE((cues.size() == 1 && cues[0].lines.size() == 2));
        CHECK(cues[0].lines[1] == "M" + letter + "d. Roy");
    }
}
#endif

TEST_CASE("words stay text in subtitles") {
    const std::vector<rl::Cue> cues = rl::cues_of(Words{{"<i>&-->{\\b}", 0, 100}}, 0.01);
    CHECK(rl::to_webvtt(cues) == "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\n&lt;i&gt;&amp;--&gt;{\\b}\n\n");
    const std::string line = rl::to_srt(cues).substr(32);
    for (const char* markup : {"<i", "-->", "{\\"}) {
        CHECK(line.find(markup) == std::string::npos);
    }
}

}  // namespace subtitles_test
