#include "runeline/data/set_reader.hpp"
#include "runeline/io/image_file.hpp"
#include "runeline/models/recognizer.hpp"
#include "runeline/ops/detail/line_margins.hpp"
#include "support/files.hpp"
#include "support/user_parts.hpp"

namespace models_test {

using namespace support;

TEST_CASE("crnn has its published size, names and frame count") {
    const rl::ModelOptions options{.classes = 37};
    const rl::Weights weights = rl::initial_weights<rl::models::Crnn>(options);
    Index trainable = 0;
    for (const auto& [name, weight] : weights) {
        trainable += name.find("running_") == std::string::npos ? weight.extents.elements() : 0;
    }
    CHECK(trainable == 8331301);
    for (const char* name :
         {"cnn.conv6.weight", "cnn.batchnorm4.running_var", "rnn.0.rnn.weight_hh_l0_reverse", "rnn.1.embedding.bias"}) {
        CHECK(weights.count(name) == 1);
    }
    CHECK(rl::Model<rl::models::Crnn>(options, weights).output_shape({2, 1, 32, 100}) == rl::Shape{2, 37, 1, 26});
}

struct BuiltIn {
    fs::path model = in_repository("examples/data/latin.safetensors");
    rl::Recognizer<> recognizer{model};
    rl::Image scan = rl::read_image(in_repository("examples/data/samples/scan.png"));
    std::string text = std::string(rl::read_labelled_set(in_repository("examples/data/samples")).text(1));
};

TEST_CASE_FIXTURE(BuiltIn, "the built-in recogniser is the medium network, and under 4 MB with the finder") {
    CHECK(fs::file_size(model) + fs::file_size(in_repository("examples/data/lines.safetensors")) < 4000000);
    CHECK(rl::ModelFile(model).model<rl::models::Medium>().output_shape({1, 1, 32, 100}) == rl::Shape{1, 166, 1, 25});
}

TEST_CASE_FIXTURE(BuiltIn,
                  "a recogniser comes from a path, from bytes or from a model, with any decoder and allocator") {
    const rl::ModelFile file(model);
    CHECK(recognizer(scan).text == text);
    CHECK(rl::Recognizer(bytes_of(contents_of(model)))(scan).text == text);
    CHECK(rl::Recognizer(file.model(), *file.line_format(), {.beam = 8}, rl::Direct{})(scan).text == text);
}

TEST_CASE_FIXTURE(BuiltIn, "words are placed on their ink, with gaps between them, whether read or known") {
    const rl::Reading read = rl::Recognizer(model, {.beam = 4, .positions = true})(scan);
    REQUIRE((read.characters.size() == text.size() && read.words.size() == 9));
    const auto has_ink = [&](Index x) {
        bool dark = false;
        for (Index y = 0; y < scan.height; ++y) {
            dark |= scan.row(y)[x] < 128;
        }
        return dark;
    };
    for (const rl::PlacedText& character : read.characters) {
        Index inked = 0;
        for (auto x = static_cast<Index>(character.left); x < static_cast<Index>(character.right); ++x) {
            inked += has_ink(x) ? 1 : 0;
        }
        CAPTURE(character.left);
        CHECK((character.text == " " ? static_cast<double>(inked) < character.right - character.left - 3 : inked > 0));
    }
    const rl::Reading known = recognizer.align(scan, text);
    CHECK((known.words[3].text == "fox" && known.words[3].left == read.words[3].left &&
           known.confidence == read.confidence));
}

TEST_CASE_FIXTURE(BuiltIn, "confidence falls when the line is hard to read") {
    rl::Image cut = scan;
    std::fill(cut.row(cut.height / 2), cut.row(cut.height), 255);
    CHECK(recognizer(scan).confidence > 0.5);
    CHECK(recognizer(scan).confidence <= 1);
    CHECK(recognizer(cut).confidence < 0.1);
}

TEST_CASE_FIXTURE(BuiltIn, "a line reads the same alone, beside much wider ones, and as a strided colour view") {
    const rl::Reading alone = recognizer(scan);
    const rl::Image wide = rl::Image::filled(4000, 32);
    rl::Image colour = rl::Image::filled(scan.width + 5, scan.height, rl::PixelFormat::bgr, 0);
    for (Index pixel = 0; pixel < scan.width * scan.height; ++pixel) {
        std::fill_n(colour.row(pixel / scan.width) + pixel % scan.width * 3, 3, scan.pixels[to_size(pixel)]);
    }
    const rl::ImageView strided{colour.pixels.data(), scan.width, scan.height, rl::PixelFormat::bgr, 3 * colour.width};
    const std::vector<rl::Reading> together = recognizer(std::vector<rl::ImageView>{scan, wide, wide, strided, wide});
    for (const std::size_t line : {0U, 3U}) {
        CHECK(together[line].text == alone.text);
        CHECK(together[line].confidence == alone.confidence);
    }
    CHECK(recognizer(std::span<const rl::ImageView>()).empty());
}

TEST_CASE_FIXTURE(BuiltIn, "a loose crop reads like a tight one, with a speck in its margin too") {
    rl::Image loose = rl::Image::filled(scan.width, 5 * scan.height);
    std::copy(scan.pixels.begin(), scan.pixels.end(), loose.row(3 * scan.height));
    loose.row(scan.height)[9] = 0;
    CHECK(recognizer(loose).text == text);
    CHECK(recognizer(std::vector<rl::ImageView>{loose})[0].confidence == recognizer(loose).confidence);
    CHECK(recognizer.align(loose, text).confidence == recognizer(loose).confidence);
}

TEST_CASE("trimming keeps accents and second lines, and leaves alone what it cannot judge") {
    const auto kept = [](const std::vector<rl::detail::RowRun>& ink, Index width = 50, Index height = 100) {
        rl::Image image = rl::Image::filled(width, height);
        for (const rl::detail::RowRun& run : ink) {
            for (Index y = run.top; y < run.bottom; ++y) {
                image.row(y)[3] = 0;
            }
        }
        const rl::ImageView rows = rl::detail::text_rows(image, {});
        const Index top = (rows.data - image.pixels.data()) / width;
        return std::pair(top, top + rows.height);
    };
    using Rows = std::pair<Index, Index>;
    CHECK(kept({{40, 56}}) == Rows(38, 58));
    CHECK(kept({{0, 2}, {32, 36}, {40, 56}, {80, 81}}) == Rows(29, 59));
    CHECK(kept({{10, 22}, {60, 74}}) == Rows(2, 82));
    CHECK(kept({}) == Rows(0, 100));
    CHECK(kept({{40, 43}}) == Rows(0, 100));
    CHECK(kept({{40, 48}}, 50, 400) == Rows(0, 400));
    CHECK(kept({{40, 46}}, 20000) == Rows(0, 100));
}

TEST_CASE_FIXTURE(BuiltIn, "a blank image of any size gives no text") {
    for (const auto& [width, height] : {std::pair(1, 1), std::pair(2, 48), std::pair(300, 40), std::pair(20000, 32)}) {
        CHECK(recognizer(rl::Image::filled(width, height)).text == "");
    }
}

TEST_CASE_FIXTURE(BuiltIn, "an image that cannot be a line is refused, and the recogniser still works") {
    CHECK_REFUSED("the image is empty", recognizer(rl::Image()));
    CHECK_REFUSED("stride of 2 bytes is less than a row of 3",
                  recognizer(rl::ImageView{scan.pixels.data(), 3, 3, rl::PixelFormat::grey, 2}));
    CHECK_REFUSED(
        "image 1 of the batch: a line of 20000x1 pixels is 640000 columns wide at height 32, and the limit is 65536",
        recognizer(std::vector<rl::ImageView>{scan, rl::Image::filled(20000, 1)}));
    CHECK(recognizer(scan).text == text);
}

TEST_CASE_FIXTURE(ScratchFolder, "a model that does not read text is refused") {
    rl::save_model(*this / "bare", rl::Trainer<TinyReader>(tiny_options));
    CHECK_FILE_REFUSED("bare: this model has no alphabet", rl::Recognizer(*this / "bare"));
    using Soft = rl::Sequential<rl::Columns, rl::Linear<2>, rl::Softmax>;
    CHECK_REFUSED("remove its final Softmax",
                  rl::Recognizer(rl::Model<Soft>(rl::ModelOptions{}), {rl::Alphabet({"a"})}));
}

}  // namespace models_test
