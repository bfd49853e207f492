// runeline synth: renders lines with their labels beside them.
#include "console.hpp"
#include "encoding_flag.hpp"
#include "file_lock.hpp"
#include "runeline/cpu/device.hpp"
#include "runeline/io/image_file.hpp"
#include "runeline/io/json_alphabet.hpp"
#include "runeline/text/field.hpp"
#include "synthesis_flags.hpp"

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;
using rl::message;

class Synth final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("--out", out_, "A new or empty folder for the images and their .gt.txt labels",
                       Presence::required);
        arguments.integer("--count", count_, "Lines to render", {1, 99999999});
        arguments.text("--alphabet", alphabet_file_, "Lines are random symbols of it, as for Chinese",
                       Presence::optional);
        synthesis_.declare(arguments);
        declare_encoding(arguments, encoding_);
        arguments.integer("--seed", seed_, "The same seed, fonts and text give the same lines", {0, INT64_MAX});
    }

    int run(const Common& common) override {
        const rl::SyntheticLines lines = describe_lines();
        const rl::Cpu cpu({.threads = static_cast<int>(common.threads)});
        std::vector<rl::LineGenerator> generators(static_cast<std::size_t>(cpu.threads()));
        make_folder();
        const FileLock lock(fs::path(out_) / "lines");
        lock.require_held(out_);
        check_holds_only_lock();
        Progress progress("rendering", count_);
        constexpr rl::Index chunk = 256;
        for (rl::Index first = 0; first < count_; first += chunk) {
            cpu.parallel_for(std::min(chunk, count_ - first), [&](rl::Index offset, int worker) {
                rl::LineGenerator& generator = generators[static_cast<std::size_t>(worker)];
                write_line(first + offset, generator ? generator : generator = lines.make_generator());
            });
            progress.update(std::min(first + chunk, count_));
        }
        progress.clear();
        print_result(
            common.json ? JsonObject().text("path", out_).integer("samples", count_).finish()
                        : message("Wrote ", count_, count_ == 1 ? " line to " : " lines to ", rl::as_field(out_), "."));
        return exit_done;
    }

private:
    [[nodiscard]] rl::SyntheticLines describe_lines() const {
        const rl::TextEncoding encoding = encoding_of_flag(encoding_);
        if (alphabet_file_.empty()) {
            return synthesis_.lines(std::nullopt, encoding);
        }
        if (synthesis_.has_own_text()) {
            throw UsageError("give one of --alphabet, --pattern and --corpus");
        }
        return synthesis_.lines(rl::read_any_alphabet(alphabet_file_, rl::classes_as_listed, {}, encoding), encoding);
    }

    void make_folder() const {
        std::error_code error;
        fs::create_directories(out_, error);
        if (error) {
            rl::throw_file_error(out_, "cannot make the folder: ", error.message());
        }
    }

    /// Other files could be overwritten, or mixed into the set.
    void check_holds_only_lock() const {
        if (++fs::directory_iterator(out_) != fs::directory_iterator()) {
            rl::throw_file_error(out_, "the folder is not empty; name a new one");
        }
    }

    void write_line(rl::Index index, const rl::LineGenerator& generator) const {
        const rl::LabelledLine line = generator(rl::RandomKey(static_cast<std::uint64_t>(seed_)).child(index));
        const std::string number = message(index);
        const std::string stem = std::string(8 - number.size(), '0') + number;
        rl::write_png(fs::path(out_) / (stem + ".png"), line.image);
        write_text(fs::path(out_) / (stem + ".gt.txt"), line.text + "\n");
    }

    std::string out_;
    std::int64_t count_ = 1000;
    std::string alphabet_file_;
    SynthesisFlags synthesis_;
    std::string encoding_;
    std::int64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_synth() {
    return std::make_unique<Synth>();
}

}  // namespace cli
