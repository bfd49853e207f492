#include "runeline/data/set_reader.hpp"

#include <lmdb.h>

#include "runeline/data/encoding.hpp"
#include "runeline/io/detail/image/png.hpp"
#include "support/files.hpp"

namespace set_reader_test {

using namespace support;
using Rows = std::vector<std::pair<std::string, std::string>>;

struct Sets : ScratchFolder {
    [[nodiscard]] Rows rows_of(const rl::LabelledSet& set) const {
        Rows rows;
        for (Index sample = 0; sample < set.size(); ++sample) {
            rows.emplace_back(set.name(sample).substr(path().string().size() + 1), set.text(sample));
        }
        return rows;
    }

    [[nodiscard]] Rows listed(const std::string& bytes, const rl::TextEncoding& encoding = {}) const {
        const rl::LabelledSet set = rl::read_labelled_set(write("list", bytes), encoding);
        CHECK(set.problems().empty());
        return rows_of(set);
    }

    /// The list as it is, and as Windows saves it in UTF-8 and in UTF-16.
    void check_list(const std::string& clean, const Rows& expected) const {
        INFO(clean);
        std::string windows;
        std::string wide = "\xFF\xFE";
        for (const char character : clean) {
            windows += character == '\n' ? "\r\n\r\n" : std::string(1, character);
            wide += {character, '\0'};
        }
        CHECK(listed(clean) == expected);
        CHECK(listed("\xEF\xBB\xBF" + windows) == expected);
        CHECK(listed(wide) == expected);
    }
};

TEST_CASE_FIXTURE(Sets, "each form of list is told by its content") {
    check_list("a b.png\t\"say\" it, now\nd\\c.JPG\t007\ne.png\t\n",
               {{"a b.png", "\"say\" it, now"}, {"d/c.JPG", "007"}, {"e.png", ""}});
    check_list("./a.png two, words\nmy b.png \"q\"\n", {{"a.png", "two, words"}, {"my b.png", "\"q\""}});
    check_list("w_1.png, \"PROPER\"\nw_2.png, \"a, \\\"b\\\"\"", {{"w_1.png", "PROPER"}, {"w_2.png", "a, \"b\""}});
    check_list("filename,words\na.png,NA\nb.png,1,2\nc.png,\"x, \"\"y\"\"\"\n,\nd.png,\"q\" r\n",
               {{"a.png", "NA"}, {"b.png", "1,2"}, {"c.png", "x, \"y\""}, {"d.png", "\"q\" r"}});
    check_list("./2425/1/115_Lube_45484.jpg 45484\n", {{"2425/1/115_Lube_45484.jpg", "Lube"}});
    check_list("7_8.png 8\nb.png 12\n", {{"7_8.png", "8"}, {"b.png", "12"}});
    check_list(R"({"filename": "a.png", "text": "caf\u00e9 \"x\""})", {{"a.png", "caf\u00E9 \"x\""}});
    check_list("scan01\tno extension\n", {{"scan01", "no extension"}});
}

TEST_CASE_FIXTURE(Sets, "lists that spreadsheets have saved give the clean file's rows") {
    const Rows expected{{"a.png", "x; \"y\""}};
    check_list("sep=;\nMy labels;;\n;\"Words\";\"FileName\"\n1;\"x; \"\"y\"\"\";a.png\n;;\n", expected);
    check_list("a.png\t\"x; \"\"y\"\"\"\n", expected);
    check_list("\"a.png\",\"x; \"\"y\"\"\"\n", expected);
    check_list("filename,words,\na.png,x; \"y\",\n", expected);
    check_list("a.png,one,,\nb.png,,,\n", {{"a.png", "one"}, {"b.png", ""}});
    check_list("a.png\tan image, file, text, or so\n", {{"a.png", "an image, file, text, or so"}});
    CHECK(listed("a.png \u00A0x\u00A0 \n\uFEFFb.png y\x1A") == Rows{{"a.png", "x"}, {"b.png", "y"}});
}

