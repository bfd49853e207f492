#include "run_files.hpp"

#include <set>

#include "console.hpp"
#include "runeline/core/file.hpp"

namespace cli {
namespace {

namespace rl = runeline;
namespace fs = std::filesystem;
using rl::message;

std::string log_name_of(const RunFileNames& names) {
    return names.log.empty() ? names.model + ".log.jsonl" : names.log;
}

std::string plot_name_of(const RunFileNames& names) {
    return names.plot.empty() ? names.model + ".curves.svg" : names.plot;
}

const RunFileNames& all_different(const RunFileNames& names) {
    std::set<fs::path> paths;
    for (const std::string& name : {names.model, names.checkpoint(), log_name_of(names), plot_name_of(names)}) {
        if (!paths.insert(rl::written_path(name)).second) {
            throw UsageError("--out, its checkpoint, --log and --plot must name different files");
        }
    }
    return names;
}

bool is_name_taken(const std::string& name) {
    std::error_code absent;
    return fs::exists(fs::symlink_status(name, absent));
}

/// A file's bytes; empty if there is no such file.
std::string bytes_in(const std::string& file) {
    std::error_code absent;
    return fs::is_regular_file(file, absent) ? rl::read_file(file) : "";
}

/// FNV-1a.
std::string hash_of(std::string_view bytes) {
    std::uint64_t hash = 0xCBF29CE484222325U;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    }
    return message(hash);
}

/// The copy is on the disk before the original can be replaced.
void copy_durably(const std::string& from, const std::string& to) {
    rl::AtomicFile file(to);
    file.write(bytes_in(from));
    file.commit();
    std::error_code ignored;
    fs::permissions(to, fs::status(from, ignored).permissions(), ignored);
}

}  // namespace

RunFiles::RunFiles(const RunFileNames& names, const std::vector<GivenArgument>& given)
    : model(all_different(names).model, names_onnx(names.model) ? OutputKind::onnx : OutputKind::model, given),
      checkpoint(names.checkpoint(), OutputKind::checkpoint, given),
      log(log_name_of(names), OutputKind::log, given),
      plot(plot_name_of(names), OutputKind::curves, given) {}

std::string RunFiles::old_name(int number) const {
    return message(model.path(), ".old", number == 1 ? "" : message(number));
}

std::string RunFiles::with_unused_old_name(const std::function<void(const std::string&)>& use) const {
    for (int number = 1;; ++number) {
        std::string name = old_name(number);
        const std::string its_checkpoint = name + ".checkpoint";
        if (!is_name_taken(name) && !is_name_taken(its_checkpoint)) {
            const std::array locks{FileLock(name), FileLock(its_checkpoint)};
            if (locks[0].is_held() && locks[1].is_held()) {
                use(name);
                return name;
            }
        }
    }
}

void RunFiles::set_earlier_run_aside(bool finished) const {
    const std::string old = with_unused_old_name([&](const std::string& name) {
        if (fs::exists(model.path())) {
            copy_durably(model.path(), name);
        }
        fs::rename(checkpoint.path(), name + ".checkpoint");
    });
    if (finished) {
        print_note(message("The finished run that was here is kept as ", old, "."));
    } else {
        print_warning(message("an unfinished run was here. To go on with it, pass --resume and --out ", old));
    }
}

void RunFiles::keep_model() const {
    const std::string bytes = bytes_in(model.path());
    bool is_kept = bytes.empty();
    for (int number = 1; !is_kept && is_name_taken(old_name(number)); ++number) {
        std::error_code absent;
        const std::string old = old_name(number);
        is_kept = !fs::is_symlink(old, absent) && !fs::equivalent(old, model.path(), absent) &&
                  fs::file_size(old, absent) == bytes.size() && bytes_in(old) == bytes;
    }
    if (!is_kept) {
        const std::string old =
            with_unused_old_name([&](const std::string& name) { copy_durably(model.path(), name); });
        print_note(message("What was in ", model.path(), " is kept as ", old, "."));
    }
}

void RunFiles::save_model(const std::function<void(const std::string&)>& save) {
    if (hash_of(bytes_in(model.path())) != saved_model) {
        keep_model();
    }
    save(model.path());
    saved_model = hash_of(bytes_in(model.path()));
}

bool RunFiles::has_lost_model() const {
    const std::string bytes = bytes_in(model.path());
    return bytes.empty() || (!saved_model.empty() && hash_of(bytes) != saved_model);
}

}  // namespace cli
