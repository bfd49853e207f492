#include "calibration_data.hpp"

#include <algorithm>
#include <filesystem>

#include "console.hpp"
#include "runeline/data/set_reader.hpp"
#include "runeline/io/npy.hpp"

namespace cli {

namespace rl = runeline;

namespace {

/// Every file under a folder but the hidden ones, with empty labels.
rl::LabelledSet files_under(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file() && !rl::path_text(entry.path().filename()).starts_with('.')) {
            names.push_back(rl::path_text(entry.path()));
        }
    }
    std::sort(names.begin(), names.end());
    rl::LabelledSet set("a folder of images");
    for (const std::string& name : names) {
        set.add(name, "");
    }
    return set;
}

/// A folder needs no labels, so the names of its files are not taken for any.
rl::LabelledSet pictures_in(const std::string& path, const rl::TextEncoding& encoding, bool& has_labels) {
    try {
        rl::LabelledSet set = rl::read_labelled_set(path, encoding);
        has_labels = set.form().find("named by their labels") == std::string::npos;
        return set;
    } catch (const rl::FileError&) {
        if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
            throw;
        }
        return files_under(path);
    }
}

}  // namespace

CalibrationData calibration_from_array(const std::string& path, rl::Index most, rl::Index batch) {
    const rl::NpyArray array = rl::read_npy(path);
    rl::require(!array.values.empty(), path,
                ": the array is empty; give a few dozen inputs such as the model will see");
    const rl::View<const float> all = array.view();
    rl::require(all.rank() >= 2 && all.rank() <= 4, path,
                ": expected a batch of 2 to 4 axes, the first for its samples; got ", rl::extents_text(array.extents));
    rl::Extents extents = array.extents;
    extents[0] = std::clamp<rl::Index>(batch, 1, all.extent(0));
    const rl::Index groups = all.extent(0) / extents[0];
    CalibrationData data;
    for (rl::Index index = 0; index < std::min(groups, most); ++index) {
        const rl::Index first = index * groups / std::min(groups, most) * extents[0];
        try {
            data.samples.add({all.data() + first * all.strides()[0], extents, all.strides()}, true);
        } catch (const rl::InvalidInput&) {
            rl::throw_file_error(path, "sample ", first, " holds NaN or infinity");
        }
    }
    return data;
}

CalibrationData calibration_from_pictures(const std::string& path, const rl::TextEncoding& encoding, rl::Index most,
                                          const AddPicture& add) {
    CalibrationData data;
    const auto set = std::make_shared<rl::LabelledSet>(pictures_in(path, encoding, data.has_labels));
    const auto sample_of = std::make_shared<std::map<std::string, rl::Index>>();
    data.pictures = rl::LabelledSet(
        set->form(), {}, [set, sample_of](const std::string& name) { return set->image(sample_of->at(name)); });
    std::vector<std::string> problems = set->problems();
    for (rl::Index index = 0; index < std::min(set->size(), most); ++index) {
        const rl::Index sample = index * set->size() / std::min(set->size(), most);
        try {
            const rl::Image image = set->image(sample);
            rl::with_file_name(set->name(sample), [&] { add(data.samples, image); });
            sample_of->emplace(set->name(sample), sample);
            data.pictures.add(set->name(sample), set->text(sample));
        } catch (const rl::FileError& error) {
            problems.emplace_back(error.what());
        }
    }
    print_left_out("Left out", problems);
    rl::require(data.pictures.size() > 0, path,
                ": it holds no image that can be read; give a few dozen such as the model will see");
    return data;
}

}  // namespace cli
