// The files beside an ONNX model that hold its large tensors.
#pragma once

#include <map>
#include <optional>

#include "runeline/core/file.hpp"

namespace runeline::detail {

/// It keeps one open at a time, since a model may have a file for each tensor.
class ExternalFiles {
public:
    /// `model` is empty for a model in memory, which can have none.
    explicit ExternalFiles(std::filesystem::path model) : model_(std::move(model)) {}

    /// @throws InvalidInput unless it is a plain file in or below the model's folder.
    RUNELINE_COLD const ByteSource& open(const std::string& location) {
        if (!open_ || location != location_) {
            open_.reset();
            const std::filesystem::path path = resolve(location);
            sizes_[path] = open_.emplace(path).size();
            location_ = location;
        }
        return *open_;
    }

    /// Of all that have been opened.
    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t sum = 0;
        for (const auto& entry : sizes_) {
            sum += entry.second;
        }
        return sum;
    }

private:
    static bool lies_under(const std::filesystem::path& file, const std::filesystem::path& folder) {
        return !folder.empty() &&
               std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
    }

    /// Download caches link a model and its data into one folder from another, so a link may lead where the model's
    /// does.
    [[nodiscard]] RUNELINE_COLD std::filesystem::path resolve(const std::string& location) const {
        namespace files = std::filesystem;
        require(!model_.empty(), "its elements are in the file ", in_quotes(location),
                ", so load the model by its path");
        const files::path relative = path_of_text(location).lexically_normal();
        const bool stays = !relative.empty() && !relative.has_root_path() && *relative.begin() != ".." &&
                           location.find('\0') == std::string::npos;
        require(stays, "its data file ", in_quotes(location), " is outside the model's folder");
        std::error_code error;
        const files::path folder = files::canonical(files::absolute(model_, error).parent_path(), error);
        files::path path = files::canonical(folder / relative, error);
        require(!error, "cannot open its data file ", in_quotes(location), " beside the model: ", error.message());
        require(lies_under(path, folder) || lies_under(path, files::canonical(model_, error).parent_path()),
                "its data file ", in_quotes(location), " is a link that leads outside the model's folder");
        require(files::is_regular_file(path, error), "its data file ", in_quotes(location), " is not a plain file");
        return path;
    }

    std::filesystem::path model_;
    std::string location_;
    std::optional<ByteSource> open_;
    std::map<std::filesystem::path, std::uint64_t> sizes_;
};

}  // namespace runeline::detail
