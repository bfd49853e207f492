// All the examples in one program, so that the kernels are compiled once for them: `runeline_examples NAME ARGUMENTS`.
//
// Whatever they include comes first, since each is then read inside a namespace.
#include <utf8proc.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <numeric>
#include <runeline/data/line_trainer.hpp>
#include <runeline/data/set_reader.hpp>
#include <runeline/data/synthesis.hpp>
#include <runeline/data/synthetic_pages.hpp>
#include <runeline/io/checkpoint.hpp>
#include <runeline/io/csv.hpp>
#include <runeline/io/json_alphabet.hpp>
#include <runeline/io/onnx_file.hpp>
#include <runeline/io/text_file.hpp>
#include <runeline/models/detector.hpp>
#include <runeline/models/line_finder.hpp>
#include <runeline/models/networks.hpp>
#include <runeline/models/page_reader.hpp>
#include <runeline/models/recognizer.hpp>
#include <runeline/runeline.hpp>
#include <sndfile.hh>

namespace detect_objects {
#include "detect_objects.cpp"
}
namespace own_device {
#include "own_device.cpp"
}
namespace own_optimizer {
#include "own_optimizer.cpp"
}
namespace own_layer {
#include "own_layer.cpp"
}
namespace read_line {
#include "read_line.cpp"
}
namespace read_page {
#include "read_page.cpp"
}
namespace train_captcha {
#include "train_captcha.cpp"
}
namespace train_chinese {
#include "train_chinese.cpp"
}
namespace train_line_finder {
#include "train_line_finder.cpp"
}
namespace train_on_signs {
#include "train_on_signs.cpp"
}
namespace train_mlp {
#include "train_mlp.cpp"
}
namespace train_scene_gru {
#include "train_scene_gru.cpp"
}
namespace transcribe {
#include "transcribe.cpp"
}

int main(int count, char** arguments) {
    const std::map<std::string, int (*)(int, char**)> examples{{"detect_objects", detect_objects::main},
                                                               {"own_device", own_device::main},
                                                               {"own_layer", own_layer::main},
                                                               {"own_optimizer", own_optimizer::main},
                                                               {"read_line", read_line::main},
                                                               {"read_page", read_page::main},
                                                               {"train_captcha", train_captcha::main},
                                                               {"train_chinese", train_chinese::main},
                                                               {"train_line_finder", train_line_finder::main},
                                                               {"train_on_signs", train_on_signs::main},
                                                               {"train_mlp", train_mlp::main},
                                                               {"train_scene_gru", train_scene_gru::main},
                                                               {"transcribe", transcribe::main}};
    return examples.at(count > 1 ? arguments[1] : "")(count - 1, arguments + 1);
}
