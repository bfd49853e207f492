// runeline compile-lm: turns an ARPA language model into the compact form.
#include "command.hpp"
#include "console.hpp"
#include "output.hpp"
#include "runeline/io/ngram_file.hpp"
#include "runeline/text/field.hpp"

namespace cli {
namespace {

class CompileLanguageModel final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("MODEL", arpa_, "An ARPA file", Presence::required);
        arguments.text("--out", out_, "The file to write", Presence::required);
    }

    int run(const Common& common) override {
        std::error_code absent;
        runeline::require(!std::filesystem::equivalent(arpa_, out_, absent), out_,
                          ": this is the ARPA file itself, which could not be got back; choose another name");
        const Output output(out_, OutputKind::language_model, common.given);
        const runeline::NgramModel model = runeline::load_ngram_model(arpa_);
        output.check_replaceable();
        runeline::save_ngram_model(out_, model);
        JsonObject object;
        object.text("path", out_)
            .integer("order", model.order())
            .integer("words", model.words())
            .integer("ngrams", model.ngrams());
        print_result(common.json ? object.finish()
                                 : runeline::message("Saved ", runeline::as_field(out_), ": order ", model.order(),
                                                     ", ", model.words(), " words, ", model.ngrams(), " n-grams."));
        return exit_done;
    }

private:
    std::string arpa_;
    std::string out_;
};

}  // namespace

std::unique_ptr<Command> make_compile_lm() {
    return std::make_unique<CompileLanguageModel>();
}

}  // namespace cli
