#include "run_record.hpp"

#include "json_note.hpp"
#include "runeline/io/text_file.hpp"
#include "runeline/io/training_plot.hpp"

namespace cli {
namespace {

namespace rl = runeline;
using rl::message;

constexpr std::array total_fields{&Totals::steps,
                                  &Totals::loss,
                                  &Totals::lines,
                                  &Totals::symbols,
                                  &Totals::symbols_read,
                                  &Totals::edits,
                                  &Totals::data_seconds,
                                  &Totals::compute_seconds,
                                  &Totals::decoding_seconds,
                                  &Totals::evaluation_seconds};

constexpr std::string_view record_name = "its record of the run";

}  // namespace

void Totals::add(const rl::LineStep& step) {
    ++steps;
    loss += step.loss;
    lines += static_cast<double>(step.lines);
    symbols += static_cast<double>(step.symbols);
    symbols_read += static_cast<double>(step.symbols_read);
    edits += static_cast<double>(step.edits);
    data_seconds += step.data_seconds;
    compute_seconds += step.compute_seconds;
    decoding_seconds += step.decoding_seconds;
}

std::string Totals::speed_text() const {
    const auto whole = [&](double part) { return std::lround(100 * share(part)); };
    return message(std::lround(share(lines)), " lines/s (data ", whole(data_seconds), "%, compute ",
                   whole(compute_seconds), "%, decoding ", whole(decoding_seconds), "%, evaluation ",
                   whole(evaluation_seconds), "%)");
}

RunRecord::RunRecord(const rl::CheckpointNotes& notes) {
    rl::require(notes.count("log") == 1 && notes.count("totals") == 1, "`runeline train` did not write it");
    for (const std::string& line : rl::split_lines(notes.at("log"))) {
        add_report(line);
    }
    read_json_note(notes.at("totals"), record_name, [&](const Json& totals) {
        for (std::size_t field = 0; field < total_fields.size(); ++field) {
            since_report.*total_fields[field] = totals.at(field).get<double>();
        }
    });
}

void RunRecord::save_into(rl::CheckpointNotes& notes) const {
    Json totals = Json::array();
    for (const auto field : total_fields) {
        totals.push_back(since_report.*field);
    }
    notes["totals"] = totals.dump();
    notes["log"] = log_;
}

void RunRecord::add_report(const std::string& json) {
    read_json_note(json, record_name, [&](const Json& report) {
        const auto number = [&](const char* key) { return report.at(key).get<double>(); };
        rl::require(report.at("step").is_number_unsigned() && number("step") < 0x1p53, record_name, " is damaged");
        reports_.push_back({report.at("step").get<rl::Index>(), number("loss"), number("training_error"),
                            number("read_share"), number("data_share"),
                            report.contains("cer") ? std::optional(number("cer")) : std::nullopt});
    });
    log_ += json + "\n";
    since_report = {};
}

std::string RunRecord::curves(rl::Index total_steps) const {
    return rl::to_svg(reports_, total_steps);
}

const rl::TrainingReport* RunRecord::best() const {
    const rl::TrainingReport* found = nullptr;
    for (const rl::TrainingReport& report : reports_) {
        found = report.validation_error && (found == nullptr || report.validation_error <= found->validation_error)
                    ? &report
                    : found;
    }
    return found;
}

}  // namespace cli
