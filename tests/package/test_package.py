"""The library as users' builds take it."""

import os
import platform
import re
import shutil
import subprocess

import numpy as np
import pytest
from commands import build_consumer, run

COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20"]


def compiler_errors(root, source, *options):
    command = [*COMPILER, *options, "-I", root / "include", "-fsyntax-only", "-x", "c++", "-"]
    return re.findall(r"error: .*", subprocess.run(command, input=source, capture_output=True, text=True).stderr)


@pytest.fixture
def consumer(root, tmp_path):
    return shutil.copytree(root / "tests/package/consumer", tmp_path / "consumer")


def test_find_package_on_an_installed_copy(consumer, installed, scan, scan_text):
    assert run(build_consumer(consumer, f"-DCMAKE_PREFIX_PATH={installed}"), scan) == scan_text + "\n"


def test_the_installed_tool_reads_with_the_built_in_model(installed, scan, scan_text):
    assert run(installed / "bin/runeline", "read", scan) == scan_text + "\n"


def test_a_missing_dependency_is_named(consumer, installed):
    options = [f"-DCMAKE_PREFIX_PATH={installed}", "-DCMAKE_DISABLE_FIND_PACKAGE_TIFF=ON"]
    result = subprocess.run(
        ["cmake", "-S", consumer, "-B", consumer / "build", *options], capture_output=True, text=True
    )
    assert result.returncode != 0
    assert "runeline::image needs libtiff" in result.stderr


def test_no_optional_target_exists_where_its_libraries_do_not(installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.22)
        project(bare CXX)
        find_package(runeline REQUIRED)
        foreach(name runeline io image data mpi cuda cudnn nccl)
            if(TARGET runeline::${name})
                message(STATUS "has runeline::${name}")
            endif()
        endforeach()""")
    hidden = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")]
    hidden += [f"-DCMAKE_FIND_ROOT_PATH={installed}", "-DMPI_CXX_COMPILER=no-such-compiler", "-DMPI_SKIP_GUESSING=ON"]
    output = run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={installed}", *hidden)
    assert re.findall(r"has runeline::(\w+)", output) == ["runeline"]


@pytest.fixture
def git_url(root, tmp_path):
    origin = shutil.copytree(root, tmp_path / "origin", ignore=shutil.ignore_patterns("build", ".*"))
    run("git", "init", "--initial-branch", "main", cwd=origin)
    run("git", "add", ".", cwd=origin)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "--message", "Copy", cwd=origin)
    return origin.as_uri()


def test_fetch_content_from_a_git_url(consumer, git_url, scan, scan_text):
    program = build_consumer(consumer, f"-DRUNELINE_GIT_URL={git_url}", "-DCMAKE_UNITY_BUILD=ON")
    assert run(program, scan) == scan_text + "\n"


def test_the_compiled_library_from_an_installed_copy(root, installed, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
        project(consumer CXX)
        find_package(runeline REQUIRED COMPONENTS compiled)
        add_executable(consumer "{root}/examples/train_and_decode.cpp")
        target_link_libraries(consumer PRIVATE runeline::compiled)""")
    # Without the optional parts, which the project's own programs link, only the core is compiled.
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("nlohmann_json", "PNG")]
    program = build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={installed}", *hidden)
    assert run(program) == "gattac\n"
    [own] = (tmp_path / "build/CMakeFiles/consumer.dir").rglob("*.o")
    assert "GemmKernel" in run("nm", "--demangle", program)
    assert "GemmKernel" not in run("nm", "--demangle", own)


