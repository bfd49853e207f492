#include "runeline/io/json_alphabet.hpp"
#include "support/files.hpp"

namespace alphabet_file_test {

using namespace support;

struct Alphabets : ScratchFolder {
    [[nodiscard]] rl::Alphabet read(const std::string& text, Index class_count,
                                    std::optional<rl::Label> blank = {}) const {
        return rl::read_any_alphabet(write("symbols", text), class_count, blank);
    }
};

TEST_CASE_FIXTURE(Alphabets, "a list of symbols is reconciled with the class count") {
    const std::string list = "a\r\n\u3000\r\nch\r\n\r\n";
    CHECK(read(list, 4, 3) == rl::Alphabet({"a", "\u3000", "ch"}, 3));
    CHECK(read(list, 3) == rl::Alphabet({"\u3000", "ch"}));
    CHECK(read(list, 5) == rl::Alphabet({"a", "\u3000", "ch", " "}));
    CHECK(read("[\n\"\n-\n1\n", 5) == rl::Alphabet({"[", "\"", "-", "1"}));
    CHECK_FILE_REFUSED("it lists 3 symbols, but the scores have 9 classes", read(list, 9));
}

TEST_CASE_FIXTURE(Alphabets, "what spreadsheets and editors add to a list is undone") {
    for (const char* text :
         {"a\n\"\n,\n", "a\r\n\"\"\"\"\r\n\",\"\r\n", "a\t\n\"\t\n,\t\n", "a\n\"\n,\n   \n", "a\",\n"}) {
        INFO(std::string(text));
        CHECK(read(text, 4) == rl::Alphabet({"a", "\"", ","}));
    }
    CHECK(read("\"\n\",\"\n", 3) == rl::Alphabet({"\"", "\",\""}));
    CHECK_FILE_REFUSED("it lists no symbols", read("\n", rl::classes_as_listed));
}

TEST_CASE_FIXTURE(Alphabets, "a number after a symbol is its count or its class") {
    const rl::Alphabet plain({"e", " ", "7"});
    CHECK(read("e\t900\n \t350\n7\t2\n", 4) == plain);
    CHECK(read("e\t900\n  \n \t350\n7\t2\n", 4) == plain);
    CHECK(read("e \n  \n7 \n", 4) == plain);
    CHECK(read("-\n|\nE\n", 3).decode(rl::Labels{2, 1, 2, 1}) == "E E");
    CHECK(read("e\t3\n \t2\n7\t1\n", 4) == plain);
    CHECK(read("7 3\ne 1\n  2\n", 4) == plain);
    CHECK(read("e\t0\n \t1\n7\t2\n", 4) == rl::Alphabet({"e", " ", "7"}, 3));
    const rl::Alphabet pieces = read("<blk> 0\n<sos/eos> 1\n<unk> 2\nS 3\n▁THE 4\n▁ 5\n#0 6\n#1 7\n", 6);
    CHECK((pieces.blank() == 0 && pieces.decode(rl::Labels{1, 4, 3, 5, 2, 4}) == "THES ⁇ THE"));
    CHECK(read("<unk>\t0\n▁a\t-1.5\nb\t-2.25\n", 4, 3).decode(rl::Labels{1, 2, 1}) == "ab a");
    CHECK(read("un\n##do\n[PAD]\n", 3).decode(rl::Labels{0, 1, 0}) == "undo un");
    CHECK_FILE_REFUSED("\"a\" and \"b\" both have the number 1", read("a 1\nb 1\n", 3));
    CHECK_FILE_REFUSED("class 0 has no symbol, so it must be the blank, not class 2", read("a 1\nb 2\n", 3, 2));
    CHECK_FILE_REFUSED("line 2, \"b\", is not a symbol and a number", read("a\t5\nb\n", 3));
}

TEST_CASE_FIXTURE(Alphabets, "vocab.json names its blank and its space, and added tokens come from beside it") {
    const std::string vocabulary = R"({"A": 1, "|": 0, "'": 2, "[UNK]": 3, "[PAD]": 4})";
    const rl::Alphabet alphabet = read(vocabulary, 5);
    CHECK((alphabet.blank() == 4 && alphabet.decode(rl::Labels{0, 1, 0, 0, 2, 1, 0}) == "A 'A"));
    CHECK_FILE_REFUSED("it lists 5 symbols, but the scores have 7 classes", read(vocabulary, 7));
    write("added_tokens.json", R"({"<s>": 5, "</s>": 6})");
    CHECK(read(vocabulary, 7).decode(rl::Labels{5, 1, 6}) == "A");
    CHECK(read(vocabulary, 5) == alphabet);
    CHECK(read(R"(["a", "", " "])", 3) == rl::Alphabet({"a", " "}, 1));
    CHECK_FILE_REFUSED("several languages", read(R"({"eng": {"a": 0}})", 2));
    CHECK_FILE_REFUSED("not valid JSON at its byte 12, on line 4", read("{\n\"a\": 0,\n\n}", 2));
    for (const std::string before : {"// symbols\n", "```json\n"}) {
        CHECK_FILE_REFUSED("on line 1", rl::read_any_alphabet(write("vocab.json", before + vocabulary), 2));
    }
    CHECK_FILE_REFUSED("name the ord_map file", read(R"({"97_ord": "a"})", 2));
    CHECK_FILE_REFUSED("read it with read_any_alphabet", rl::read_alphabet(write("vocab.json", vocabulary), 5));
}

TEST_CASE_FIXTURE(ScratchFolder, "without scores, a file has the classes that it lists and a blank") {
    CHECK(rl::read_any_alphabet(write("plain", "a\nb\n")) == rl::Alphabet({"a", "b"}));
    CHECK(rl::read_any_alphabet(write("counted", "a 0\nb 1\n")) == rl::Alphabet({"a", "b"}, 2));
    CHECK(rl::read_any_alphabet(write("named", "<blk> 0\na 1\n")).classes() == 2);
    CHECK(rl::read_any_alphabet(write("json", R"(["a", "", "b"])")) == rl::Alphabet({"a", "b"}, 1));
}

TEST_CASE_FIXTURE(Alphabets, "other separators, headers, titles and comments give the clean alphabet") {
    const rl::Alphabet clean = rl::Alphabet::of_characters("ab,-de");
    for (const char* rows :
         {"a\nb\n,\n-\nd\ne\n", "a,1\nb,2\n\",\",3\n-,4\nd,5\ne,6\n", "e;6\nb;2\n,;3\n-;4\nd;5\na;1\n",
          "a 90\nb 50\n, 40\n- 9\nd 9\ne 1\n", "1\ta\n2\tb\n3\t,\n4\t-\n5\td\n6\te\n",
          "\"a\"\n\"b\"\n\",\"\n\"-\"\n\"d\"\n\"e\"\n", "a b , - d e\n"}) {
        for (const std::string top : {"", "\n", "SYMBOL\n", "Alphabet of our plates\n\nsymbol\n", "# a comment\n"}) {
            CAPTURE(top + rows);
            if (top.size() < 2 || std::string(rows).find('\n') < 9) {
                CHECK(read(top + rows, 7) == clean);
                CHECK(read(top + rows, rl::classes_as_listed) == clean);
            }
        }
    }
    for (const char* table :
         {"Report,,\nsymbol,id,note\n ,1,x\nb,2,y\n", " , 1\nb, 2\n", "\" \"\t\"1\"\n\"b\"\t\"2\"\n"}) {
        CHECK(read(table, 3) == rl::Alphabet({" ", "b"}));
    }
    CHECK_FILE_REFUSED("\"Sheet1\", may be a title or a symbol", read("Sheet1\na\nb\nc\nd\ne\n", 7));
}

TEST_CASE_FIXTURE(Alphabets, "a header names the columns, so digits and counts are not taken for classes") {
    for (const char* table : {"id,char\n1,0\n2,\",\"\n3,7\n", ",char,count\n0,0,9\n1,,,8\n2,7,1\n",
                              "Our plates\nChar;Count;ID\n7;1;3\n0;2;1\n,;3;2\n"}) {
        CHECK(read(table, 4) == rl::Alphabet({"0", ",", "7"}));
    }
    CHECK_FILE_REFUSED("line 3, \"b,\", has no class number in column 2", read("char,id\na,1\nb,\n", 3));
}

TEST_CASE_FIXTURE(Alphabets, "a bar is a space among a speech model's letters, and itself in print") {
    for (const char* speech : {"|\nx\n0\n", "<sp>\nx\n0\n"}) {
        CHECK(read(speech, 4).decode(rl::Labels{2, 1, 3}) == "x 0");
    }
    CHECK(read("|\n中\n文\n", 4).decode(rl::Labels{2, 1, 3}) == "中|文");
    CHECK(read("|\nб\nБ\n", 4).decode(rl::Labels{2, 1, 3}) == "б|Б");
    CHECK(read("012 ab\n", 7) == rl::Alphabet::of_characters("012 ab"));
    CHECK(read("ab 012\n", 7) == rl::Alphabet::of_characters("ab 012"));
    CHECK(read("# a comment\n\\#\na\n", 3) == rl::Alphabet({"#", "a"}));
    CHECK(read("a\n<unk>\n", 4).decode(rl::Labels{1, 3, 2}) == "a ⁇");
}

TEST_CASE_FIXTURE(Alphabets, "PaddleOCR's form adds a space to any list, but does not hide a space that was trimmed") {
    CHECK(read("a\n \nb\n", 5) == rl::Alphabet({"a", " ", "b", " "}));
    CHECK(read("a\n|\nb\n", 5) == rl::Alphabet({"a", "|", "b", " "}));
    CHECK_FILE_REFUSED("line 2 is empty, and the file is one symbol short", read("a\n\nb\n", 4));
}

TEST_CASE_FIXTURE(Alphabets, "the files that lie beside public models open") {
    using namespace std::string_literals;
    const auto text_of = [&](const std::string& file, Index class_count, rl::Label blank, const rl::Labels& labels) {
        const rl::Alphabet alphabet = read(file, class_count);
        CHECK(alphabet.blank() == blank);
        return alphabet.decode(labels);
    };
    CHECK(text_of("| 70\nx 41\ny 3\n", 7, 0, {5, 4, 6, 1, 4}) == "x y");
    CHECK(text_of("|\n'\nx\n", 4, 0, {3, 1, 3}) == "x x");
    CHECK(text_of(R"({"labels": ["x", "|", ""], "is_bpe": false})", 3, 2, {0, 1, 0}) == "x x");
    CHECK(text_of(R"({"1": "x", "2": " "})", 3, 0, {1, 2, 1}) == "x x");
    CHECK(text_of(R"({"added_tokens": [{"id": 2, "content": "<pad>"}], "model": {"vocab": {"x": 0, "Ġy": 1}}})", 3, 2,
                  {0, 1}) == "x y");
    CHECK(text_of(R"({"model": {"vocab": [["<unk>", 0], ["▁x", -1.5], ["y", -2]]}})", 4, 3, {1, 2, 1}) == "xy x");
    CHECK(text_of("<unk>\t0\n▁x\t-1.5\ny\t-2\n", 4, 3, {1, 2, 1}) == "xy x");
    const auto piece = [](const std::string& text) {
        return "\n"s + static_cast<char>(text.size() + 7) + "\n" + static_cast<char>(text.size()) + text +
               "\x15\0\0\0\0"s;
    };
    const std::string model = piece("<unk>") + piece("▁x") + piece("y") + "\x12\x02\x18\x01";
    CHECK(text_of(model, 4, 3, {1, 2, 1}) == "xy x");
    CHECK(count_refused_mutants(model, model.size(), 200, [&](const std::string& mutant) { return read(mutant, 4); }) >
          50);
    CHECK_FILE_REFUSED("read it with read_any_alphabet", rl::read_alphabet(write("pieces.model", model), 4));
}

TEST_CASE_FIXTURE(Alphabets, "YAML settings give their symbols, or an error in a program without libyaml") {
    const std::string paddle =
        "Global:\n  name: rec\nPostProcess:\n  character_dict:\n  - '0'\n  - ~\n  - \"\\u3000\"\n";
#ifdef RUNELINE_WITH_YAML
    CHECK(read(paddle, 5) == rl::Alphabet({"0", "~", "\u3000", " "}));
    CHECK(read("decoder:\n  vocabulary: [' ', a, b]\n", 4) == rl::Alphabet({" ", "a", "b"}, 3));
    CHECK_FILE_REFUSED("name their dictionary, en.txt", read("Global:\n  character_dict_path: en.txt\n", 5));
    CHECK_FILE_REFUSED("not valid YAML at line 3", read("labels:\n  - a\n - b: [\n", 5));
    CHECK_FILE_REFUSED("limit of 32 levels", read("labels:\n  - &loop [*loop]\n", 5));
#else
    CHECK_FILE_REFUSED("built without libyaml", read(paddle, 5));
#endif
}

}  // namespace alphabet_file_test
