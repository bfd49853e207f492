// Text files, alphabets, lengths, .npy and atomic writing.
#include "support/files.hpp"
#include "runeline/io/npy.hpp"
#include "runeline/io/text_file.hpp"

#include "runeline/io/alphabet_text.hpp"
#include "runeline/io/file_kind.hpp"
#include "runeline/io/lengths_file.hpp"
#include "runeline/io/safetensors.hpp"
#include "runeline/io/score_file.hpp"
#include "runeline/io/training_plot.hpp"

namespace files_test {

using namespace support;
using namespace std::string_literals;
using Lines = std::vector<std::string>;

TEST_CASE_FIXTURE(ScratchFolder, "text is the same whatever its line ends and encoding") {
    for (const std::string& bytes : {"a\n\U0001F600\n"s, "a\n\U0001F600"s,
                                     "\xEF\xBB\xBF"
                                     "a\r\n\U0001F600\r\n"s,
                                     "a\r\U0001F600\r"s, "a\r\r\n\U0001F600\r\r\n"s,
                                     "\xFF\xFE"
                                     "a\0\r\0\n\0\x3D\xD8\x00\xDE"s,
                                     "\xFE\xFF\0a\0\n\xD8\x3D\xDE\x00"s}) {
        CHECK(rl::read_lines(write("text", bytes)) == Lines{"a", "\U0001F600"});
    }
}

TEST_CASE_FIXTURE(ScratchFolder, "bytes that are not text are refused with their line") {
    CHECK_FILE_REFUSED("gbk.txt:2: this is not UTF-8", rl::read_lines(write("gbk.txt", "ok\n\xD6\xD0\xCE\xC4\n")));
    CHECK_FILE_REFUSED("bare.txt:1: this is not UTF-8", rl::read_lines(write("bare.txt", "a\0b\0"s)));
    CHECK_FILE_REFUSED("odd.txt:1: the UTF-16 text is broken", rl::read_lines(write("odd.txt", "\xFF\xFEx\0y"s)));
}

TEST_CASE_FIXTURE(ScratchFolder, "a missing file, a folder and a file past its limit are told apart") {
    CHECK_FILE_REFUSED("absent: cannot open it: No such file", rl::read_file(*this / "absent", 9));
    CHECK_FILE_REFUSED("this is a folder", rl::read_file(path(), 9));
    CHECK_FILE_REFUSED("large: it is larger than the limit of 9 bytes", rl::read_file(write("large", "0123456789"), 9));
}

TEST_CASE_FIXTURE(ScratchFolder, "a file is replaced whole or not at all") {
    const fs::path target = write("model", "old");
    rl::AtomicFile(target).write("abandoned");
    CHECK(contents_of(target) == "old");
    write("model.0.partial", "another process's");
    rl::AtomicFile file(target);
    file.write("new");
    file.commit();
    CHECK(contents_of(target) == "new");
    CHECK(std::distance(fs::directory_iterator(path()), fs::directory_iterator()) == 2);
    CHECK_FILE_REFUSED("its folder does not exist", rl::AtomicFile(*this / "absent" / "model"));
    CHECK_FILE_REFUSED("it is a folder", rl::AtomicFile(path()));
}

TEST_CASE_FIXTURE(ScratchFolder, "a symbolic link is written through" * doctest::skip(on_windows)) {
    const fs::path target = write("model", "old");
    fs::create_symlink(target, *this / "link");
    rl::AtomicFile file(*this / "link");
    file.write("new");
    file.commit();
    CHECK(contents_of(target) == "new");
    CHECK(fs::is_symlink(*this / "link"));
}

TEST_CASE_FIXTURE(ScratchFolder, "a path outside ASCII is opened, and named in UTF-8") {
    CHECK(contents_of(write(u8"größe-文字.txt", "text")) == "text");
    CHECK_FILE_REFUSED("größe-字.txt: cannot open it", contents_of(*this / u8"größe-字.txt"));
}

TEST_CASE_FIXTURE(ScratchFolder, "lengths come as text or as .npy") {
    const std::vector<float> values{2, 5, 0};
    rl::write_npy(*this / "lengths.npy", {values.data(), {3}});
    CHECK(rl::read_lengths(*this / "lengths.npy") == std::vector{2, 5, 0});
    for (const char* text : {"2\n5\n\n0\n", "[2, 5, 0]", "2;5;0", "2.000e+00\r\n5.0 0"}) {
        CHECK(rl::read_lengths(write("lengths.txt", text)) == std::vector{2, 5, 0});
    }
    CHECK_FILE_REFUSED("lengths.txt:2: \"2.5\" is not a frame count", rl::read_lengths(write("lengths.txt", "1\n2.5")));
    CHECK_FILE_REFUSED("holds no frame count", rl::read_lengths(write("lengths.txt", "\n")));
}

std::string npy_with(const std::string& header, const std::string& data) {
    return message("\x93NUMPY\x01", '\0', static_cast<char>(header.size()), '\0', header, data);
}

TEST_CASE_FIXTURE(ScratchFolder, "a strided view is written in row-major order") {
    const std::vector<float> values{0, 1, 2, 3, 4, 5};
    rl::write_npy(*this / "a.npy", {values.data(), {3, 2}, {1, 3}});
    const rl::NpyArray array = rl::read_npy(*this / "a.npy");
    CHECK(array.extents == rl::Extents{3, 2});
    CHECK(array.values == std::vector<float>{0, 3, 1, 4, 2, 5});
    rl::write_npy(*this / "scalar.npy", {values.data() + 4, rl::Extents()});
    CHECK(rl::read_npy(*this / "scalar.npy").values == std::vector<float>{4});
    CHECK(rl::detail::is_own_npy(contents_of(*this / "scalar.npy")));
}

TEST_CASE_FIXTURE(ScratchFolder, "a .npy file may be big-endian and in Fortran order") {
    const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }";
    const rl::NpyArray array = rl::read_npy(write("a.npy", npy_with(header, "\0\1\1\0\xFF\xFE\0\4"s)));
    CHECK((array.view()(1, 0) == 256 && array.view()(0, 1) == -2));
}

