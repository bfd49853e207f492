#include "runeline/io/model_file.hpp"

#include "runeline/io/npy.hpp"
#include "support/files.hpp"
#include "support/user_parts.hpp"

namespace model_file_test {

using namespace support;

/// tests/fixtures/format-1.safetensors holds this network, with its output beside it, so it must not change.
using Everything = rl::Sequential<
    rl::Conv2d<4, rl::Kernel<3, 2>, rl::Stride<1, 2>, rl::Pad<1, 0>, rl::Dilation<1, 2>>, rl::BatchNorm<>,
    rl::Residual<rl::DepthwiseConv2d<rl::Kernel<3>, rl::Pad<1>, rl::NoBias>, rl::LeakyRelu<>>,
    rl::Parallel<rl::MaxPool<rl::Kernel<2>, rl::RoundUp>,
                 rl::AveragePool<rl::Kernel<2>, rl::RoundUp, rl::ExcludePadding>>,
    rl::Columns, rl::Bidirectional<rl::Lstm<3>>, rl::Dropout<>, rl::Gru<3>, rl::Linear<rl::classes>, rl::LogSoftmax>;

rl::LineFormat tiny_format() {
    return {rl::Alphabet({"a", "\"", "\u4E2D", "ch"}, 2), {8, rl::PixelFormat::grey, false, 0.5F, 0.25F, 9}};
}

std::vector<float> output_of(const rl::Model<rl::AnyNet>& model) {
    std::vector<float> pixels(std::size_t{8} * 20);
    for (std::size_t index = 0; index < pixels.size(); ++index) {
        pixels[index] = static_cast<float>(index * 7 % 11) - 5;
    }
    return values_of(rl::Runner(model)(rl::View(pixels.data(), {1, 1, 8, 20})));
}

struct Saved : ScratchFolder {
    Saved() { rl::save_model(file, trainer, tiny_format()); }

    /// Loads the file with the first `from` in it changed to `to`, which must be as long.
    void load_changed(const std::string& from, const std::string& to) const {
        std::string bytes = contents_of(file);
        REQUIRE(bytes.find(from) != std::string::npos);
        static_cast<void>(rl::ModelFile(write("changed", bytes.replace(bytes.find(from), from.size(), to))).model());
    }