TEST_CASE_FIXTURE(Sets, "a row whose label might be misread is reported") {
    const auto check = [&](const std::string& list, const std::string& problem) {
        INFO(list);
        const rl::LabelledSet set = rl::read_labelled_set(write("list", list));
        CHECK(rows_of(set) == Rows{{"a.png", "\"x"}});
        CHECK(set.problems().at(0).find(problem) != std::string::npos);
    };
    check("a.png,\"x\nb.png,\"one\ntwo\"\n", ":2: the quoted label is more than one line");
    check("a.png\t\"x\nb.png\tone\t0.98\n", ":2: it has a column after its label");
    check("filename,words,\na.png,\"x,\nb.png,t,wo\n", ":3: column 3 holds \"wo\"");
    check("Bild,Inhalt\na.png,\"x\n", ":1: \"Bild\" is no image; a header must");
    CHECK_FILE_REFUSED("list:3: this is not UTF-8", listed("a.png a\rb.png b\rc.png \xFF"));
}

TEST_CASE_FIXTURE(Sets, "accents are composed, and other encodings are read by name") {
    CHECK(listed("a.png cafe\u0301") == Rows{{"a.png", "caf\u00E9"}});
    CHECK(listed("a.png \xD6\xD0\x95\\", rl::encoding_named("GBK")) == Rows{{"a.png", "\u4E2D\u661E"}});
    CHECK_FILE_REFUSED("list:2: this is not UTF-8", listed("a.png a\nb.png \xD6\xD0"));
    CHECK_FILE_REFUSED("list:1: this is not GBK text", listed("b.png \xFF\xFF", rl::encoding_named("GBK")));
    rl::write_png(*this / "e\u0301.png", rl::Image::filled(3, 2));
    CHECK(rl::read_labelled_set(write("list", "\u00E9.png x")).image(0).width == 3);
}

TEST_CASE_FIXTURE(Sets, "a row that cannot be read is reported with its line, and the rest are kept") {
    const rl::LabelledSet tabs = rl::read_labelled_set(write("tabs", "a.png\tx\n\nb.png y\nc.png\tz\n"));
    CHECK(tabs.size() == 2);
    CHECK(tabs.problems() ==
          std::vector{message((*this / "tabs").string(), ":3: it has no label after a tab, as other rows do")});
    const auto json = rl::read_labelled_set(
        write("json", "{\"filename\":\"a.png\",\"text\":\"x\"}\n{\"filename\":\"b.png\",\"text\":7}\n{"));
    REQUIRE(json.problems().size() == 2);
    CHECK(json.problems()[0].ends_with(":2: \"text\" must be a string"));
}

TEST_CASE_FIXTURE(Sets, "a folder is read by its label files, its one list, or its images' names") {
    for (const char* name : {"8y6b3.png", "ab_cd_17.jpg", "._x.png", ".DS_Store", "Thumbs.db", "README.txt"}) {
        write(name, "some\xFF words");
    }
    CHECK(rows_of(rl::read_labelled_set(path())) == Rows{{"8y6b3.png", "8y6b3"}, {"ab_cd_17.jpg", "ab_cd"}});
    write("labels.csv", "filename,words\n8y6b3.png,listed\n");
    CHECK(rows_of(rl::read_labelled_set(path())) == Rows{{"8y6b3.png", "listed"}});
    write("more.tsv", "8y6b3.png\tagain\n");
    CHECK_FILE_REFUSED("several lists", rl::read_labelled_set(path()));
    write("8y6b3.txt", "one");
    write("ab_cd_17.txt", "two");
    CHECK(rows_of(rl::read_labelled_set(path())) == Rows{{"8y6b3.png", "one"}, {"ab_cd_17.jpg", "two"}});
}

TEST_CASE_FIXTURE(Sets, "names are not taken for labels that lie elsewhere") {
    for (const char* name : {"001.png", "002.png", "003.heic", "labels.xlsx"}) {
        write(name, "");
    }
    CHECK_FILE_REFUSED("labels.xlsx: a workbook cannot be read", rl::read_labelled_set(path()));
    write("labels.csv", "id,name\n001,one\n");
    CHECK_FILE_REFUSED("labels.csv: its rows name no image files", rl::read_labelled_set(path()));
    write("001.txt", "one");
    CHECK(rl::read_labelled_set(path()).problems().size() == 2);
    write("train.gt.txt", "002.png two");
    CHECK(rows_of(rl::read_labelled_set(path())) == Rows{{"002.png", "two"}});
}

