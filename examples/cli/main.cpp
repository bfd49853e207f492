// The runeline tool: parses the command line, runs one subcommand and turns failures into an exit status.
#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>
#include <list>
#include <set>
#include <sstream>

#include "command.hpp"
#include "console.hpp"
#include "runeline/core/error.hpp"
#include "runeline/core/version.hpp"
#include "runeline/memory/source.hpp"
#include "runeline/text/number.hpp"

namespace cli {
namespace {

using runeline::message;

/// "512M", "1.5 GiB" or a number of bytes. Units are powers of 1,024.
std::optional<std::size_t> parse_bytes(std::string text) {
    std::transform(text.begin(), text.end(), text.begin(), [](unsigned char letter) { return std::toupper(letter); });
    text.erase(text.find_last_not_of(' ') + 1);
    text.resize(text.size() - (text.ends_with("IB") ? 2 : (text.ends_with("B") ? 1 : 0)));
    const std::size_t power = text.empty() ? 0 : std::string_view("KMGT").find(text.back()) + 1;
    text.resize(text.size() - (power == 0 ? 0 : 1));
    text.erase(text.find_last_not_of(' ') + 1);
    text.erase(0, text.find_first_not_of(' '));
    const double bytes = std::ldexp(runeline::parse_decimal(text).value_or(0), 10 * static_cast<int>(power));
    return bytes >= 1 && bytes <= 0x1p60 ? std::optional(static_cast<std::size_t>(bytes)) : std::nullopt;
}

constexpr const char* path_type = "PATH";

/// A text is taken for a path unless it is known not to be one, so the file of a new flag is safe from every output.
const char* type_of_text(std::string_view name) {
    const std::set<std::string_view> plain_texts{"--pattern", "--allow", "--align", "--shape", "--encoding"};
    return plain_texts.contains(name) ? "TEXT" : path_type;
}

class Parser final : public Arguments {
public:
    explicit Parser(CLI::App& application) : application_(application) {}

    void text(const char* name, std::string& value, const char* help, Presence presence) override {
        const auto filled = [](const std::string& given) { return given.empty() ? "it must not be empty" : ""; };
        application_.add_option(name, value, help)
            ->required(presence == Presence::required)
            ->check(filled)
            ->type_name(type_of_text(name));
    }

    void texts(const char* name, std::vector<std::string>& values, const char* help, Presence presence) override {
        application_.add_option(name, values, help)
            ->required(presence == Presence::required)
            ->type_name(type_of_text(name));
    }

    void choice(const char* name, std::string& value, const char* help, std::vector<std::string> choices) override {
        application_.add_option(name, value, help)->check(CLI::IsMember(std::move(choices)))->capture_default_str();
    }

    void integer(const char* name, std::int64_t& value, const char* help, Range range) override {
        add_integer(name, value, help, range)->default_str(message(value));
    }

    void optional_integer(const char* name, std::optional<std::int64_t>& value, const char* help,
                          Range range) override {
        add_integer(name, value, help, range);
    }

    void optional_number(const char* name, std::optional<double>& value, const char* help, Range range) override {
        const auto parse = [name, range, &value](const std::string& given) {
            value = within(range, runeline::parse_decimal(given), name, "a number", given);
        };
        application_.add_option_function<std::string>(name, parse, help)->type_name("X");
    }

    void numbers(const char* name, std::vector<double>& values, const char* help, Range range) override {
        const auto parse = [name, range, &values](const std::string& given) {
            std::istringstream items(given + ",");
            for (std::string item; std::getline(items >> std::ws, item, ',');) {
                values.push_back(within(range, runeline::parse_decimal(item), name, "a number", item));
            }
        };
        application_.add_option_function<std::string>(name, parse, help)->type_name("X[,X...]");
    }

    void repeated(const char* name, std::vector<std::string>& values, const char* help) override {
        application_.add_option(name, values, help)->allow_extra_args(false);
    }

    void positive(const char* name, double& value, const char* help) override {
        const auto is_positive = [](const std::string& given) {
            const bool accepted = runeline::parse_decimal(given).value_or(0) > 0;
            return accepted ? "" : message("expected a positive number, got \"", given, "\"");
        };
        application_.add_option(name, value, help)->check(is_positive)->capture_default_str();
    }

