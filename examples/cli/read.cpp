// runeline read: prints the text of each picture.
#include <cmath>

#include "page_printer.hpp"
#include "picture_reader.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

class Read final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.texts("IMAGE", images_, "Pictures of lines or pages, folders of them, or - for standard input",
                        Presence::required);
        arguments.choice("--format", format_, "tsv and hocr are as Tesseract writes them",
                         {"text", "json", "tsv", "hocr"});
        arguments.text("--align", known_text_, "Do not read, but find where this text's words and characters are",
                       Presence::optional);
        flags_.declare(arguments);
        pictures_.declare(arguments);
    }

    int run(const Common& common) override {
        if (common.json && format_ != "text" && format_ != "json") {
            throw UsageError("give --json or --format " + format_ + ", not both");
        }
        format_ = common.json ? "json" : format_;
        flags_.positions = format_ != "text";
        const std::unique_ptr<Backend> backend = open_backend(common);
        PictureSource source(images_, backend->host());
        pictures_.check(source.has_several());
        if (!known_text_.empty()) {
            return align(source, *backend);
        }
        const PictureReader reader(pictures_, flags_, *backend, common.given);
        PagePrinter printer(
            {format_, source.has_several(), flags_.search.options().n_best > 1, !pictures_.detector.empty()});
        Progress progress("reading", source.files());
        int status = exit_done;
        for (std::vector<Picture> pictures = source.next(); !pictures.empty();
             pictures.clear(), pictures = source.next()) {
            const std::vector<rl::Page> pages = reader.read(pictures);
            for (std::size_t index = 0; index < pictures.size(); ++index) {
                if (pictures[index].error.empty()) {
                    printer.print(pictures[index], pages[index]);
                } else {
                    print_error(pictures[index].error);
                    status = exit_failure;
                }
            }
            progress.update(source.files_opened());
        }
        printer.finish();
        return status;
    }

private:
    int align(PictureSource& source, Backend& backend) const {
        if (source.has_several() || flags_.search.options().beam > 0 || !pictures_.detector.empty() ||
            pictures_.layout == "page") {
            throw UsageError("--align is given the text of one image, and takes no beam, scorer or detector");
        }
        const std::unique_ptr<Recognition> recognition = flags_.open(backend);
        const Picture picture = std::move(source.next()[0]);
        rl::require(picture.error.empty(), picture.error);
        rl::require(picture.pages == 1, picture.path, ": --align takes one line, and this file has several pages");
        const rl::Page page = rl::page_of_line(picture.image, rl::with_file_name(picture.path, [&] {
                                                   return recognition->align(picture.image, known_text_);
                                               }));
        if (format_ != "text") {
            PagePrinter printer({format_});
            printer.print(picture, page);
            printer.finish();
            return exit_done;
        }
        for (const rl::PlacedText& word : page.lines[0].reading.words) {
            print_result(message(std::lround(word.left), '\t', std::lround(word.right), '\t',
                                 rl::number_text(word.confidence, 3), '\t', word.text));
        }
        return exit_done;
    }

    std::vector<std::string> images_;
    std::string format_ = "text";
    std::string known_text_;
    ReaderFlags flags_;
    PictureFlags pictures_;
};

}  // namespace

std::unique_ptr<Command> make_read() {
    return std::make_unique<Read>();
}

}  // namespace cli
