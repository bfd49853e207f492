// The error of a training that has lost one of its processes.
#pragma once

#include "runeline/core/error.hpp"

namespace runeline {

/// Another rank has died, hangs or never came. The trainer's weights are those of its last whole step, and can be
/// saved.
class RankLost : public Error {
public:
    using Error::Error;
};

}  // namespace runeline
