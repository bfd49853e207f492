#include "picture_source.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runeline/data/image_list.hpp"

namespace cli {
namespace {

namespace rl = runeline;

rl::ImageFile open_standard_input() {
    std::string bytes;
    std::array<char, 65536> block{};
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), stdin)) {
        if (bytes.append(block.data(), count).size() > rl::max_image_file_bytes) {
            rl::throw_file_error("standard input", "it is larger than the limit of ",
                                 rl::bytes_text(rl::max_image_file_bytes));
        }
    }
    if (std::ferror(stdin) != 0) {
        rl::throw_file_error("standard input", "cannot read it: ", std::generic_category().message(errno));
    }
    return {std::move(bytes), "standard input"};
}

/// Opens the file if that has not been done, and decodes the picture's page.
void load_picture(Picture& picture, std::optional<rl::ImageFile>& file) {
    try {
        if (!file) {
            file = picture.path == "-" ? open_standard_input() : rl::ImageFile(picture.path);
        }
        picture.pages = file->pages();
        picture.image = file->page(picture.page - 1);
    } catch (const rl::FileError& error) {
        picture.error = error.what();
    } catch (const rl::OutOfMemory& error) {
        picture.error = error.what();
    }
}

}  // namespace

std::string Picture::name() const {
    return pages == 1 ? path : rl::message(path, ", page ", page);
}

PictureSource::PictureSource(const std::vector<std::string>& arguments, rl::Cpu host)
    : host_(std::move(host)), has_several_(arguments.size() > 1) {
    for (const std::string& argument : arguments) {
        if (std::error_code ignored; argument == "-" || !std::filesystem::is_directory(argument, ignored)) {
            files_.push_back({argument});
            continue;
        }
        has_several_ = true;
        try {
            for (const std::string& path : rl::list_images(argument)) {
                files_.push_back({path});
            }
        } catch (const rl::FileError& error) {
            files_.push_back({.path = argument, .error = error.what()});
        }
    }
}

void PictureSource::open_files() {
    while (next_file_ < files_.size() && std::ssize(open_) < std::min(host_.threads(), 4)) {
        open_.emplace_back(std::move(files_[next_file_++]), std::nullopt);
    }
    host_.parallel_for(std::ssize(open_), [&](rl::Index task, int /*worker*/) {
        if (auto& [picture, file] = open_[static_cast<std::size_t>(task)]; picture.error.empty()) {
            load_picture(picture, file);
        }
    });
}

std::vector<Picture> PictureSource::next() {
    constexpr std::size_t most_pictures = 16;
    constexpr std::size_t ample_bytes = std::size_t{2} << 20U;
    std::vector<Picture> pictures;
    for (std::size_t bytes = 0; pictures.size() < most_pictures && bytes < ample_bytes;) {
        if (open_.empty()) {
            open_files();
        }
        if (open_.empty()) {
            break;
        }
        auto& [picture, file] = open_.front();
        if (picture.image.pixels.empty() && picture.error.empty()) {
            load_picture(picture, file);
        }
        Picture following{picture.path, picture.page + 1, picture.pages};
        bytes += pictures.emplace_back(std::exchange(picture, std::move(following))).image.pixels.size();
        if (picture.page > picture.pages) {
            open_.erase(open_.begin());
        }
    }
    return pictures;
}

}  // namespace cli
