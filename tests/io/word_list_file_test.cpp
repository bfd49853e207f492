#include "runeline/io/word_list_file.hpp"

#include "support/files.hpp"

namespace word_list_file_test {

using namespace support;
using Words = std::vector<std::string>;

TEST_CASE_FIXTURE(ScratchFolder, "lexicons and hot words are read as people write them") {
    CHECK(rl::read_lexicon(write("words", "cat\tc a t |\r\n\r\n new york \r\n")) ==
          std::vector<std::string>{"cat", "new", "york"});
    const std::vector<rl::HotWord> words = rl::read_hot_words(write("hot", " New  York\t2,5\n\nroute 66\n"), 7);
    REQUIRE(words.size() == 2);
    CHECK(
        (words[0].text == "New York" && words[0].weight == 2.5 && words[1].text == "route 66" && words[1].weight == 7));
    CHECK_FILE_REFUSED("hot:2: expected a weight", rl::read_hot_words(write("hot", "a\nb\tmuch\n")));
    CHECK_FILE_REFUSED("it holds no word", rl::read_lexicon(write("words", "\n")));
}

/// Each word and its weight, or 0 for the default.
std::string listed(const std::vector<rl::HotWord>& words) {
    std::string text;
    for (const rl::HotWord& word : words) {
        text += message(word.text, "=", word.weight.value_or(0), "/");
    }
    return text;
}

TEST_CASE_FIXTURE(ScratchFolder, "any usual separator, a header, a title and empty rows give the clean list") {
    for (const std::string sign : {"\t", " ", ":", " :", ",", ", ", ";", "|"}) {
        const std::string rows = message("new york", sign, "2.5\n\n,,\nmp3", sign, "-4\nrome", sign, "7\n");
        const std::string header = sign == " " ? "" : message("Export of Monday\n\nWord", sign, "WEIGHT\n");
        for (const std::string& text : {rows, header + rows}) {
            CAPTURE(text);
            CHECK(listed(rl::read_hot_words(write("list", text))) == "new york=2.5/mp3=-4/rome=7/");
            CHECK(rl::read_lexicon(write("list", text)) == Words{"new", "york", "mp3", "rome"});
        }
    }
    CHECK(listed(rl::read_hot_words(write("list", "\"a, b\",\"2,5\"\nc,\n"))) == "a, b=2.5/c=0/");
    CHECK(listed(rl::read_hot_words(write("list", "red, dark green;blue\n"))) == "red=0/dark green=0/blue=0/");
    CHECK(listed(rl::read_hot_words(write("list", "word;weight;note\na;2;new\nb;3;\n"))) == "a=2/b=3/");
    CHECK(rl::read_lexicon(write("list", "red，green|blue\ntan t a n |\n")) == Words{"red", "green", "blue", "tan"});
    CHECK(listed(rl::read_hot_words(write("list", "a,b\nSmith, John\n"))) == "a=0/b=0/Smith, John=0/");
    for (const char* text : {"5,a\n4,b\n", " 5 a\n 4 b\n", ",word,weight\n0,a,5\n1,b,4\n"}) {
        CHECK(listed(rl::read_hot_words(write("list", text))) == "a=5/b=4/");
        CHECK(rl::read_lexicon(write("list", text)) == Words{"a", "b"});
    }
    CHECK_FILE_REFUSED("list: it is JSON", rl::read_lexicon(write("list", "[\"a\", \"b\"]")));
    CHECK_FILE_REFUSED("several words and a weight", rl::read_hot_words(write("list", "a:5,b:4")));
}

TEST_CASE_FIXTURE(ScratchFolder, "a spreadsheet's total row is no word") {
    for (const char* text : {"a\t2.5\nb\t4\nTotal\t6.5\n", "word,weight\na,2.5\nb,4\n\nTOTAL,6.5\n",
                             "a;2,5\nb;4\ntotal:;6,5\n", "0,a,2.5\n1,b,4\n,Total,6.5\n"}) {
        CAPTURE(text);
        CHECK(listed(rl::read_hot_words(write("list", text))) == "a=2.5/b=4/");
        CHECK(rl::read_lexicon(write("list", text)) == Words{"a", "b"});
    }
    CHECK(listed(rl::read_hot_words(write("list", "a\t60\nb\t70\nTotal\t130\n"))) == "a=60/b=70/");
    CHECK(listed(rl::read_hot_words(write("list", "a\t2\nb\t4\ntotal\t5\n"))) == "a=2/b=4/total=5/");
    CHECK(listed(rl::read_hot_words(write("list", "total\t6\na\t2\nb\t4\n"))) == "total=6/a=2/b=4/");
    CHECK(listed(rl::read_hot_words(write("list", "a\nb\ntotal\n"))) == "a=0/b=0/total=0/");
    CHECK_FILE_REFUSED("may be a spreadsheet's total or a word", rl::read_hot_words(write("list", "a\t5\nTotal\t5\n")));
}

TEST_CASE_FIXTURE(ScratchFolder, "a number that belongs to its word is no weight or count") {
    CHECK(listed(rl::read_hot_words(write("list", "route 66\nrome\n12:30\n"))) == "route 66=0/rome=0/12:30=0/");
    CHECK(listed(rl::read_hot_words(write("list", "route 66\n"))) == "route 66=0/");
    for (const char* text : {"Apollo 11\niPhone 15\n", "area 51\nroute 66\n"}) {
        CHECK_FILE_REFUSED("may be a weight or part of the phrase", rl::read_hot_words(write("list", text)));
    }
    CHECK(rl::read_lexicon(write("list", "100 200 300\n1,000\n")) == Words{"100", "200", "300", "1,000"});
    CHECK_FILE_REFUSED("list:1: expected a weight from -100 to 100 after \"the\", got \"5000\"",
                       rl::read_hot_words(write("list", "the,5000\n")));
}

}  // namespace word_list_file_test
