// The pictures that `read` is given: files, each of their pages, folders and standard input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runeline/cpu/device.hpp"
#include "runeline/io/image_file.hpp"

namespace cli {

struct Picture {
    std::string path;
    /// From 1, among the file's `pages`.
    runeline::Index page = 1;
    runeline::Index pages = 1;
    runeline::Image image = {};
    /// Why there is no image, with the file's name; empty if there is one.
    std::string error = {};

    /// What notes and errors call it.
    [[nodiscard]] std::string name() const;
};

class PictureSource {
public:
    PictureSource(const std::vector<std::string>& arguments, runeline::Cpu host);

    /// Whether the arguments name anything but one file.
    [[nodiscard]] bool has_several() const { return has_several_; }
    [[nodiscard]] std::int64_t files() const { return std::ssize(files_); }
    [[nodiscard]] std::int64_t files_opened() const { return static_cast<std::int64_t>(next_file_); }

    /// The next pictures in order: a batch of lines, or few pages. None at the end.
    std::vector<Picture> next();

private:
    /// Opens a file for each thread, and decodes its first page.
    void open_files();

    runeline::Cpu host_;
    bool has_several_;
    std::vector<Picture> files_;
    std::size_t next_file_ = 0;
    /// Each open file's next picture, with the file.
    std::vector<std::pair<Picture, std::optional<runeline::ImageFile>>> open_;
};

}  // namespace cli
