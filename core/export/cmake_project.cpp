#include "core/export/cmake_project.h"

#include "core/codegen/text.h"
#include "core/export/c_interface.h"
#include "core/export/cuda_library.h"
#include "core/model/half.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

namespace ks::exporting {
namespace {
using codegen::appendItem;
using codegen::concat;

constexpr std::string_view kSelfTestHeader =
#include "embedded/self_test.h.inc"
    ;

std::string bytesLiteral(const void* bytes, std::size_t size)
{
    std::string text;
    for (std::size_t i = 0; i < size; ++i)
        text += fmt::format("\\x{:02x}", static_cast<const unsigned char*>(bytes)[i]);
    return concat("\"", text, "\"");
}

/// By its bytes, which carry NaNs and every digit.
std::string scalarArgument(const CParameter& item, const Bytes& value)
{
    const DType dtype = item.parameter.element.dtype;
    std::string literal = bytesLiteral(value.data(), value.size());
    if (isNarrowFloat(dtype)) {
        std::uint16_t bits = 0;
        std::memcpy(&bits, value.data(), value.size());
        const auto widened = narrowToFloat(bits, dtype);
        literal = bytesLiteral(&widened, sizeof widened);
    }
    return dtype == DType::Record ? literal : fmt::format("self_test::from_bytes<{}>({})", item.type, literal);
}

std::string comparedFields(const TestBuffer& buffer)
{
    const bool record = buffer.element.dtype == DType::Record;
    const std::vector<RecordField> fields =
        record ? buffer.element.fields : std::vector{RecordField{.dtype = buffer.element.dtype}};
    std::string text;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const DType dtype = fields[i].dtype;
        appendItem(text, fmt::format("{{{}, {}, {}, '{}', {}, {}, {}}}", fields[i].offset,
                                     elementCount(fields[i].shape), sizeOf(dtype),
                                     isComplex(dtype) ? 'c'
                                     : isFloat(dtype) ? 'f'
                                                      : 'i',
                                     buffer.tolerances.at(i).first, buffer.tolerances.at(i).second,
                                     traitsOf(dtype).fractionBits));
    }
    return text;
}

std::string testFunction(const TestCase& test)
{
    const Specialisation& each = *test.specialisation;
    std::string body;
    std::string checks;
    for (std::size_t i = 0; i < test.buffers.size(); ++i) {
        const TestBuffer& buffer = test.buffers[i];
        body += fmt::format("    const self_test::Buffer buffer{}({}, {}{});\n", i, buffer.element.size(), buffer.count,
                            buffer.inputFile.empty() ? "" : ", " + codegen::stringLiteral(buffer.inputFile));
        if (!buffer.expectedFile.empty())
            checks += fmt::format("    buffer{}.expect({}, {{{}}});\n", i, codegen::stringLiteral(buffer.expectedFile),
                                  comparedFields(buffer));
    }
    std::vector<std::string> passed;
    const std::vector<CParameter> parameters = cParameters(each);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const CParameter& item = parameters[i];
        const KernelArgument& argument = test.arguments.at(i);
        if (!item.parameter.isArray) {
            passed.push_back(scalarArgument(item, argument.value));
            continue;
        }
        const ArrayLayout& layout = argument.layout;
        std::string text = fmt::format("buffer{}.at<{}>({})", argument.buffer, item.type, layout.offset);
        if (!item.rank.empty())
            appendItem(text, std::to_string(layout.shape.size()));
        if (!item.shape.empty() && !layout.shape.empty()) {
            body += fmt::format("    const int64_t shape{0}[] = {{{1}}}, strides{0}[] = {{{2}}};\n", i,
                                joinNumbers(layout.shape), joinNumbers(layout.strides));
        }
        if (!item.shape.empty())
            appendItem(text, layout.shape.empty() ? "nullptr, nullptr" : fmt::format("shape{0}, strides{0}", i));
        passed.push_back(std::move(text));
    }
    passed.emplace_back(each.form == Form::Kernel ? "nullptr, nullptr" : "nullptr");
    return fmt::format("static void test_{0}()\n{{\n{1}    self_test::check({0}(\n        {2}));\n"
                       "    self_test::check(cudaDeviceSynchronize());\n{3}}}\n\n",
                       each.launcher, body, fmt::join(passed, ",\n        "), checks);
}

std::string selfTest(const Bundle& bundle, const std::vector<TestCase>& cases)
{
    std::string functions;
    std::string list;
    for (const TestCase& test : cases) {
        functions += testFunction(test);
        list += fmt::format("        {{\"{0}\", test_{0}}},\n", test.specialisation->launcher);
    }
    return fmt::format(
        "// {}\n// Repeats each recorded run and compares the results. Its argument is the data folder.\n"
        "#include \"{}.h\"\n#include \"self_test.h\"\n\n{}"
        "int main(int argc, char** argv)\n{{\n    return self_test::run(argc, argv, {{\n{}    }});\n}}\n",
        provenance(bundle), bundle.name, functions, list);
}

std::string cmakeLists(const Bundle& bundle, const CudaLibrary& library, const std::vector<std::string>& architectures)
{
    std::vector<std::string> numbers;
    numbers.reserve(architectures.size());
    for (const std::string& architecture : architectures)
        numbers.push_back(architecture.substr(architecture.find('_') + 1));
    std::string sources;
    std::string options;
    for (const CudaLibrary::Source& source : library.sources) {
        sources += ' ' + source.file.name;
        if (!source.flags.empty())
            options += fmt::format("set_source_files_properties({} PROPERTIES COMPILE_OPTIONS \"{}\")\n",
                                   source.file.name, fmt::join(source.flags, ";"));
    }
    return fmt::format(R"(# {0}
cmake_minimum_required(VERSION 3.22)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{{CUDAARCHS}})
    set(CMAKE_CUDA_ARCHITECTURES {2})
endif()
project({1} LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library({1}{3})
set_target_properties({1} PROPERTIES CUDA_STANDARD 17 POSITION_INDEPENDENT_CODE ON PUBLIC_HEADER {1}.h)
target_include_directories({1} INTERFACE "${{CMAKE_CURRENT_SOURCE_DIR}}")
target_link_libraries({1} PUBLIC CUDA::cudart_static)
{4}include(GNUInstallDirs)
install(TARGETS {1})

if(PROJECT_IS_TOP_LEVEL)
    enable_testing()
    add_executable(self_test self_test.cpp)
    target_compile_features(self_test PRIVATE cxx_std_17)
    target_link_libraries(self_test PRIVATE {1})
    add_test(NAME self_test COMMAND self_test "${{CMAKE_CURRENT_SOURCE_DIR}}/data")
    set_tests_properties(self_test PROPERTIES SKIP_RETURN_CODE 77)
endif()
)",
                       provenance(bundle), bundle.name, fmt::join(numbers, " "), sources, options);
}
} // namespace

std::vector<File> cmakeProject(const Bundle& bundle, const std::vector<std::string>& architectures,
                               const std::vector<TestCase>& cases)
{
    const CudaLibrary library = cudaLibrary(bundle);
    std::vector<File> files = library.files();
    files.insert(files.begin(), {"CMakeLists.txt", cmakeLists(bundle, library, architectures)});
    files.push_back({"self_test.cpp", selfTest(bundle, cases)});
    files.push_back({"self_test.h", std::string(kSelfTestHeader)});
    return files;
}
} // namespace ks::exporting