TEST_CASE_FIXTURE(ScratchFolder, "a .npy file that cannot be read says why") {
    const auto read = [&](const std::string& type, const std::string& shape) {
        return rl::read_npy(write(
            "a.npy", npy_with("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "1234")));
    };
    CHECK_FILE_REFUSED("a.npy: its header claims an array of [100000, 100000], which is more than the 4 bytes",
                       read("'<f4'", "(100000, 100000)"));
    CHECK_FILE_REFUSED("more than the 4 bytes", read("'<f4'", "(4294967296, 4294967296)"));
    CHECK_FILE_REFUSED("type '|O'", read("'|O'", "(1,)"));
    CHECK_FILE_REFUSED("at most 6 axes", read("'<f4'", "(1,1,1,1,1,1,1)"));
    CHECK_FILE_REFUSED("not a tuple of sizes", read("'<f4'", "(-1,)"));
    CHECK_FILE_REFUSED("numpy.savez", rl::read_npy(write("a.npz", "PK\3\4 and more")));
}

TEST_CASE("a damaged .npy file is read or refused, and never crashes") {
    const std::string bytes = npy_with("{'descr': '<f2', 'fortran_order': False, 'shape': (2, 3), }", "0123456789ab");
    const auto read = [](const std::string& mutant) {
        rl::with_file_name("mutant", [&] { return rl::detail::parse_npy({bytes_of(mutant), "mutant"}); });
    };
    CHECK(count_refused_mutants(bytes, bytes.size(), 3000, read) > 1000);
}

TEST_CASE_FIXTURE(ScratchFolder, "an array in Fortran order is made row-major on request") {
    const auto path =
        write("f.npy", npy_with("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "\1\4\2\5\3\6"));
    CHECK(rl::read_npy(path).strides == rl::Extents{1, 2});
    const rl::NpyArray dense = rl::read_npy(path, rl::NpyOrder::row_major);
    CHECK(dense.strides == rl::Extents{3, 1});
    CHECK(dense.values == std::vector<float>{1, 2, 3, 4, 5, 6});
    CHECK(rl::transposed(dense.view(), 0, 1)(2, 1) == 6);
    CHECK_REFUSED("cannot exchange axes 0 and 2", rl::transposed(dense.view(), 0, 2));
}

TEST_CASE_FIXTURE(ScratchFolder, "a file's kind and its writer are told by its content") {
    const auto is = [](const std::filesystem::path& path, rl::FileKind kind, bool own) {
        const rl::FileIdentity identity = rl::identify_file(path);
        return identity.kind == kind && identity.written_by_runeline == own;
    };
    const auto array = write("array", npy_with("{'descr': '|u1', 'fortran_order': False, 'shape': (1,), }", "a"));
    CHECK(is(array, rl::FileKind::npy, false));
    rl::write_npy(array, rl::read_npy(array).view());
    CHECK(is(array, rl::FileKind::npy, true));
    const auto weights = write("weights.onnx", "");
    CHECK(is(weights, rl::FileKind::onnx, false));
    rl::save_weights(weights, {{"bias", {{1}, {2}}}});
    CHECK(is(weights, rl::FileKind::safetensors, false));
    CHECK(is(write("plot", rl::to_svg(std::span<const rl::TrainingReport>(), 1)), rl::FileKind::plot, true));
    CHECK(is(write("text", "plain words"), rl::FileKind::unknown, false));
}

TEST_CASE_FIXTURE(ScratchFolder, "an unfinished writer's temporary file is found") {
    const auto path = write("out", "older");
    CHECK(rl::AtomicFile::partial_files(path).empty());
    const rl::AtomicFile unfinished(path);
    CHECK(rl::AtomicFile::partial_files(path).size() == 1);
    CHECK(rl::read_file_start(path, 3) == "old");
    CHECK(rl::read_file_start(path, 30) == "older");
}

TEST_CASE_FIXTURE(ScratchFolder, "a score file gets its axes, padding, kind and blank from its contents") {
    constexpr std::size_t frames = 14;
    const std::vector<std::size_t> best{0, 10, 1, 10, 2, 10, 3, 10, 4, 10, 5, 10};
    std::vector<float> scores(11 * frames);
    for (std::size_t frame = 0; frame < best.size(); ++frame) {
        scores[best[frame] * frames + frame] = 1;
    }
    const auto path = write("scores.npy", "");
    rl::write_npy(path, {scores.data(), {11, 14}});
    const rl::ScoreFile file(path, {.alphabet = write("letters.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n")});
    CHECK(file.item(0).extents() == rl::Extents{12, 11});
    CHECK(file.kind() == rl::ScoreKind::probabilities);
    CHECK((file.blank() == 10 && file.alphabet().value().symbol(0) == "a"));
    CHECK((file.notes().size() == 1 && !file.warning()));
    CHECK_REFUSED("there is no item 1 among 1", file.item(1));
}

TEST_CASE("an alphabet comes back from its text") {
    const rl::Alphabet tokens = rl::Alphabet::of_tokens({"\u2581a", "b"}, 2);
    CHECK(rl::deserialize_alphabet(rl::serialize_alphabet(tokens)) == tokens);
    CHECK_REFUSED("not valid JSON", rl::deserialize_alphabet("{"));
}

}  // namespace files_test
