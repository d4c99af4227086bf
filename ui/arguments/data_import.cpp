#include "ui/arguments/data_import.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "ui/bridge/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/format.h"

#include <QDir>
#include <QImage>
#include <cstring>

namespace ks::ui {
namespace {
/// For a parameter with two indices: the picture itself if it is grey, or else a grey copy as an .npy file.
QString greyVersion(const QString& path)
{
    const HostArray pixels = data::loadArray(path.toStdString());
    if (pixels.shape.size() == 2)
        return path;
    const QImage image = QImage(path).convertToFormat(pixels.element.dtype == DType::U16 ? QImage::Format_Grayscale16
                                                                                         : QImage::Format_Grayscale8);
    if (image.isNull())
        throw Error(Fault::Input, codes::kBadImage, "cannot make a grey copy of " + path.toStdString(),
                    "convert it to grey yourself");
    HostArray grey = data::allocateArray(pixels.element, {image.height(), image.width()});
    const std::size_t rowBytes = static_cast<std::size_t>(image.width()) * grey.element.size();
    for (int y = 0; y < image.height(); ++y)
        std::memcpy(grey.data.data() + y * rowBytes, image.constScanLine(y), rowBytes);
    const QString folder = stateFolder() + "/images/" + qs(contentHash(data::encodeNpy(grey)));
    QString copy = folder + '/' + QFileInfo(path).fileName() + ".npy";
    QDir().mkpath(folder);
    data::saveArray(copy.toStdString(), grey);
    return copy;
}

/// A file with no dtype of its own is converted to the one that the argument has.
void useFile(Document& document, const std::string& name, const QString& path, const std::string& key, bool keepType)
{
    document.editArgument(name, [&](Argument& argument) {
        const bool convertible = keepType && argument.element && argument.element->dtype != DType::Record;
        argument = {.name = name,
                    .element = convertible ? argument.element : std::nullopt,
                    .contents = Contents::File,
                    .path = document.dataPath(path),
                    .key = key,
                    .intent = argument.intent == Intent::Out ? Intent::InOut : argument.intent};
    });
}
} // namespace

void importData(Workbench& bench, QWidget* parent, const std::string& argument, const QString& path)
{
    Document* document = &bench.document();
    const data::ArrayFormat* format = data::formatNamedBy(path.toStdString());
    const KernelInfo* kernel = document->analysis()->kernel();
    const bool flat = kernel != nullptr && std::ranges::any_of(kernel->parameters, [&](const ParameterInfo& each) {
                          return each.name == argument && each.guessedRank == 2;
                      });
    if (flat && path.endsWith(".png", Qt::CaseInsensitive)) {
        bench.disk().post(
            document, {}, [path] { return greyVersion(path); },
            [document, argument](const QString& grey) { useFile(*document, argument, grey, {}, true); });
    } else if (format && format->members) {
        const auto choose = [document, window = parent->window(), argument,
                             path](const std::vector<std::string>& members) {
            QStringList names;
            for (const std::string& member : members)
                names << qs(member);
            const auto use = [document = QPointer(document), argument, path](const QString& member) {
                if (document)
                    useFile(*document, argument, path, member.toStdString(), false);
            };
            if (names.contains(qs(argument)) || names.size() <= 1)
                use(names.size() <= 1 ? names.value(0) : qs(argument));
            else
                askChoice(window, "Array in the archive",
                          "Which array of " + QFileInfo(path).fileName() + " is " + qs(argument) + '?', names, use);
        };
        bench.disk().post(
            document, {}, [path] { return data::listArchive(path.toStdString()); }, choose);
    } else {
        useFile(*document, argument, path, {}, !format || !format->statesDType);
    }
}
} // namespace ks::ui