def test_fetch_content_offers_the_compiled_library_and_builds_it_only_for_who_links_it(git_url, tmp_path):
    (tmp_path / "main.cpp").write_text("int main() {}")
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
        project(consumer CXX)
        include(FetchContent)
        FetchContent_Declare(runeline GIT_REPOSITORY {git_url} GIT_TAG main)
        FetchContent_MakeAvailable(runeline)
        add_executable(linked EXCLUDE_FROM_ALL main.cpp)
        target_link_libraries(linked PRIVATE runeline::compiled)""")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja")
    commands = run("ninja", "-C", tmp_path / "build", "-t", "commands", "linked").splitlines()
    assert all("-DRUNELINE_COMPILED" in line for line in commands if " -c " in line)
    assert "libruneline_compiled.a" in commands[-1]
    assert "runeline_kernels" not in run("ninja", "-C", tmp_path / "build", "-t", "commands", "all")


def test_a_header_only_file_compiles_only_the_operations_that_its_network_names(root, tmp_path):
    source = """#include <runeline/nn/combinators.hpp>
        #include <runeline/nn/layers.hpp>
        #include <runeline/nn/runner.hpp>
        using namespace runeline;
        Model<Sequential<MaxPool<Kernel<2>>, Softmax>> model{ModelOptions{}};"""
    run(*COMPILER, "-I", root / "include", "-c", "-x", "c++", "-", "-o", tmp_path / "file.o", input=source)
    symbols = run("nm", "--demangle", tmp_path / "file.o")
    assert "SoftmaxRows" in symbols
    assert not re.search(r"Gemm|Depthwise(Run|::)|MapBlock|::backward\(", symbols)


def test_training_and_decoding_need_nothing_but_the_include_folder(root, tmp_path):
    run(*COMPILER, "-I", root / "include", root / "examples/train_and_decode.cpp", "-o", tmp_path / "program")
    assert run(tmp_path / "program") == "gattac\n"


def test_decoding_with_a_language_model_needs_nothing_but_the_include_folder(root, tmp_path):
    run(*COMPILER, "-I", root / "include", root / "examples/decode_with_model.cpp", "-o", tmp_path / "program")
    np.save(tmp_path / "logits.npy", np.array([[0, 9, 0], [9, 0, 0], [0, 5, 4]], np.float32))
    (tmp_path / "alphabet.txt").write_text("a\nb\n")
    (tmp_path / "model.arpa").write_text("\\data\\\nngram 1=1\n\\1-grams:\n-1 ab\n\\end\\\n")
    assert run(tmp_path / "program", "logits.npy", "alphabet.txt", "model.arpa", cwd=tmp_path) == "0-3 ab\n"


def test_the_reading_example(build, root, scan, scan_text):
    assert (
        run(build / "bin/runeline_examples", "read_line", root / "examples/data/latin.safetensors", scan)
        == scan_text + "\n"
    )


def test_the_page_example(build, root):
    data = root / "examples/data"
    files = [data / name for name in ("latin.safetensors", "lines.safetensors", "page.png")]
    assert run(build / "bin/runeline_examples", "read_page", *files) == (data / "page.txt").read_text()


def test_the_readme_code_compiles(root):
    blocks = re.findall(r"```cpp\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        run(*COMPILER, "-I", root / "include", "-I/usr/include/stb", "-fsyntax-only", "-x", "c++", "-", input=block)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ("Conv2d<4>, Lstm<8>, Linear<3>", "was fed an image or a vector, but needs a sequence"),
        ("Conv2d<4>, Residual<Conv2d<8>, Relu>, Relu", "a Residual's layers change the channels"),
        ("Conv2d<4, Kernel<3>, RoundUp>", "a Conv2d takes Kernel, Stride"),
        ("Conv2d<5>, Glu, Relu", "a Glu needs an even number of channels"),
        ("Conv2d<4>, int", "a type in this network is not a layer"),
    ],
)
def test_a_network_that_does_not_fit_gives_one_readable_error(root, layers, message):
    source = f"""#include <runeline/runeline.hpp>
        using namespace runeline;
        int main() {{ Model<Sequential<{layers}>> model{{ModelOptions{{}}}}; }}"""
    errors = compiler_errors(root, source, "-DRUNELINE_COMPILED")
    assert len(errors) == 1
    assert message in errors[0]


DEVICE = """struct Card {
    using Space = Host;
    MemorySource memory() const;
    Space space() const;
    void upload(void*, const void*, std::size_t) const;
    void download(void*, const void*, std::size_t) const;
    void clear(void*, std::size_t) const;
    void synchronize() const;
};
void forward(const ops::Convolution&, const ops::Forward<Card>&);"""


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            DEVICE + "Model<Sequential<Conv2d<4>, MaxPool<Kernel<2>>>, Card> model{ModelOptions{}};",
            r"NoForward.*Card.*ops::Pooling",
        ),
        (
            "struct Idle {}; Trainer<Linear<1>, Cpu, Arena, Idle> trainer{ModelOptions{}};",
            "this type is not an optimiser",
        ),
    ],
    ids=["device", "optimiser"],
)
def test_a_policy_that_lacks_something_gives_one_error_that_names_it(root, code, message):
    [error] = compiler_errors(
        root, f"#include <runeline/runeline.hpp>\nusing namespace runeline;\n{code}", "-DRUNELINE_COMPILED"
    )
    assert re.search(message, error)


@pytest.mark.parametrize(
    ("header", "message"),
    [("runeline.hpp", "Cuda works only in a CUDA translation unit"), ("runeline.cuh", "need a CUDA translation unit")],
)
def test_naming_cuda_outside_a_cuda_file_says_so(root, header, message):
    source = f"#include <runeline/{header}>\nruneline::Cuda<> device;"
    assert message in compiler_errors(root, source, "-Wfatal-errors", "-DRUNELINE_COMPILED")[0]


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_fast_math_stops_the_build_with_a_reason(root, flag):
    command = [*COMPILER, flag, "-I", root / "include", "-E", "-x", "c++", "-"]
    result = subprocess.run(command, input="#include <runeline/ctc/decoder.hpp>", capture_output=True, text=True)
    assert result.returncode != 0
    assert "fast math breaks" in result.stderr


def test_no_private_type_hides_a_public_one(root):
    """Code inside `detail` would get the private one, but only when its header came first."""
    names = {True: set(), False: set()}
    for header in [*root.glob("include/**/*.[hi]pp"), *root.glob("include/**/*.cuh")]:
        namespaces = []
        for line in header.read_text().splitlines():
            if line.startswith("namespace ") and line.endswith("{"):
                namespaces.append(line)
            elif line.startswith("}  // namespace"):
                namespaces.pop()
            elif declared := re.match(r"(?:class|struct|enum class) (\w+)(?: :.*)? \{", line):
                names[any("detail" in name for name in namespaces)].add(declared[1])
    assert "Point" in names[False]
    assert not names[True] & names[False]


def test_the_headers_survive_the_macros_of_windows(root):
    # A private header may need the public one that includes it to come first.
    headers = sorted((root / "include").rglob("*.hpp"), key=lambda path: ("detail" in path.parts, path))
    assert not [file for file in root.glob("include/**/*.cuh") if re.search(r"\b(min|max)\(", file.read_text())]
    others = {name for header in headers for name in re.findall(r"#include <(.*)>", header.read_text())}
    source = "#define RUNELINE_WITH_WEBP\n#include <cstdio>\n#include <ft2build.h>\n"
    source += "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in sorted(others))
    source += "#define min(a, b) broken(\n#define max(a, b) broken(\n#define near\n#define far\n#define small char\n"
    source += "".join(f'#include "{header}"\n' for header in headers if header.name != "mpi.hpp")
    folders = ["-I", root / "include", "-I/usr/include/stb", "-I/usr/include/freetype2"]
    run(*COMPILER, *folders, "-fsyntax-only", "-x", "c++", "-", input=source)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 chooses its SIMD at run time")
def test_kernels_keep_their_instruction_sets_and_nothing_else_gains_one(build):
    listing = run("objdump", "--disassemble", "--demangle", "--no-show-raw-insn", build / "bin/runeline_examples")
    functions = dict(re.findall(r"^[0-9a-f]+ <(.*)>:\n((?:.+\n)+)", listing, re.MULTILINE))
    for entry, register in [("run_avx2", "ymm"), ("run_avx512", "zmm")]:
        [product] = [code for name, code in functions.items() if f"{entry}<runeline::detail::GemmKernel" in name]
        assert len(re.findall(rf"vfmadd\d+ps .*%{register}", product)) >= 12
        assert "call" not in product
    for entry, instruction in [("avx512", "vpdpbusd .*%zmm"), ("avx_vnni", "vpdpbusd .*%ymm"), ("avx2", "vpmaddwd")]:
        kernel = f"run_{entry}_integers<runeline::detail::IntegerGemm<false>"
        [product] = [code for name, code in functions.items() if kernel in name and "cold" not in name]
        assert len(re.findall(instruction, product)) >= 12
        assert "call" not in product
    assert not any("vfmadd" in code for name, code in functions.items() if "_integers<" in name)
    assert all("prefetch" in code for name, code in functions.items() if re.search("run_avx.*SummarizeRow", name))
    assert all("run_avx" in name for name, code in functions.items() if re.search("%[yz]mm", code))
