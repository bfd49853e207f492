// The samples of `quantize --calibrate`.
#pragma once

#include <functional>
#include <string>

#include "runeline/data/labelled_set.hpp"
#include "runeline/models/quantize.hpp"

namespace cli {

struct CalibrationData {
    runeline::CalibrationSet samples;
    /// The pictures that the samples were made from, if any.
    runeline::LabelledSet pictures = {};
    bool has_labels = false;
};

/// Takes at most `most` samples, spread evenly, from a .npy batch.
/// @param batch the network's batch size, or 0 if any will do.
CalibrationData calibration_from_array(const std::string& path, runeline::Index most, runeline::Index batch);

using AddPicture = std::function<void(runeline::CalibrationSet&, const runeline::ImageView&)>;

/// The same from a labelled set or a folder of images. Pictures that cannot be used are left out, with a note.
CalibrationData calibration_from_pictures(const std::string& path, const runeline::TextEncoding& encoding,
                                          runeline::Index most, const AddPicture& add);

}  // namespace cli
