// What a subcommand is. Only main.cpp includes the argument parser, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runeline/cuda/precision.hpp"

namespace cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;

/// Flags that contradict each other.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Range {
    std::int64_t least = 0;
    std::int64_t most = 0;
};

enum class Presence { optional, required };

/// Binds arguments to variables, whose values at that moment are the defaults. A name without dashes is positional.
class Arguments {
public:
    virtual ~Arguments() = default;
    virtual void text(const char* name, std::string& value, const char* help, Presence presence) = 0;
    virtual void texts(const char* name, std::vector<std::string>& values, const char* help, Presence presence) = 0;
    virtual void choice(const char* name, std::string& value, const char* help, std::vector<std::string> choices) = 0;
    virtual void integer(const char* name, std::int64_t& value, const char* help, Range range) = 0;
    virtual void positive(const char* name, double& value, const char* help) = 0;
    /// Declares a flag whose value is left empty unless it is given.
    virtual void optional_integer(const char* name, std::optional<std::int64_t>& value, const char* help,
                                  Range range) = 0;
    virtual void optional_number(const char* name, std::optional<double>& value, const char* help, Range range) = 0;
    /// Declares a flag that takes numbers with commas between them.
    virtual void numbers(const char* name, std::vector<double>& values, const char* help, Range range) = 0;
    /// Declares a flag that takes one value each time that it is given, so that it swallows no positional argument.
    virtual void repeated(const char* name, std::vector<std::string>& values, const char* help) = 0;
    virtual void flag(const char* name, bool& value, const char* help) = 0;
};

/// An argument as it was typed.
struct GivenArgument {
    /// The flag or the positional argument, such as "--epochs" or "DATA".
    std::string name;
    std::vector<std::string> values;
    /// Whether the values are paths.
    bool names_files = false;

    [[nodiscard]] bool names_inputs() const {
        return names_files && name != "--out" && name != "--log" && name != "--plot" && name != "--report" &&
               name != "--draw";
    }
};

/// The flags that every subcommand takes.
struct Common {
    std::string device = "cpu";
    std::int64_t gpu = 0;
    bool tf32 = false;
    bool fp16 = false;
    bool bf16 = false;
    std::int64_t threads = 0;
    /// The most memory that the work may take, in bytes.
    std::size_t memory_limit = SIZE_MAX;
    bool json = false;
    /// All of the subcommand's arguments that were given, or remembered.
    std::vector<GivenArgument> given;

    [[nodiscard]] runeline::Precision precision() const {
        using runeline::Precision;
        return fp16 ? Precision::fp16 : (bf16 ? Precision::bf16 : (tf32 ? Precision::tf32 : Precision::full));
    }
};

class Command {
public:
    virtual ~Command() = default;
    virtual void declare(Arguments& arguments) = 0;
    /// Arguments of an earlier call that this one takes over. They are parsed as if they had been given.
    [[nodiscard]] virtual std::vector<GivenArgument> remembered(const Common& /*common*/) const { return {}; }
    /// Returns the exit status.
    virtual int run(const Common& common) = 0;
};

std::unique_ptr<Command> make_read();
std::unique_ptr<Command> make_eval();
std::unique_ptr<Command> make_train();
std::unique_ptr<Command> make_decode();
std::unique_ptr<Command> make_plan();
std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_synth();
std::unique_ptr<Command> make_doctor();
std::unique_ptr<Command> make_convert();
std::unique_ptr<Command> make_export();
std::unique_ptr<Command> make_quantize();
std::unique_ptr<Command> make_bench();
std::unique_ptr<Command> make_tune();
std::unique_ptr<Command> make_compile_lm();

}  // namespace cli
