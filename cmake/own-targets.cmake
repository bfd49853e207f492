# Settings for the project's own programs. None of them reaches a user's targets.
option(RUNELINE_WARNINGS_AS_ERRORS "Stop at a compiler warning in the project's own programs" OFF)
set(RUNELINE_IN_ONE_GROUP "" CACHE STRING
    "Which of library, tests and tool to compile as one file, which is least work for a whole build")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# GCC collects its garbage often enough to take a tenth or more of its time on these files. This waits for a gigabyte.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=1000000>
        $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=--param=ggc-min-heapsize=1000000>)
    target_compile_options(runeline_compiled PRIVATE --param=ggc-min-heapsize=1000000)
endif()

# The project's programs link runeline_library: runeline::compiled, or its archive from another build of this tree.
set(RUNELINE_HOST_BUILD "" CACHE PATH
    "A build of this tree whose library, and whose tool's commands, are linked and not compiled again")
if(RUNELINE_HOST_BUILD)
    add_library(runeline_library STATIC IMPORTED)
    set_target_properties(runeline_library PROPERTIES IMPORTED_LOCATION ${RUNELINE_HOST_BUILD}/libruneline_compiled.a)
    target_compile_definitions(runeline_library INTERFACE RUNELINE_COMPILED)
    target_link_libraries(runeline_library INTERFACE runeline::data)
else()
    add_library(runeline_library ALIAS runeline_compiled)
endif()

if("library" IN_LIST RUNELINE_IN_ONE_GROUP)
    set_target_properties(runeline_compiled PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

function(runeline_add_warnings name)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
        set(strict $<BOOL:${RUNELINE_WARNINGS_AS_ERRORS}>)
        target_compile_options(${name} PRIVATE
            "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wshadow;$<${strict}:-Werror>>")
        # A kernel that spills registers, or keeps an array in local memory, gets a warning from ptxas.
        set(in_kernels -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
        target_compile_options(${name} PRIVATE
            "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;${in_kernels};$<${strict}:-Werror=all-warnings>>")
    endif()
endfunction()

if(PROJECT_IS_TOP_LEVEL)
    runeline_add_warnings(runeline_compiled)
endif()

function(runeline_add_program name)
    cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;LINK")
    add_executable(${name} ${program_SOURCES})
    target_link_libraries(${name} PRIVATE ${program_LINK})
    runeline_add_warnings(${name})
endfunction()

# Links the cuDNN engine too where it is found. The run-time path lets the shared CUDA runtime be found.
function(runeline_use_cuda name)
    target_link_libraries(${name} PRIVATE runeline::cuda $<TARGET_NAME_IF_EXISTS:runeline::cudnn>)
    list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "stubs$|^/lib|^/usr/lib|/sysroot/")
    list(TRANSFORM CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES PREPEND "LINKER:-rpath," OUTPUT_VARIABLE paths)
    target_link_options(${name} PRIVATE ${paths})
endfunction()
