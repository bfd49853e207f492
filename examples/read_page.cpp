// Prints the text of a whole picture: read_page RECOGNISER FINDER PICTURE
#include <iostream>
#include <runeline/io/image_file.hpp>
#include <runeline/models/line_finder.hpp>
#include <runeline/models/page_reader.hpp>
#include <runeline/models/recognizer.hpp>

int main(int count, char** arguments) try {
    runeline::require(count == 4, "usage: read_page RECOGNISER FINDER PICTURE");
    runeline::Recognizer recognizer{arguments[1]};
    runeline::LineFinder finder{arguments[2]};
    const runeline::PageReader read{std::ref(recognizer), std::ref(finder)};
    const runeline::ImageFile file(arguments[3]);
    for (runeline::Index page = 0; page < file.pages(); ++page) {
        std::cout << read(file.page(page)).text() << '\n';
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
