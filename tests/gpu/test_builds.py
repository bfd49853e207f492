"""The CUDA device as users' builds take it."""

import re
import shutil

import pytest
from commands import build_consumer, run


def test_a_cpp_and_a_cu_file_link_and_run_from_an_installed_copy(root, installed, launcher, scan, scan_text, tmp_path):
    """It is built for architecture 75, whose tensor cores have instructions of their own."""
    consumer = shutil.copytree(root / "tests/gpu/consumer", tmp_path / "consumer")
    options = [
        f"-DCMAKE_PREFIX_PATH={installed}",
        "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared",
        "-DCMAKE_CUDA_ARCHITECTURES=75-virtual",
    ]
    assert run(*launcher, build_consumer(consumer, *options), scan).splitlines() == [scan_text, scan_text, "-2.5"]


@pytest.fixture(scope="module")
def oldest_nvcc(root):
    folder = root / "build/cuda-12.2"
    if not (folder / "bin/nvcc").exists():
        if shutil.which("micromamba") is None:
            pytest.skip("micromamba, which installs CUDA 12, is missing")
        packages = ["cuda-nvcc-impl", "cuda-cudart-dev", "cuda-version=12.2"]
        run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", *packages)
    return folder / "bin/nvcc"


def test_cuda_12_compiles_every_kernel_for_pascal_and_for_jetson_orin(root, oldest_nvcc, tmp_path):
    targets = [f"--generate-code=arch=compute_{number},code=sm_{number}" for number in (61, 87)]
    options = [
        "-std=c++20",
        "-Werror=all-warnings",
        "-DRUNELINE_COMPILED",
        "-DRUNELINE_NO_CUDNN",
        "-I",
        root / "include",
        "-c",
        "-o",
        tmp_path / "kernels.o",
    ]
    log = run(oldest_nvcc, *targets, *options, "--resource-usage", root / "tests/gpu/every_kernel.cu", with_errors=True)
    assert log.count("for 'sm_61'") == log.count("for 'sm_87'") > 50


@pytest.mark.parametrize("architecture", [75, 90])
def test_no_kernel_spills_registers(root, tmp_path, architecture):
    """The build of the tests has the same check for architecture 80."""
    options = ["-std=c++20", "-DRUNELINE_COMPILED", "-DRUNELINE_NO_CUDNN", "-I", root / "include", "--resource-usage"]
    source = root / "tests/gpu/every_kernel.cu"
    log = run("nvcc", f"-arch=sm_{architecture}", *options, "-cubin", source, "-o", tmp_path / "k", with_errors=True)
    assert log.count("Compiling entry function") > 50
    assert set(re.findall(r"(\d+) bytes (?:spill|stack frame)", log)) == {"0"}
