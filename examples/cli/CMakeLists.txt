find_package(CLI11 QUIET)
if(NOT TARGET CLI11::CLI11)
    message(FATAL_ERROR "The tool needs CLI11. Install it, or pass -DRUNELINE_BUILD_TOOL=OFF for the headers alone.")
endif()

foreach(name model finder)
    string(TOUPPER ${name} key)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/builtin_${name}.cpp)
    add_custom_command(OUTPUT ${source}
        COMMAND ${CMAKE_COMMAND} -DINPUT=${runeline_BUILTIN_${key}} -DOUTPUT=${source} -DNAME=builtin_${name}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
        DEPENDS ${runeline_BUILTIN_${key}} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
        COMMENT "Embedding the built-in ${name}"
        VERBATIM)
    list(APPEND model_sources ${source})
endforeach()

set(subcommands synth.cpp train.cpp decode.cpp plan.cpp read.cpp eval.cpp doctor.cpp compile_lm.cpp convert.cpp
    console.cpp line_reader.cpp search_flags.cpp hypothesis_printer.cpp synthesis_flags.cpp score.cpp html_report.cpp
    training_run.cpp run_record.cpp run.cpp import_flags.cpp picture_reader.cpp picture_source.cpp page_printer.cpp
    quantize.cpp quantize_report.cpp calibration_data.cpp bench.cpp shape_flag.cpp score_flags.cpp search_costs.cpp
    tune.cpp export.cpp whole_network.cpp
    file_lock.cpp output.cpp output_kind.cpp run_files.cpp stop_signals.cpp stored_arguments.cpp)
if(RUNELINE_MPI AND runeline_mpi_FOUND)
    list(APPEND subcommands mpi_ranks.cpp)
    set(ranks runeline::mpi)
else()
    list(APPEND subcommands no_mpi_ranks.cpp)
endif()

# All of the tool but its GPU devices.
if(RUNELINE_HOST_BUILD)
    add_library(runeline_commands STATIC IMPORTED)
    set_target_properties(runeline_commands PROPERTIES
        IMPORTED_LOCATION ${RUNELINE_HOST_BUILD}/examples/cli/libruneline_commands.a)
    target_link_libraries(runeline_commands INTERFACE runeline_library runeline::data ${ranks})
else()
    add_library(runeline_commands STATIC cpu_backend.cpp main.cpp ${subcommands} ${model_sources})
    target_link_libraries(runeline_commands PUBLIC runeline_library runeline::data ${ranks} PRIVATE CLI11::CLI11)
    target_include_directories(runeline_commands PRIVATE .)
    runeline_add_warnings(runeline_commands)
    # The subcommands parse the same headers, so they are compiled together.
    set_target_properties(runeline_commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${subcommands} PROPERTIES UNITY_GROUP subcommands)
    if("tool" IN_LIST RUNELINE_IN_ONE_GROUP)
        set_source_files_properties(cpu_backend.cpp main.cpp PROPERTIES UNITY_GROUP subcommands)
    endif()
endif()

runeline_add_program(runeline_tool LINK runeline_commands)
set_target_properties(runeline_tool PROPERTIES OUTPUT_NAME runeline)
if(RUNELINE_CUDA)
    target_sources(runeline_tool PRIVATE gpu_backend.cu)
    runeline_use_cuda(runeline_tool)
    if(RUNELINE_MPI AND runeline_mpi_FOUND AND runeline_nccl_FOUND)
        target_link_libraries(runeline_tool PRIVATE runeline::nccl)
        target_compile_definitions(runeline_tool PRIVATE RUNELINE_TOOL_HAS_NCCL)
    endif()
else()
    target_sources(runeline_tool PRIVATE no_gpu_backend.cpp)
endif()