    rl::Trainer<Everything> trainer{tiny_options};
    fs::path file = *this / u8"mod\u00E8le.safetensors";
};

TEST_CASE_FIXTURE(Saved, "a saved model comes back whole, with or without its type, from a path or from bytes") {
    const rl::ModelFile opened(file);
    const std::string bytes = contents_of(file);
    const std::vector<float> expected = output_of(trainer.model());
    CHECK(output_of(opened.model()) == expected);
    CHECK(output_of(opened.model<Everything>()) == expected);
    CHECK(output_of(rl::ModelFile(bytes_of(bytes)).model()) == expected);
    CHECK(opened.weights() == trainer.weights());
    CHECK(opened.line_format()->alphabet == tiny_format().alphabet);
    CHECK(opened.line_format()->preprocessing == tiny_format().preprocessing);
}

TEST_CASE_FIXTURE(Saved, "a mean for each channel is saved, and a list of another length is refused") {
    rl::LineFormat lines = tiny_format();
    lines.preprocessing.format = rl::PixelFormat::rgb;
    lines.preprocessing.mean = {0.5F, 0.25F, 0.125F};
    const rl::ModelOptions options{lines.input(), lines.alphabet.classes()};
    rl::save_model<Everything>(file, options, rl::initial_weights<Everything>(options), lines);
    CHECK(rl::ModelFile(file).line_format()->preprocessing == lines.preprocessing);
    CHECK_FILE_REFUSED("\"mean\" must be a number or a list of three, and lists 2",
                       load_changed("0.25,0.125", "0.25000000"));
}

TEST_CASE("a file of format version 1 still opens and gives its output") {
    const rl::ModelFile file(in_repository("tests/fixtures/format-1.safetensors"));
    const rl::NpyArray expected = rl::read_npy(in_repository("tests/fixtures/format-1.output.npy"));
    CHECK(largest_difference(output_of(file.model()), expected.values) < 1e-5);
    CHECK(largest_difference(output_of(file.model<Everything>()), expected.values) < 1e-5);
    CHECK(file.line_format()->alphabet == tiny_format().alphabet);
    CHECK(file.line_format()->preprocessing == tiny_format().preprocessing);
}

TEST_CASE_FIXTURE(ScratchFolder, "a network with a Glu is saved, and loads with the same bits") {
    using Net = rl::Sequential<rl::Conv2d<6, rl::Kernel<3>>, rl::Glu, rl::Columns, rl::Linear<8>, rl::Glu>;
    const rl::Weights weights = rl::initial_weights<Net>(tiny_options);
    rl::save_model<Net>(*this / "gated", tiny_options, weights);
    const rl::ModelFile file(*this / "gated");
    const std::vector<float> expected = output_of(rl::Model<Net>(tiny_options, weights));
    REQUIRE(expected.size() == 18 * 4);
    CHECK(output_of(file.model()) == expected);
    CHECK(output_of(file.model<Net>()) == expected);
    CHECK(contents_of(*this / "gated").find(R"(type\":\"glu\")") != std::string::npos);
}

TEST_CASE_FIXTURE(ScratchFolder, "a user's layer is saved by name and needs its type to load") {
    using Net = rl::Sequential<Scale, rl::Columns>;
    rl::save_model<Net>(*this / "user", tiny_options, rl::initial_weights<Net>(tiny_options));
    const rl::ModelFile file(*this / "user");
    CHECK(output_of(file.model<Net>()) == output_of(rl::Model<Net>(tiny_options)));
    CHECK_FILE_REFUSED("\"scale\" is a user's own layer", file.model());
    CHECK_FILE_REFUSED("another network than the type asked for", file.model<TinyReader>());
}

TEST_CASE_FIXTURE(Saved, "each kind of damage to a model file is named") {
    std::string bytes = contents_of(file);
    CHECK_FILE_REFUSED("the file is cut short", rl::ModelFile(write("short", bytes.substr(0, bytes.size() - 1))));
    CHECK_FILE_REFUSED("short: it is cut short", rl::ModelFile(write("short", bytes.substr(0, 100))));
    bytes[bytes.size() - 3] ^= 1;
    CHECK_FILE_REFUSED("flipped: the tensor \"8.bias\" is damaged", rl::ModelFile(write("flipped", bytes)).model());
    bytes[6] = 1;
    CHECK_FILE_REFUSED("the limit is 16 MiB", rl::ModelFile(write("huge", bytes)));
    CHECK_FILE_REFUSED("format version is 3, and this release reads versions 1 to 2",
                       load_changed(R"(version":"2)", R"(version":"3)"));
    CHECK_FILE_REFUSED("\"poolinx\" is not a known operation", load_changed("pooling", "poolinx"));
    CHECK_FILE_REFUSED("the stride must be from 1", load_changed(R"(stride\":2)", R"(stride\":0)"));
    CHECK_FILE_REFUSED("it reads value 9", load_changed(R"(inputs\":[0])", R"(inputs\":[9])"));
    CHECK_FILE_REFUSED("0.weight: expected [4, 1, 3, 2], got [4, 1, 2, 3]", load_changed("[4,1,3,2]", "[4,1,2,3]"));
    CHECK_FILE_REFUSED("does not fit its bytes", load_changed("[4,1,3,2]", "[4,9,3,2]"));
}

TEST_CASE_FIXTURE(ScratchFolder, "tensors of every type open, with their values") {
    const auto load = [&](const std::string& type, int count, std::string_view bytes) {
        std::string header = message(R"({"t":{"dtype":")", type, R"(","shape":[)", count, R"(],"data_offsets":[0,)",
                                     bytes.size(), "]}}");
        header.resize(100, ' ');
        return rl::load_weights(write("tensors", message(char{100}, std::string(7, '\0'), header, bytes)));
    };
    using Values = std::vector<float>;
    CHECK(load("BOOL", 3, {"\0\1\xFF", 3}).at("t").values == Values{0, 1, 1});
    CHECK(load("U8", 1, "\xFE").at("t").values == Values{254});
    CHECK(load("I8", 1, "\xFE").at("t").values == Values{-2});
    CHECK(load("U16", 1, "\xFE\xFF").at("t").values == Values{65534});
    CHECK(load("I16", 1, "\xFE\xFF").at("t").values == Values{-2});
    CHECK(load("U32", 1, "\xFF\xFF\xFF\xFF").at("t").values == Values{0x1p32F});
    CHECK(load("U64", 1, std::string(8, '\xFF')).at("t").values == Values{0x1p64F});
    CHECK(load("F8_E4M3", 3, "\x7E\xB8\x01").at("t").values == Values{448, -1, 0x1p-9F});
    CHECK(std::isnan(load("F8_E4M3", 1, "\xFF").at("t").values[0]));
    CHECK(load("F8_E4M3FNUZ", 1, "\x7F").at("t").values == Values{240});
    CHECK(load("F8_E5M2", 1, "\x7B").at("t").values == Values{57344});
    CHECK(load("F8_E5M2FNUZ", 1, "\xFF").at("t").values == Values{-57344});
    CHECK(load("F8_E8M0", 1, "\x81").at("t").values == Values{4});
    CHECK(load("C64", 1, "12345678").empty());
    CHECK_FILE_REFUSED("\"t\": its type is F33", load("F33", 1, "1234"));
}

TEST_CASE_FIXTURE(Saved, "files of other kinds are recognised") {
    rl::save_weights(*this / "bare", trainer.weights());
    CHECK(rl::load_weights(*this / "bare") == trainer.weights());
    CHECK_FILE_REFUSED("bare: it holds tensors but no network", rl::ModelFile(*this / "bare"));
    CHECK_FILE_REFUSED("torch.save", rl::ModelFile(write("model.pth", "PK\3\4 archive")));
    CHECK_FILE_REFUSED("Git LFS pointer", rl::ModelFile(write("pointer", "version https://example")));
    CHECK_FILE_REFUSED("the file is empty", rl::ModelFile(write("empty", "")));
}

TEST_CASE_FIXTURE(Saved, "what could not be loaded again is not saved, and the old file stays") {
    const std::string before = contents_of(file);
    CHECK_REFUSED("gives 5 classes, but the alphabet has 2",
                  rl::save_model(file, trainer, rl::LineFormat{rl::Alphabet({"a"}), {8}}));
    CHECK_REFUSED("makes [N, 1, 32, W], but the network takes [N, 1, 8, W]",
                  rl::save_model(file, trainer, rl::LineFormat{rl::Alphabet()}));
    rl::Weights weights = trainer.weights();
    weights.at("0.bias").values[1] = not_a_number;
    CHECK_REFUSED("\"0.bias\" holds NaN", rl::save_model<Everything>(file, tiny_options, weights));
    CHECK(contents_of(file) == before);
}

TEST_CASE_FIXTURE(Saved, "a damaged header is run or refused, and never crashes") {
    const std::string bytes = contents_of(file);
    const auto run = [](const std::string& mutant) {
        rl::with_file_name("mutant", [&] { return output_of(rl::ModelFile(bytes_of(mutant)).model()); });
    };
    CHECK(count_refused_mutants(bytes, bytes.find("}}") + 4000, 1500, run) > 1000);
}

}  // namespace model_file_test