    void flag(const char* name, bool& value, const char* help) override { application_.add_flag(name, value, help); }

    void size(const char* name, std::size_t& value, const char* help) {
        const auto parse = [name, &value](const std::string& given) {
            const std::optional<std::size_t> bytes = parse_bytes(given);
            if (!bytes) {
                throw CLI::ValidationError(name, message("expected a size such as 512M or 1.5G, got \"", given, "\""));
            }
            value = *bytes;
        };
        application_.add_option_function<std::string>(name, parse, help)->type_name("SIZE");
    }

private:
    template <class T>
    static T within(Range range, std::optional<T> value, const char* name, const char* kind, const std::string& given) {
        if (!value || *value < static_cast<T>(range.least) || *value > static_cast<T>(range.most)) {
            throw CLI::ValidationError(
                name, message("expected ", kind, " from ", range.least, " to ", range.most, ", got \"", given, "\""));
        }
        return *value;
    }

    /// Parsed here, because CLI11 reads "010" as octal.
    template <class Target>
    CLI::Option* add_integer(const char* name, Target& value, const char* help, Range range) {
        const auto parse = [name, range, &value](const std::string& given) {
            value = within(range, runeline::parse_integer(given), name, "a whole number", given);
        };
        return application_.add_option_function<std::string>(name, parse, help)->type_name("N");
    }

