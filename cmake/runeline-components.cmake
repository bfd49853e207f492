# The optional targets runeline::compiled, runeline::io, runeline::image, runeline::data, runeline::mpi, runeline::cuda,
# runeline::cudnn and runeline::nccl.
#
# The source tree and the installed package both make them here, on the machine that builds the user's program, so an
# installed copy offers whatever that machine has. Each sets runeline_<name>_FOUND and runeline_<name>_MISSING.

# Finds a library that ships no CMake package everywhere, as the target runeline::dependency_<name>. Any further
# arguments are folders to look in first.
function(runeline_find_library name header)
    find_path(RUNELINE_${name}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES ${name} include)
    find_library(RUNELINE_${name}_LIBRARY ${name} HINTS ${ARGN} PATH_SUFFIXES lib lib64)
    mark_as_advanced(RUNELINE_${name}_INCLUDE_DIR RUNELINE_${name}_LIBRARY)
    if(RUNELINE_${name}_INCLUDE_DIR AND RUNELINE_${name}_LIBRARY AND NOT TARGET runeline::dependency_${name})
        add_library(runeline::dependency_${name} UNKNOWN IMPORTED)
        set_target_properties(runeline::dependency_${name} PROPERTIES
            IMPORTED_LOCATION ${RUNELINE_${name}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${RUNELINE_${name}_INCLUDE_DIR})
    endif()
endfunction()

# The same for one that is only headers.
function(runeline_find_headers name header)
    find_path(RUNELINE_${name}_INCLUDE_DIR ${header})
    mark_as_advanced(RUNELINE_${name}_INCLUDE_DIR)
    if(RUNELINE_${name}_INCLUDE_DIR AND NOT TARGET runeline::dependency_${name})
        add_library(runeline::dependency_${name} INTERFACE IMPORTED)
        target_include_directories(runeline::dependency_${name} INTERFACE ${RUNELINE_${name}_INCLUDE_DIR})
    endif()
endfunction()

# After the name come pairs of a target to link and what to call it when it is missing.
function(runeline_add_component name)
    set(links runeline::runeline)
    set(missing)
    while(ARGN)
        list(POP_FRONT ARGN target description)
        list(APPEND links ${target})
        if(NOT TARGET ${target})
            list(APPEND missing "${description}")
        endif()
    endwhile()
    list(JOIN missing ", " missing)
    set(runeline_${name}_MISSING "${missing}" PARENT_SCOPE)
    if(missing)
        set(runeline_${name}_FOUND FALSE PARENT_SCOPE)
        return()
    endif()
    set(runeline_${name}_FOUND TRUE PARENT_SCOPE)
    if(NOT TARGET runeline::${name})
        add_library(runeline::${name} INTERFACE IMPORTED GLOBAL)
        target_link_libraries(runeline::${name} INTERFACE ${links})
    endif()
endfunction()

# Makes runeline::optional_<name>, which links those of some libraries that were found and defines a macro for each.
# After the name come pairs of a target and its macro.
function(runeline_add_optional_libraries name)
    if(TARGET runeline::optional_${name})
        return()
    endif()
    add_library(runeline::optional_${name} INTERFACE IMPORTED GLOBAL)
    while(ARGN)
        list(POP_FRONT ARGN target macro)
        if(TARGET ${target} AND RUNELINE_TEXT_LIBRARIES)
            target_link_libraries(runeline::optional_${name} INTERFACE ${target})
            target_compile_definitions(runeline::optional_${name} INTERFACE ${macro})
        endif()
    endwhile()
endfunction()

# nvcc brings the toolkit's headers and runtime, so all that the device needs is the language.
function(runeline_find_cuda)
    if(NOT CMAKE_CUDA_COMPILER_LOADED OR TARGET runeline::dependency_cuda)
        return()
    endif()
    add_library(runeline::dependency_cuda INTERFACE IMPORTED)
    target_link_libraries(runeline::dependency_cuda INTERFACE ${CMAKE_DL_LIBS})
    if(cuda_std_20 IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
        target_compile_features(runeline::dependency_cuda INTERFACE cuda_std_20)
    else()
        # CMake before 3.25.2 does not know that nvcc has C++20.
        target_compile_options(runeline::dependency_cuda INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
    endif()
endfunction()

# Lists the folders of those of NVIDIA's wheels that python3 has for this CUDA. Many machines have cuDNN and NCCL only
# so, as PyTorch brings them. Since CUDA 13 the toolkit's own libraries share one folder, such as nvidia/cu13.
function(runeline_list_cuda_wheels result major)
    execute_process(COMMAND python3 -c "import nvidia; print(*nvidia.__path__, sep=';', end='')"
        OUTPUT_VARIABLE roots ERROR_QUIET)
    set(folders)
    foreach(root IN LISTS roots)
        list(APPEND folders "${root}/cu${major}")
        foreach(name cudnn cublas nccl)
            file(GLOB record "${root}/../nvidia_${name}_cu${major}-*.dist-info")
            if(record)
                list(APPEND folders "${root}/${name}")
            endif()
        endforeach()
    endforeach()
    set(${result} ${folders} PARENT_SCOPE)
endfunction()

# cuDNN and cuBLAS are loaded at run time and not linked, so their folders go into the program's search path.
function(runeline_find_cudnn major toolkit wheels)
    set(places HINTS ${CUDNN_ROOT} $ENV{CUDNN_ROOT} ${toolkit} PATHS ${wheels})
    find_path(RUNELINE_cudnn_INCLUDE_DIR cudnn_graph.h ${places} PATH_SUFFIXES include)
    find_path(RUNELINE_cublas_INCLUDE_DIR cublas_v2.h ${places} PATH_SUFFIXES include)
    find_library(RUNELINE_cudnn_LIBRARY NAMES libcudnn.so.9 cudnn ${places} PATH_SUFFIXES lib lib64)
    find_library(RUNELINE_cublas_LIBRARY libcublas.so.${major} ${places} PATH_SUFFIXES lib lib64)
    mark_as_advanced(
        RUNELINE_cudnn_INCLUDE_DIR RUNELINE_cublas_INCLUDE_DIR RUNELINE_cudnn_LIBRARY RUNELINE_cublas_LIBRARY)
    if(TARGET runeline::dependency_cudnn
            OR NOT (RUNELINE_cudnn_INCLUDE_DIR AND RUNELINE_cublas_INCLUDE_DIR AND RUNELINE_cudnn_LIBRARY))
        return()
    endif()
    add_library(runeline::dependency_cudnn INTERFACE IMPORTED)
    target_include_directories(runeline::dependency_cudnn INTERFACE
        ${RUNELINE_cudnn_INCLUDE_DIR} ${RUNELINE_cublas_INCLUDE_DIR})
    foreach(library RUNELINE_cudnn_LIBRARY RUNELINE_cublas_LIBRARY)
        if(${library})
            cmake_path(GET ${library} PARENT_PATH folder)
            # HOST_LINK splits at a comma, and CMake would then drop the second -rpath as a duplicate.
            target_link_options(runeline::dependency_cudnn INTERFACE "$<HOST_LINK:LINKER:-rpath=${folder}>")
        endif()
    endforeach()
endfunction()

# A wheel has libnccl.so.2, and no libnccl.so.
function(runeline_find_nccl toolkit wheels)
    set(places HINTS ${NCCL_ROOT} $ENV{NCCL_ROOT} ${toolkit} PATHS ${wheels})
    find_path(RUNELINE_nccl_INCLUDE_DIR nccl.h ${places} PATH_SUFFIXES include)
    find_library(RUNELINE_nccl_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR ${places} PATH_SUFFIXES lib lib64)
    runeline_find_library(nccl nccl.h)
endfunction()

# The folders that the user names come first, then the toolkit, the system and the wheels.
function(runeline_find_cuda_libraries)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
        return()
    endif()
    string(REGEX MATCH "^[0-9]+" major "${CMAKE_CUDA_COMPILER_VERSION}")
    set(toolkit ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES}
        ${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT})
    runeline_list_cuda_wheels(wheels "${major}")
    runeline_find_cudnn("${major}" "${toolkit}" "${wheels}")
    runeline_find_nccl("${toolkit}" "${wheels}")
endfunction()

# FindMPI makes its target even where it finds nothing.
function(runeline_find_mpi)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI QUIET COMPONENTS CXX)
    if(MPI_CXX_FOUND AND NOT TARGET runeline::dependency_mpi)
        add_library(runeline::dependency_mpi INTERFACE IMPORTED)
        target_link_libraries(runeline::dependency_mpi INTERFACE MPI::MPI_CXX)
    endif()
endfunction()

# Makes runeline::compiled from the sources beside this file, with the parts whose dependencies were found. It is built
# only if something links it, and with the flags of the project that does.
function(runeline_add_compiled)
    set(runeline_compiled_FOUND TRUE PARENT_SCOPE)
    if(TARGET runeline_compiled)
        return()
    endif()
    add_library(runeline_compiled STATIC EXCLUDE_FROM_ALL)
    add_library(runeline::compiled ALIAS runeline_compiled)
    target_compile_definitions(runeline_compiled PUBLIC RUNELINE_COMPILED)
    target_link_libraries(runeline_compiled PUBLIC runeline::runeline)
    set_target_properties(runeline_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
    target_compile_options(runeline_compiled PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
    foreach(part runeline io image data)
        file(GLOB sources ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compiled/${part}_*.cpp)
        if(TARGET runeline::${part})
            target_sources(runeline_compiled PRIVATE ${sources})
            target_link_libraries(runeline_compiled PRIVATE runeline::${part})
        endif()
    endforeach()
endfunction()

macro(runeline_find_text_libraries)
    option(RUNELINE_TEXT_LIBRARIES "Use utf8proc, zlib, FriBidi and libyaml where they are found" ON)
    if(RUNELINE_TEXT_LIBRARIES)
        runeline_find_library(utf8proc utf8proc.h)
        runeline_find_library(z zlib.h)
        runeline_find_library(fribidi fribidi.h)
        runeline_find_library(yaml yaml.h)
    endif()
    runeline_add_optional_libraries(core
        runeline::dependency_utf8proc RUNELINE_WITH_UTF8PROC runeline::dependency_z RUNELINE_WITH_ZLIB)
    runeline_add_optional_libraries(io
        runeline::dependency_fribidi RUNELINE_WITH_FRIBIDI runeline::dependency_yaml RUNELINE_WITH_YAML)
endmacro()

# Makes runeline::optional_image, which links libwebp if it is there.
function(runeline_find_webp)
    if(TARGET runeline::optional_image)
        return()
    endif()
    add_library(runeline::optional_image INTERFACE IMPORTED GLOBAL)
    runeline_find_library(webp webp/decode.h)
    runeline_find_library(webpdemux webp/demux.h)
    if(TARGET runeline::dependency_webp AND TARGET runeline::dependency_webpdemux)
        target_link_libraries(runeline::optional_image INTERFACE runeline::dependency_webpdemux runeline::dependency_webp)
        target_compile_definitions(runeline::optional_image INTERFACE RUNELINE_WITH_WEBP)
    endif()
endfunction()

macro(runeline_add_components)
    if(NOT TARGET nlohmann_json::nlohmann_json)
        find_package(nlohmann_json 3.10 QUIET)
    endif()
    find_package(PNG QUIET)
    find_package(JPEG QUIET)
    find_package(TIFF QUIET)
    find_package(Freetype QUIET)
    runeline_find_library(stb stb_image.h)
    runeline_find_text_libraries()
    runeline_find_library(raqm raqm.h)
    runeline_find_library(lmdb lmdb.h)
    find_package(Iconv QUIET)
    runeline_find_mpi()
    runeline_find_headers(protozero protozero/varint.hpp)
    runeline_find_cuda()
    runeline_find_cuda_libraries()

    runeline_add_component(io nlohmann_json::nlohmann_json nlohmann-json runeline::dependency_protozero protozero
        runeline::optional_io "its optional libraries")
    runeline_find_webp()
    runeline_add_component(image runeline::optional_image "its optional libraries"
        PNG::PNG libpng JPEG::JPEG libjpeg TIFF::TIFF libtiff runeline::dependency_stb "stb (as a library)")
    runeline_add_component(data
        runeline::io "${runeline_io_MISSING} (for io)" runeline::image "${runeline_image_MISSING} (for image)"
        Freetype::Freetype FreeType runeline::dependency_utf8proc utf8proc runeline::dependency_z zlib
        runeline::dependency_fribidi FriBidi runeline::dependency_raqm raqm runeline::dependency_yaml libyaml
        runeline::dependency_lmdb LMDB Iconv::Iconv iconv)
    runeline_add_compiled()
    runeline_add_component(mpi runeline::dependency_mpi MPI)
    runeline_add_component(cuda runeline::dependency_cuda "the CUDA language, enabled before it: project(... CXX CUDA)")
    runeline_add_component(cudnn runeline::cuda "${runeline_cuda_MISSING}"
        runeline::dependency_cudnn "cuDNN 9 and cuBLAS with their headers (CUDNN_ROOT may name the folder)")
    runeline_add_component(nccl runeline::cuda "${runeline_cuda_MISSING}"
        runeline::dependency_nccl "NCCL with its header (NCCL_ROOT may name the folder)")
endmacro()
