#include "output.hpp"

#include "console.hpp"
#include "runeline/core/file.hpp"

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;
using rl::message;

bool is_empty_file(const fs::path& file) {
    std::error_code absent;
    return fs::file_size(file, absent) == 0;
}

/// A folder's files are told from outputs by their content, but for empty ones such as the label of a blank line.
bool is_read_through(const fs::path& file, const std::string& input) {
    std::error_code absent;
    bool is_read = fs::equivalent(file, input, absent);
    for (fs::path folder = fs::canonical(file, absent);
         !is_read && is_empty_file(file) && folder.has_relative_path();) {
        folder = folder.parent_path();
        is_read = fs::equivalent(folder, input, absent);
    }
    return is_read;
}

/// The argument through which the command reads `file`, or an empty text.
std::string reader_of(const fs::path& file, const std::vector<GivenArgument>& given) {
    for (const GivenArgument& argument : given) {
        for (const std::string& value : argument.values) {
            if (argument.names_inputs() && is_read_through(file, value)) {
                return message(argument.name, " ", value);
            }
        }
    }
    return {};
}

const std::string& writable(const std::string& path) {
    static_cast<void>(rl::AtomicFile(path));
    return path;
}

}  // namespace

Output::Output(std::string path, OutputKind kind, const std::vector<GivenArgument>& given)
    : path_(std::move(path)), kind_(kind), lock_(writable(path_)) {
    if (const std::string reader = reader_of(path_, given); !reader.empty()) {
        rl::throw_file_error(path_, "this is an input (", reader, "), which would be lost. Choose another name");
    }
    if (kind == OutputKind::model && names_onnx(path_)) {
        rl::throw_file_error(
            path_,
            "this command writes a model file, which is not ONNX. Choose another name; `runeline export` writes ONNX");
    }
    lock_.require_held(path_);
    check_replaceable();
    remove_partial_files(given);
}

void Output::check_replaceable() const {
    if (std::error_code absent;
        fs::is_regular_file(path_, absent) && !is_empty_file(path_) && !is_own_output(path_, kind_)) {
        rl::throw_file_error(path_, "this file would be lost, and it is not ", description_of(kind_),
                             " that Runeline wrote. Choose another name, or remove it");
    }
}

void Output::write(std::string_view bytes) const {
    check_replaceable();
    write_text(path_, bytes);
}

/// Removes the temporary files of runs that were killed while they wrote this output.
void Output::remove_partial_files(const std::vector<GivenArgument>& given) const {
    std::error_code ignored;
    for (const fs::path& partial : rl::AtomicFile::partial_files(path_)) {
        if (reader_of(partial, given).empty() && is_start_of_own_output(partial.string(), kind_)) {
            fs::remove(partial, ignored);
        }
    }
}

}  // namespace cli