TEST_CASE_FIXTURE(Sets, "images find their sidecars, and what is left over is reported") {
    for (const char* image : {"a.png", "b.bin.png", "deep/c.JPG", "._a.png", "a.v2.png", "two.png", "Thumbs.db"}) {
        write(image, "");
    }
    write("a.gt.txt", message("\xEF\xBB\xBF", "cafe\u0301 \r\n\r\n"));
    write("b.gt.txt", "a-b  \"c\"");
    write("deep/c.gt.txt", "");
    write("two.gt.txt", "one\ntwo\n");
    write("orphan.gt.txt", "x");
    fs::create_directory_symlink(path(), *this / "deep/loop");
    const rl::LabelledSet set = rl::read_labelled_set(path());
    CHECK(rows_of(set) == Rows{{"a.png", "caf\u00E9"}, {"b.bin.png", "a-b  \"c\""}, {"deep/c.JPG", ""}});
    REQUIRE(set.problems().size() == 3);
    CHECK(set.problems()[0].ends_with("a.v2.png: it has no label; write one in a.v2.gt.txt"));
    CHECK(set.problems()[1].ends_with("two.gt.txt:2: a label is one line, and this is a second"));
    CHECK(set.problems()[2].ends_with("orphan.gt.txt: this label has no image beside it"));
}

TEST_CASE_FIXTURE(Sets, "what is missing or has no labels is refused") {
    CHECK_FILE_REFUSED("absent: cannot open it: No such file", rl::read_labelled_set(*this / "absent"));
    CHECK_FILE_REFUSED("it holds no labelled image", rl::read_labelled_set(path()));
    CHECK_FILE_REFUSED("this is one image", rl::read_labelled_set(write("img_1.png", "")));
    write("img_2.png", "");
    CHECK_FILE_REFUSED("all names say \"img\"", rl::read_labelled_set(path()));
}

void write_lmdb(const fs::path& folder, const std::map<std::string, std::string>& entries) {
    MDB_env* environment = nullptr;
    MDB_txn* transaction = nullptr;
    MDB_dbi database = 0;
    REQUIRE((mdb_env_create(&environment) == 0 && mdb_env_open(environment, folder.c_str(), MDB_NOLOCK, 0644) == 0));
    REQUIRE((mdb_txn_begin(environment, nullptr, 0, &transaction) == 0 &&
             mdb_dbi_open(transaction, nullptr, 0, &database) == 0));
    for (std::pair<std::string, std::string> entry : entries) {
        MDB_val key{entry.first.size(), entry.first.data()};
        MDB_val value{entry.second.size(), entry.second.data()};
        REQUIRE(mdb_put(transaction, database, &key, &value, 0) == 0);
    }
    REQUIRE(mdb_txn_commit(transaction) == 0);
    mdb_env_close(environment);
}

TEST_CASE_FIXTURE(Sets, "an LMDB database is numbered from 1, and its gaps are reported") {
    write_lmdb(path(), {{"num-samples", "3"},
                        {"label-000000001", "one"},
                        {"label-000000003", "three"},
                        {"image-000000001", rl::detail::encode_png(rl::Image::filled(5, 2))}});
    {
        const rl::LabelledSet set = rl::read_labelled_set(path());
        CHECK(rows_of(set) == Rows{{"data.mdb:image-000000001", "one"}, {"data.mdb:image-000000003", "three"}});
        CHECK(set.image(0).width == 5);
        CHECK(set.problems().at(0).ends_with("label-000000002: the database has no such label"));
        CHECK_FILE_REFUSED("no such image", set.image(1));
    }
    fs::resize_file(*this / "data.mdb", fs::file_size(*this / "data.mdb") - 1);
    CHECK_FILE_REFUSED("it is cut short", rl::read_labelled_set(path()));
}

}  // namespace set_reader_test
