#include "runeline/data/detail/sets/named_images.hpp"
#include "runeline/data/missing_symbols.hpp"
#include "runeline/data/set_reader.hpp"
#include "support/files.hpp"

namespace label_forms_test {

using namespace support;
using Texts = std::vector<std::string>;

struct Forms : ScratchFolder {
    /// Each as "name=label".
    [[nodiscard]] Texts rows_in(const fs::path& place) const {
        const rl::LabelledSet set = rl::read_labelled_set(place);
        CHECK(set.problems() == Texts{});
        Texts rows;
        for (Index sample = 0; sample < set.size(); ++sample) {
            rows.push_back(message(set.name(sample).substr(path().string().size() + 1), "=", set.text(sample)));
        }
        return rows;
    }

    [[nodiscard]] Texts problems_in(const std::string& list) const {
        return rl::read_labelled_set(write("list", list)).problems();
    }
};

TEST_CASE_FIXTURE(Forms, "the text is found beside a class, under any spelling of the header and any separator") {
    for (const char* list :
         {"file_name,label,text\na.png,0,one 1\nb.png,1,two\n",
          "Label;Ground Truth;Image Path\n7;one 1;a.png\n7;two;b.png",
          "My set\n\nFILE|TEXT|CAPTION\na.png|one 1|x\n\nb.png|two|y\n",
          "image,path,word,text\n1,a.png,one 1,one 1\n2,b.png,two,two", "a.png|one 1\nb.png|two\n",
          "a.png , one 1\nb.png , two\n", "a.png: one 1\nb.png: two\n", "filename text\na.png one 1\nb.png two\n",
          R"({"File": "a.png", "label": 3, "Text": "one 1", "words": []}
             {"img": "b.png", "label": "two"})"}) {
        INFO(list);
        CHECK(rows_in(write("list", list)) == Texts{"a.png=one 1", "b.png=two"});
    }
}

TEST_CASE_FIXTURE(Forms, "columns that could each be the text are not guessed at") {
    CHECK(problems_in("file,text,gt\na.png,x,x\nb.png,x,y\n").at(0).find(R"(:3: both "x" and "y")") !=
          std::string::npos);
    CHECK(problems_in("a.png\tx\nb.png\t[{\"points\": []}]\n").at(0).find("lists the boxes") != std::string::npos);
    CHECK_FILE_REFUSED("more than two columns", problems_in("a.png,0,one\n"));
    CHECK_FILE_REFUSED("more than two columns", problems_in("a.png;one;0.9\nb.png;two;0.8\nc.png;six;1\n"));
    CHECK(rows_in(write("list", "a.png,x, y\nb.png,1,5\nc.png,\"2,5\"")) ==
          Texts{"a.png=x, y", "b.png=1,5", "c.png=2,5"});
}

TEST_CASE_FIXTURE(Forms, "JSON gives the same rows as a list, a map, a table or a wrapper") {
    for (const char* list : {
             "[\n{\"filename\": \"a.png\", \"text\": \"one\"},\n{\"filename\": \"b.png\", \"text\": \"two\"}\n]",
             R"([["a.png", "one"], ["b.png", "two"]])",
             "{\n  \"a.png\": \"one\",\n  \"b.png\": \"two\"\n}\n",
             R"({"a.png": {"text": "one"}, "b.png": {"label": 1, "text": "two"}})",
             R"({"classes": ["x"], "data": [{"path": "a.png", "gt": "one"}, {"path": "b.png", "gt": "two"}]})",
             R"({"version": 1, "labels": {"a.png": "one", "b.png": "two"}})",
             R"({"file": ["a.png", "b.png"], "text": ["one", "two"]})",
             R"({"file": {"0": "a.png", "1": "b.png"}, "text": {"0": "one", "1": "two"}})",
         }) {
        INFO(list);
        CHECK(rows_in(write("labels.JSON", list)) == Texts{"a.png=one", "b.png=two"});
        CHECK(rows_in(path()).size() == 2);
    }
    CHECK(rows_in(write("list", "[1].png\tx\n")) == Texts{"[1].png=x"});
    CHECK(problems_in(R"([["a.png", "x"], {"file": "b.png"}])").at(0).ends_with("list: entry 2: it has no \"text\""));
    CHECK_FILE_REFUSED("list:3: this is not valid JSON", problems_in("[\n[\"a.png\", \"x\"],\n]"));
    CHECK_FILE_REFUSED("several lists", problems_in(R"({"train": {"a.png": "x"}, "test": {"b.png": "y"}})"));
    CHECK_FILE_REFUSED("it holds no list such as", problems_in(R"({"size": 3})"));
}

TEST_CASE_FIXTURE(Forms, "labels are found in a folder that mirrors the images'") {
    for (const char* image :
         {"a/images/test/1.png", "a/images/train/1.png", "b/test/img/1.png", "b/train/img/1.png", "c/1.png"}) {
        write(image, "");
    }
    write("a/labels/test/1.txt", "one");
    write("a/labels/train/1.TXT", "two");
    write("b/test/gt/1.gt.txt", "one");
    write("b/train/gt/1.gt.txt", "two");
    write("c/texts/1.txt", "one");
    CHECK(rows_in(*this / "a") == Texts{"a/images/test/1.png=one", "a/images/train/1.png=two"});
    CHECK(rows_in(*this / "a/images") == rows_in(*this / "a"));
    CHECK(rows_in(*this / "b") == Texts{"b/test/img/1.png=one", "b/train/img/1.png=two"});
    CHECK(rows_in(*this / "c") == Texts{"c/1.png=one"});
    write("c/texts/1.txt", "0 0.5 0.5 0.25 0.1");
    CHECK_FILE_REFUSED("a class and a box", rows_in(*this / "c"));
    write("c/guesses/1.txt", "ore");
    CHECK_FILE_REFUSED("have a text for its images", rows_in(*this / "c"));
    for (const char* file : {"d/x/1.png", "d/y/1.png", "d/labels/1.txt"}) {
        write(file, "one");
    }
    CHECK_FILE_REFUSED("it could be the label of", rows_in(*this / "d"));
}

template <class Name>
bool pass_as_labels(Index count, const Name& name) {
    std::set<std::string> images;
    for (Index number = 0; number < count; ++number) {
        images.insert(message("set/", name(number), ".png"));
    }
    return error_of<rl::FileError>([&] {
               rl::detail::read_named_images("set", {images.begin(), images.end()});
           }) == "no error";
}

TEST_CASE("names that only number their files are no labels, and numbers that the pictures show are") {
    rl::Random random(1);
    const auto padded = [](Index value, std::size_t digits) { return message(1000000000 + value).substr(10 - digits); };
    for (const Index count : {12, 300, 6000}) {
        CAPTURE(count);
        CHECK(!pass_as_labels(count, [&](Index number) { return message(number + 1); }));
        CHECK(!pass_as_labels(count, [&](Index number) { return message(number + 2041); }));
        CHECK(!pass_as_labels(count, [&](Index number) { return padded(5 * number + random.integer(0, 4), 6); }));
        CHECK(!pass_as_labels(count, [&](Index number) { return message(number / 4, "_", number % 4); }));
        CHECK(!pass_as_labels(count, [&](Index number) { return message("A01-", padded(number, 4), "B"); }));
        CHECK(!pass_as_labels(count,
                              [&](Index number) { return message(number % 2 == 0 ? "IMG_" : "DSC_", 31 * number); }));
        CHECK(!pass_as_labels(count, [&](Index number) { return message("clip-", 500 + 31 * number); }));
        CHECK(!pass_as_labels(count, [&](Index number) { return message("Receipt (", number + 1, ")"); }));
        CHECK(
            !pass_as_labels(count, [&](Index number) { return message(20240101 + number % 9, "_", 100000 + number); }));
        CHECK(pass_as_labels(count, [&](Index) { return padded(random.integer(0, 9999), 4); }));
        CHECK(pass_as_labels(count, [&](Index) { return message(random.integer(1000, 9999)); }));
        CHECK(
            pass_as_labels(count, [&](Index number) { return padded(4711 + 37 * number + random.integer(0, 30), 7); }));
        CHECK(pass_as_labels(count, [&](Index) { return message(random.integer(0, 99), ".", random.integer(0, 9)); }));
        CHECK(pass_as_labels(count, [&](Index number) { return message(number % 10, "_", number); }));
        CHECK(pass_as_labels(count, [&](Index) { return message("AB", random.integer(10000, 99999)); }));
    }
    CHECK(pass_as_labels(32, [](Index number) { return message("a", number % 4, "_", number); }));
    CHECK(!pass_as_labels(1, [](Index) { return "frame-12"; }));
    CHECK(pass_as_labels(1, [](Index) { return "4711"; }));
}

TEST_CASE("a label keeps only what a picture shows") {
    rl::LabelledSet set;
    set.add("a", "\u3000\uFEFFone\u00A0t\u00ADw\u200Bo\u202F3\u200E\u2009si\u200Cx\te\u200B\u0301 \u2060");
    set.add("b", "\u0645\u06CC\u200C\u0631\u0648\u0645");
    CHECK(set.text(0) == "one two 3 six \u00E9");
    CHECK(set.text(1) == "\u0645\u06CC\u200C\u0631\u0648\u0645");
}

TEST_CASE("no spelling of a text has errors against another") {
    const std::vector<Texts> spellings{{"\u00E9", "e\u0301"},
                                       {"\u1EC7", "e\u0323\u0302", "e\u0302\u0323", "\u00EA\u0323"},
                                       {"\u095B", "\u091C\u093C"},
                                       {"\uD55C", "\u1112\u1161\u11AB"},
                                       {"\u212B", "\u00C5", "A\u030A"},
                                       {" ", "\u00A0", "\u3000", " \u2009"},
                                       {"x", "x\u200B", "\u200Fx", "x\u00AD"}};
    rl::Random random(2);
    rl::ErrorRates rates;
    for (int line = 0; line < 300; ++line) {
        std::string truth;
        std::string read;
        for (Index count = random.integer(1, 8); count > 0; --count) {
            const Texts& same = random.pick(spellings);
            truth += random.pick(same);
            read += random.pick(same);
        }
        rates.add(truth, read);
    }
    CHECK((rates.character_error() == 0 && rates.word_error() == 0 && rates.sequence_error() == 0));
    rl::ErrorRates one_wrong;
    one_wrong.add("cafe\u0301", "cafe");
    CHECK(one_wrong.character_error() == 0.25);
}

TEST_CASE("an alphabet lacks only what it cannot encode") {
    rl::LabelledSet set;
    set.add("a", "cha");
    set.add("b", "Ab b");
    const rl::Alphabet known({"ch", "a"});
    CHECK(rl::alphabet_covering(set, known, "az") == rl::Alphabet({"ch", "a", " ", "A", "b", "z"}));
    rl::MissingSymbols missing(known);
    missing.add(set.text(1));
    CHECK(missing.counts() == std::map<char32_t, Index>{{U' ', 1}, {U'A', 1}, {U'b', 2}});
    CHECK((missing.has_other_case(U'A') && !missing.has_other_case(U'b')));
}

}  // namespace label_forms_test
