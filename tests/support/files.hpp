// Files for tests: a scratch folder, the repository's own, and the public data if it is there.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>
#include <string>

#include "runeline/core/file.hpp"
#include "support/checks.hpp"

namespace support {

namespace fs = std::filesystem;

inline constexpr bool on_windows = fs::path::preferred_separator != '/';

/// Its name fits none of Windows' code pages, so every test of a file also tests such paths.
class ScratchFolder {
public:
    ScratchFolder()
        : path_(fs::temp_directory_path() / rl::path_of_text(message("runeline-é文ж-", std::random_device()()))) {
        REQUIRE(fs::create_directory(path_));
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    [[nodiscard]] const fs::path& path() const { return path_; }
    fs::path operator/(const fs::path& name) const { return path_ / name; }

    // NOLINTNEXTLINE(modernize-use-nodiscard)
    fs::path write(const fs::path& name, std::string_view bytes) const {
        fs::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / name, std::ios::binary) << bytes;
        return path_ / name;
    }

private:
    fs::path path_;
};

inline std::string contents_of(const fs::path& path) {
    return rl::read_file(path, std::size_t{1} << 30U);
}

inline std::span<const std::byte> bytes_of(const std::string& text) {
    return std::as_bytes(std::span(text));
}

inline fs::path in_repository(const fs::path& path) {
    return fs::path(RUNELINE_SOURCE_DIR) / path;
}

/// Empty without RUNELINE_DATA.
inline fs::path public_data() {
    const char* folder = std::getenv("RUNELINE_DATA");
    return folder == nullptr ? fs::path() : fs::path(folder);
}

/// Gives `read` truncated and randomly changed copies of `bytes`. It may succeed or throw `FileError`, and nothing
/// else. Returns how many it refused.
template <class Read>
int count_refused_mutants(const std::string& bytes, std::size_t changed_prefix, int copies, const Read& read) {
    int refused = 0;
    for (int seed = 0; seed < copies; ++seed) {
        rl::Random random(static_cast<std::uint64_t>(seed));
        std::string mutant = bytes;
        for (Index change = random.integer(1, 3); change > 0; --change) {
            const auto position =
                to_size(random.integer(0, static_cast<Index>(std::min(changed_prefix, bytes.size())) - 1));
            mutant[position] =
                static_cast<char>(random.chance(0.5F) ? random.integer('0', '9') : random.integer(0, 255));
        }
        mutant.resize(seed % 5 == 0 ? to_size(random.integer(0, count_of(bytes))) : bytes.size());
        refused += error_of<rl::FileError>([&] { read(mutant); }) == "no error" ? 0 : 1;
    }
    return refused;
}

}  // namespace support
