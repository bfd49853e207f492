# shellcheck shell=bash
# Sourced by the other scripts: finds what is missing, and installs it on Debian and Ubuntu.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# A probe is a command's name, a <header> or an absolute path.
is_present() {
    case $1 in
        /*) [[ -e $1 ]] ;;
        \<*) echo "#if !__has_include($1)"$'\n#error\n#endif' | "${CXX:-c++}" -E -x c++ - &>/dev/null ;;
        *) command -v "$1" &>/dev/null ;;
    esac
}

install_packages() {
    local as_root=()
    command -v apt-get &>/dev/null || fail "install these, or your system's equals of them: $*"
    if ((EUID != 0)); then
        command -v sudo &>/dev/null || fail "install these as root: apt-get install $*"
        as_root=(sudo)
    fi
    echo "Installing $*" >&2
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null ||
        fail "could not install $*"
}

# Takes pairs of a probe and the Debian package that provides it.
need() {
    local missing=()
    while (($# > 0)); do
        is_present "$1" || missing+=("$2")
        shift 2
    done
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

need_tool_packages() {
    local freetype='<freetype2/ft2build.h>' stb='<stb/stb_image.h>'
    need "${CXX:-c++}" g++ cmake cmake ninja ninja-build \
        '<nlohmann/json.hpp>' nlohmann-json3-dev '<protozero/varint.hpp>' libprotozero-dev '<CLI/CLI.hpp>' libcli11-dev \
        '<png.h>' libpng-dev '<jpeglib.h>' libjpeg-dev '<tiffio.h>' libtiff-dev "$stb" libstb-dev \
        "$freetype" libfreetype-dev '<utf8proc.h>' libutf8proc-dev '<lmdb.h>' liblmdb-dev \
        '<zlib.h>' zlib1g-dev '<yaml.h>' libyaml-dev '<fribidi/fribidi.h>' libfribidi-dev '<raqm.h>' libraqm-dev \
        '<webp/demux.h>' libwebp-dev
}

# What `runeline synth` uses by default.
need_synthesis_packages() {
    if command -v apt-get &>/dev/null; then
        need /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf fonts-dejavu-core /usr/share/dict/words wamerican
    fi
}

need_test_packages() {
    need_tool_packages
    need_synthesis_packages
    need '<sndfile.hh>' libsndfile1-dev
    need '<doctest/doctest.h>' doctest-dev '<benchmark/benchmark.h>' libbenchmark-dev git git objdump binutils \
        '<boost/context/fiber.hpp>' libboost-context-dev mpicxx libopenmpi-dev mpirun openmpi-bin pgrep procps python3 python3
    need "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" python3-dev
}

need_lint_packages() {
    need_test_packages
    need clang-tidy clang-tidy doxygen doxygen
}

need_port_packages() {
    need_test_packages
    need clang++ clang aarch64-linux-gnu-g++ g++-aarch64-linux-gnu qemu-aarch64 qemu-user \
        x86_64-w64-mingw32-g++-posix g++-mingw-w64-x86-64-posix wine wine /usr/lib/wine/wine64 wine64
}

# Makes build/venv/NAME from a requirements file, once, and puts its programs first on the PATH.
use_python_environment() {
    local folder=$root/build/venv/$1 requirements=$2
    if ! cmp -s "$requirements" "$folder/requirements.txt"; then
        python3 -c 'import ensurepip' &>/dev/null || install_packages python3-venv
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2 ||
            fail "could not install the packages of $requirements"
        cp "$requirements" "$folder/requirements.txt"
    fi
    PATH=$folder/bin:$PATH
}

# Installs the Python package into the environment on the PATH, with the library that build/cpu has compiled.
install_python_package() {
    pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps "$root" \
        --config-settings={build-dir=build/python,cmake.define.CMAKE_DISABLE_FIND_PACKAGE_Freetype=OFF} \
        --config-settings=cmake.define.{RUNELINE_HOST_BUILD="$root/build/cpu",RUNELINE_WARNINGS_AS_ERRORS="${CI:-OFF}"}
}

# A compiler takes up to a gigabyte and a half on the larger files, so memory can be scarcer than cores.
job_count() {
    local cores memory_kib
    cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
    memory_kib=$(awk '/^MemTotal/ { print $2 }' /proc/meminfo 2>/dev/null || true)
    local by_memory=$((${memory_kib:-8000000} / 1500000))
    echo $((by_memory < 1 ? 1 : (by_memory < cores ? by_memory : cores)))
}
