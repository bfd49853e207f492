# cmake -DINPUT=file -DOUTPUT=source.cpp -DNAME=function -P embed.cmake: writes a built-in model's bytes for the tool.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(................................................................)" "\\1\n" digits "${digits}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "#include \"builtin_model.hpp\"

std::span<const std::byte> cli::${NAME}() {
    static constexpr unsigned char bytes[] = {
${bytes}};
    return std::as_bytes(std::span(bytes));
}
")
