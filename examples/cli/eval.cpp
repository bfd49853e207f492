// runeline eval: prints a model's error rates on a labelled set.
#include "line_reader.hpp"
#include "output.hpp"
#include "runeline/data/set_reader.hpp"

namespace cli {
namespace {

class Eval final : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.text("DATA", data_, "A labelled set: a folder, a list or an LMDB database", Presence::required);
        arguments.text("--report", report_, "Write the worst lines, with their images, into this HTML file",
                       Presence::optional);
        arguments.flag("--ignore-case", ignores_case_, "Count capitals and small letters as the same");
        flags_.declare(arguments);
    }

    /// The figures of a set with files left out are printed, but are not a success.
    int run(const Common& common) override {
        const std::unique_ptr<Backend> backend = open_backend(common);
        const runeline::LabelledSet set = runeline::read_labelled_set(data_, flags_.imported.encoding());
        print_note(runeline::message("Read ", data_, " as ", set.form(), "."));
        std::optional<Output> report;
        if (!report_.empty()) {
            report.emplace(report_, OutputKind::report, common.given);
        }
        const Score score = LineReader(flags_, *backend).score(set, ignores_case_);
        print_left_out("Left out", score.problems);
        runeline::require(score.rates.samples() > 0, data_, ": none of its images could be read");
        if (report) {
            report->write(html_report(score, set, "Errors on " + data_));
        }
        score.print(common.json);
        return score.problems.empty() ? exit_done : exit_failure;
    }

private:
    std::string data_;
    std::string report_;
    ReaderFlags flags_;
    bool ignores_case_ = false;
};

}  // namespace

std::unique_ptr<Command> make_eval() {
    return std::make_unique<Eval>();
}

}  // namespace cli
