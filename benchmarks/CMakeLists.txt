find_package(benchmark REQUIRED)

runeline_add_program(runeline_benchmarks
    SOURCES networks.cpp decoding.cpp
    LINK runeline_library runeline::runeline benchmark::benchmark_main)
runeline_add_program(crnn_peer SOURCES peers/crnn_peer.cpp LINK runeline_library runeline::io)
runeline_add_program(file_peer SOURCES peers/file_peer.cpp LINK runeline_library runeline::io)
runeline_add_program(layers_peer SOURCES peers/layers_peer.cpp LINK runeline_library runeline::io)
runeline_add_program(onnx_peer SOURCES peers/onnx_peer.cpp LINK runeline_library runeline::io)
runeline_add_program(speech_peer SOURCES peers/speech_peer.cpp LINK runeline_library runeline::io)
runeline_add_program(speed_peer SOURCES peers/speed_peer.cpp LINK runeline_library runeline::io)
runeline_add_program(peak_share SOURCES peak_share.cpp LINK runeline_library runeline::io)
runeline_add_program(memory_peer
    SOURCES peers/memory_peer.cpp ${PROJECT_SOURCE_DIR}/tests/support/heap_counter.cpp
    LINK runeline_library runeline::io)
target_include_directories(memory_peer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