    CLI::App& application_;
};

struct Entry {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> command;
    Common common = {};
};

std::list<Entry> make_entries() {
    std::list<Entry> entries;
    entries.push_back({"read", "Read pictures of text lines, or whole pictures", make_read()});
    entries.push_back({"eval", "Score a model on a labelled set", make_eval()});
    entries.push_back({"train", "Train a recogniser on a labelled set", make_train()});
    entries.push_back({"decode", "Decode CTC scores from a .npy file", make_decode()});
    entries.push_back({"plan", "Show the memory that a network needs, before running it", make_plan()});
    entries.push_back({"run", "Run an ONNX graph on .npy files", make_run()});
    entries.push_back({"convert", "Save an ONNX recogniser or graph as a model file", make_convert()});
    entries.push_back({"export", "Save a model as an ONNX file", make_export()});
    entries.push_back({"quantize", "Make an 8-bit model, which is smaller and faster on a CPU", make_quantize()});
    entries.push_back({"bench", "Time a model's warm calls, or each way to decode some scores", make_bench()});
    entries.push_back({"tune", "Find a language model's weights on held-out data", make_tune()});
    entries.push_back({"compile-lm", "Turn an ARPA language model into a form that loads at once", make_compile_lm()});
    entries.push_back({"synth", "Render labelled lines to train on", make_synth()});
    entries.push_back({"doctor", "Say which devices can be used, and why not the others", make_doctor()});
    return entries;
}

void declare(CLI::App& application, Entry& entry) {
    Parser parser(*application.add_subcommand(entry.name, entry.summary));
    entry.command->declare(parser);
    parser.choice("--device", entry.common.device, "Where to compute", {"cpu", "cuda", "cudnn"});
    parser.integer("--gpu", entry.common.gpu, "Which GPU, among those that CUDA_VISIBLE_DEVICES leaves", {0, 65535});
    parser.flag("--tf32", entry.common.tf32, "Multiply on the GPU's tensor cores, to about three digits");
    parser.flag("--fp16", entry.common.fp16, "Run on the GPU's tensor cores with 16-bit weights and activations");
    parser.flag("--bf16", entry.common.bf16, "As --fp16, with fewer digits and the range of a float; it also trains");
    parser.integer("--threads", entry.common.threads, "Threads to use; 0 for all cores", {0, 1024});
    parser.size("--memory-limit", entry.common.memory_limit,
                "The most for a network's weights, optimiser and activations; batches are split to fit");
    parser.flag("--json", entry.common.json, "Print results as JSON Lines");
}

std::vector<GivenArgument> arguments_given_to(const CLI::App& subcommand) {
    std::vector<GivenArgument> given;
    for (const CLI::Option* option : subcommand.get_options()) {
        if (option->count() > 0) {
            given.push_back({option->get_name(), option->results(), option->get_type_name().starts_with(path_type)});
        }
    }
    return given;
}

void complete_arguments(CLI::App& subcommand, Entry& entry) {
    entry.common.given = arguments_given_to(subcommand);
    for (const GivenArgument& argument : entry.command->remembered(entry.common)) {
        subcommand.get_option(argument.name)->add_result(argument.values)->run_callback();
    }
    entry.common.given = arguments_given_to(subcommand);
}

/// The message for an allocation that failed without saying what it was for. The largest input is the likeliest reason.
std::string out_of_memory_text(const Entry& entry) {
    std::string largest;
    std::uintmax_t most_bytes = 0;
    for (const GivenArgument& argument : entry.common.given) {
        for (const std::string& value : argument.values) {
            std::error_code is_no_file;
            const std::uintmax_t bytes = std::filesystem::file_size(value, is_no_file);
            if (argument.names_inputs() && !is_no_file && bytes > most_bytes) {
                most_bytes = bytes;
                largest = message(" Its largest input is ", value, ", of ", runeline::bytes_text(bytes), ".");
            }
        }
    }
    const auto state = runeline::MemorySource().state();
    return message("out of memory: ", entry.name, " needs more than the ",
                   state ? runeline::bytes_text(state->free) + " that is free." : "system gives it.", largest,
                   " Free some memory, or use smaller inputs");
}

void check_gpu_flags(const Common& common, std::string_view command) {
    const int precisions = (common.tf32 ? 1 : 0) + (common.fp16 ? 1 : 0) + (common.bf16 ? 1 : 0);
    if (precisions > 1) {
        throw UsageError("give only one of --tf32, --fp16 and --bf16");
    }
    if (common.device == "cpu" && command != "doctor" && (common.gpu != 0 || precisions > 0)) {
        throw UsageError("--gpu, --tf32, --fp16 and --bf16 need --device cuda or --device cudnn");
    }
    if (common.fp16 && command == "train") {
        throw UsageError("--fp16 cannot train, since small gradients would vanish; use --bf16");
    }
}

int run(Entry& entry) {
    check_gpu_flags(entry.common, entry.name);
    const std::set<std::string_view> without_network{"decode", "compile-lm", "synth", "doctor"};
    if (entry.common.memory_limit != SIZE_MAX && without_network.count(entry.name) == 1) {
        print_warning(message("--memory-limit caps a network's memory, and ", entry.name, " runs none"));
    }
    try {
        return entry.command->run(entry.common);
    } catch (const runeline::OutOfMemory&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw runeline::Error(out_of_memory_text(entry));
    }
}

int parse_and_run(int count, char** words) {
    CLI::App application("Trains and runs text-line recognisers, and decodes CTC scores.", "runeline");
    application.set_version_flag("--version", message("runeline ", runeline::version_major, ".",
                                                      runeline::version_minor, ".", runeline::version_patch));
    application.require_subcommand(0, 1);
    std::list<Entry> entries = make_entries();
    for (Entry& entry : entries) {
        declare(application, entry);
    }
    try {
        application.parse(count, words);
    } catch (const CLI::ParseError& error) {
        return application.exit(error) == 0 ? exit_done : exit_usage;
    }
    for (Entry& entry : entries) {
        if (application.got_subcommand(entry.name)) {
            complete_arguments(*application.get_subcommand(entry.name), entry);
            return run(entry);
        }
    }
    print_note(application.help());
    return exit_usage;
}

}  // namespace
}  // namespace cli

int main(int count, char** words) {
    cli::reserve_standard_streams();
    try {
        return cli::parse_and_run(count, words);
    } catch (const cli::UsageError& error) {
        cli::print_error(error.what());
        return cli::exit_usage;
    } catch (const runeline::OutOfMemory& error) {
        cli::print_error(error.what());
    } catch (const std::bad_alloc&) {
        cli::print_error("out of memory: the system refused an allocation");
    } catch (const std::exception& error) {
        cli::print_error(error.what());
    }
    return cli::exit_failure;
}
