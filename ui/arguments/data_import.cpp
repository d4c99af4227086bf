#include "ui/arguments/data_import.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "ui/bridge/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/format.h"

#include <QDir>
#include <QImageReader>
#include <cstring>

namespace ks::ui {
namespace {
/// Rows by columns, with a last axis for the channels of a colour image unless the kernel wants two dimensions.
HostArray readImage(const QString& path, bool flat)
{
    QImageReader reader(path);
    QImage image = reader.read();
    if (image.isNull())
        throw Error(Fault::Input, codes::kBadImage,
                    "cannot read " + path.toStdString() + " as an image: " + reader.errorString().toStdString());
    const bool deep = image.format() == QImage::Format_Grayscale16 || image.depth() == 64;
    const int channels =
        flat || image.format() == QImage::Format_Grayscale8 || image.format() == QImage::Format_Grayscale16 ? 1
        : image.hasAlphaChannel()                                                                           ? 4
                                                                                                            : 3;
    if (channels == 1)
        image.convertTo(deep ? QImage::Format_Grayscale16 : QImage::Format_Grayscale8);
    else
        image.convertTo(deep ? QImage::Format_RGBA64 : QImage::Format_RGBA8888);
    Shape shape{image.height(), image.width()};
    if (channels > 1)
        shape.push_back(channels);
    HostArray array = data::allocateArray({deep ? DType::U16 : DType::U8}, shape);
    const std::size_t kept = static_cast<std::size_t>(channels) * array.element.size();
    const std::size_t stored = image.depth() / 8;
    std::byte* next = array.data.data();
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x, next += kept)
            std::memcpy(next, image.constScanLine(y) + x * stored, kept);
    }
    return array;
}

/// The command line and remote workers read no images, so the set-up names a copy as an .npy file.
QString convertImage(const QString& path, bool flat)
{
    const HostArray array = readImage(path, flat);
    const QString folder = stateFolder() + "/images/" + qs(contentHash(data::encodeNpy(array)));
    QString copy = folder + '/' + QFileInfo(path).fileName() + ".npy";
    QDir().mkpath(folder);
    data::saveArray(copy.toStdString(), array);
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
    const QString suffix = QFileInfo(path).suffix().toLower();
    if (suffix == "png") {
        const KernelInfo* kernel = document->analysis()->kernel();
        const bool flat = kernel != nullptr && std::any_of(kernel->parameters.begin(), kernel->parameters.end(),
                                                           [&](const ParameterInfo& each) {
                                                               return each.name == argument && each.guessedRank == 2;
                                                           });
        bench.disk().post(
            document, {}, [path, flat] { return convertImage(path, flat); },
            [document, argument](const QString& copy) { useFile(*document, argument, copy, {}, true); });
    } else if (suffix == "npz") {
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
        useFile(*document, argument, path, {}, suffix != "npy");
    }
}
} // namespace ks::ui
