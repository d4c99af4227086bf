#include "tests/readers/exercise.h"

#include "core/base/diagnostic.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/source_file.h"
#include "core/store/setups.h"

#include <functional>

namespace ks::test {
namespace {
/// Reads the bytes, and returns the check to make of the result.
std::function<bool()> readForRoundTrip(Reader reader, std::string_view bytes)
{
    switch (reader) {
    case Reader::Npy:
        return [array = data::decodeNpy(bytes)] {
            const HostArray again = data::decodeNpy(data::encodeNpy(array));
            return again.element == array.element && again.shape == array.shape && again.data == array.data;
        };
    case Reader::Csv:
        return [array = data::decodeCsv(bytes)] {
            const std::string text = data::encodeCsv(array);
            return data::encodeCsv(data::decodeCsv("sep=,\n" + text, {}, array.element.dtype)) == text;
        };
    case Reader::Setups:
        return [text = store::encodeSetups(store::decodeSetups(bytes))] {
            return store::encodeSetups(store::decodeSetups(text)) == text;
        };
    case Reader::Source:
        return [read = data::decodeSource(bytes)] {
            return data::decodeSource(data::encodeSource(read.source, read.format)).source == read.source;
        };
    case Reader::Argument: break;
    }
    const Argument argument = data::parseArgument("x", bytes);
    // Anything else could name a file of the machine's.
    if (argument.contents != Contents::File && !argument.value.starts_with('('))
        (void)data::bindArgument(argument, {});
    return [argument] {
        return argument.contents == Contents::File ||
               data::parseArgument("x", data::formatArgument(argument)) == argument;
    };
}
} // namespace

bool exerciseReader(Reader reader, std::string_view bytes)
{
    std::function<bool()> survives;
    try {
        survives = readForRoundTrip(reader, bytes);
    } catch (const Error& error) {
        if (error.diagnostic().message.empty() || error.diagnostic().help.empty())
            throw;
        return false;
    }
    if (!survives())
        throw std::logic_error("what was read changed on being written and read again");
    return true;
}
} // namespace ks::test
