// Seeded damage to patterns, alphabets, lists, bitmaps and KenLM binaries. The other readers' own test files do the
// same for them.
#include "fuzz/readers.hpp"
#include "support/files.hpp"

namespace mutation_test {

using namespace support;

int count_refused(const std::string& reader, const std::string& bytes) {
    const ScratchFolder folder;
    folder.write("a.png", "");
    const auto read = [&](const std::string& mutant) {
        if (fuzz::is_refused(fuzz::readers().at(reader), folder / "input", mutant)) {
            throw rl::FileError("refused");
        }
    };
    read(bytes);
    return count_refused_mutants(bytes, bytes.size(), 500, read);
}

TEST_CASE("a damaged pattern is compiled or refused, and never crashes") {
    CHECK(count_refused("pattern", "([A-Z]{2}|é+)[^0-8]{1,3}(-\\d)?.*") > 100);
}

TEST_CASE("a damaged KenLM binary is read or refused, and never crashes") {
    for (const char* form : {"probing", "trie", "trie-both"}) {
        CHECK(count_refused("kenlm", contents_of(in_repository(message("tests/fixtures/kenlm/", form, ".bin")))) > 50);
    }
}

TEST_CASE("a damaged run-length BMP is read or refused, and never crashes") {
    for (const int bits : {4, 8}) {
        CHECK(count_refused("image", contents_of(in_repository(message("tests/fixtures/run-length-", bits, ".bmp")))) >
              5);
    }
}

TEST_CASE("a damaged label list is read or refused, and never crashes") {
    for (const char* list : {"a.png\tone two\r\na.png\té\r\n", "file,text\na.png,\"one, \"\"two\"\"\"\n",
                             "{\"filename\": \"a.png\", \"text\": \"one\"}\n"}) {
        CHECK(count_refused("labels", list) > 50);
    }
}

TEST_CASE("a damaged alphabet or word list is read or refused, and never crashes") {
    CHECK(count_refused("alphabet", "Our symbols\nsymbol\né\n\",\"\n-\n") > 50);
    CHECK(count_refused("words", "word,weight\na-b,2\n\"a, B\",\"2,5\"\n天气:3\n") > 50);
}

}  // namespace mutation_test
