// Runeline's side of the comparison in 8 bits, on one thread.
//
//   file_peer MODEL best|avx2 C H W   for each count on standard input, prints that many times in milliseconds
#include <runeline/io/onnx_file.hpp>
#include <runeline/models/blueprint_file.hpp>
#include <runeline/runeline.hpp>

#include "measuring.hpp"

namespace rl = runeline;

int main(int count, char** arguments) {
    if (count != 6) {
        std::cerr << "usage: file_peer MODEL best|avx2 C H W\n";
        return 2;
    }
    const bool avx2_alone = std::string_view(arguments[2]) == "avx2";
    const rl::Cpu cpu({1, avx2_alone ? rl::InstructionSet::avx2 : rl::best_instruction_set(), !avx2_alone});
    const bool is_onnx = rl::identify_file(arguments[1]).kind == rl::FileKind::onnx;
    rl::Runner runner((is_onnx ? rl::OnnxFile(arguments[1]).graph() : rl::load_graph(arguments[1])).model(cpu));
    const peers::Pictures pictures({1, std::stoi(arguments[3]), std::stoi(arguments[4]), std::stoi(arguments[5])});
    peers::serve_timings([&] { runner(pictures.view()); });
    return 0;
}
