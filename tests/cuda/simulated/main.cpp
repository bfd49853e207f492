// Runs the tests, and with --every-kernel also fails if the program holds a kernel that none of them ran.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <iostream>

#include "simt.hpp"

int main(int count, char** arguments) {
    const int status = doctest::Context(count, arguments).run();
    const bool wants_all = std::find(arguments, arguments + count, std::string("--every-kernel")) != arguments + count;
    const std::vector<std::string> idle = wants_all ? simt::idle_kernels() : std::vector<std::string>();
    for (const std::string& kernel : idle) {
        std::cerr << "no test ran the kernel " << kernel << '\n';
    }
    return idle.empty() ? status : 1;
}
