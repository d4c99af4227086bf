#include "tests/arrays/harness.h"

#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/elements.h"
#include "core/sim/simulate.h"
#include "tests/support/paths.h"

#include <QTemporaryDir>
#include <cstring>
#include <numeric>

namespace ks::test {
namespace {
std::string scratchPath(const std::string& name)
{
    static const QTemporaryDir folder;
    return folder.filePath(QString::fromStdString(name)).toStdString();
}

QString listDiagnostics(const Diagnostics& diagnostics)
{
    QString text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += QString::fromStdString(formatDiagnostic(diagnostic)) + '\n';
    return text;
}

template <class T>
HostArray hostArray(DType dtype, const Shape& shape, const std::vector<T>& items)
{
    const auto bytes = std::as_bytes(std::span(items));
    return {{dtype}, shape, Order::C, {bytes.begin(), bytes.end()}};
}
} // namespace

ArrayLayout Viewed::layout() const
{
    return data::applyView(denseLayout(array.shape, array.order), view);
}

HostArray arrayOf(DType dtype, const Shape& shape, const Values& values)
{
    if (isComplex(dtype))
        return data::convertArray(hostArray(DType::C128, shape, values), dtype);
    std::vector<double> reals;
    for (const std::complex<double>& value : values)
        reals.push_back(value.real());
    const HostArray real = hostArray(DType::F64, shape, reals);
    // By way of int64, so that a narrow integer wraps.
    return data::convertArray(isInteger(dtype) ? data::convertArray(real, DType::I64) : real, dtype);
}

HostArray randomArray(Dice& dice, DType dtype, const Shape& shape, int limit)
{
    Values values(elementCount(shape));
    for (std::complex<double>& value : values)
        value = {static_cast<double>(dice.below(limit)), static_cast<double>(dice.below(limit))};
    return arrayOf(dtype, shape, values);
}

Viewed randomView(Dice& dice, DType dtype, const Shape& shape, int limit)
{
    std::vector<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    const bool permuted = dice.below(3) == 0;
    for (std::size_t axis = 1; permuted && axis < order.size(); ++axis)
        std::swap(order[axis], order[dice.below(static_cast<int>(axis) + 1)]);
    const bool sliced = dice.below(3) == 0;
    Shape stored(shape.size());
    std::string transpose;
    std::string slices;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const int step = sliced ? dice.among({1, 1, 1, 2, -1}) : 1;
        const int start = sliced && step > 0 ? dice.among({0, 1, 3, 4}) : 0;
        const std::int64_t stop = start + shape[axis] * std::abs(step);
        stored[order[axis]] = stop + (sliced && step > 0 ? dice.among({0, 1, 4}) : 0);
        transpose += (axis > 0 ? "," : "") + std::to_string(order[axis]);
        slices += axis > 0 ? "," : "";
        slices += step < 0 ? "::-1" : std::to_string(start) + ":" + std::to_string(stop) + ":" + std::to_string(step);
    }
    return {randomArray(dice, dtype, stored, limit),
            shape.empty() ? "" : ".transpose(" + transpose + ")[" + slices + "]"};
}

Values valuesOf(const Viewed& viewed, const Shape& shape)
{
    const ArrayLayout layout = viewed.layout();
    Values values(elementCount(shape));
    for (std::int64_t position = 0; position < std::ssize(values); ++position) {
        std::int64_t offset = layout.offset;
        std::int64_t rest = position;
        for (std::size_t back = 1; back <= layout.shape.size(); rest /= shape[shape.size() - back++]) {
            const std::size_t axis = layout.shape.size() - back;
            offset += layout.shape[axis] == 1 ? 0 : rest % layout.shape[axis] * layout.strides[axis];
        }
        values[position] = data::elementAsComplex(viewed.array, offset);
    }
    return values;
}

QString difference(const HostArray& got, const HostArray& expected, double rtol)
{
    const auto type = [](const HostArray& array) {
        return QString::fromStdString(data::formatElementType(array.element) + formatShape(array.shape));
    };
    if (type(got) != type(expected))
        return "got " + type(got) + ", expected " + type(expected);
    const data::Comparison comparison = data::compareArrays(got, expected, {rtol, 0});
    return comparison.matches() ? QString() : QString::fromStdString(data::describe(comparison));
}

Call::Call(const std::string& source)
    : m_source{scratchPath("kernel.py"),
               "import math, cupy; from numba import cuda, vectorize, guvectorize, float32\n" + source}
{
}

Call& Call::with(const std::string& name, const std::string& value)
{
    setup.arguments.push_back(data::parseArgument(name, value));
    return *this;
}

Call& Call::with(const std::string& name, const Viewed& viewed)
{
    static int files = 0;
    const std::string path = scratchPath(std::to_string(++files) + ".npy");
    data::saveArray(path, viewed.array);
    setup.arguments.push_back({.name = name, .contents = Contents::File, .path = path, .view = viewed.view});
    return *this;
}

const api::Translation& Call::translate(const api::TranslateOptions& options)
{
    return translation = api::translate(m_source, setup, options);
}

QString Call::run(bool onGpu)
{
    if (translate().fault != Fault::None)
        return listDiagnostics(translation.diagnostics);
    QString problems;
    if (onGpu) {
        const RunReport report = sharedEngine().run(translation, {.device = "cuda:0"});
        problems = report.hasResults ? "" : "no results: " + listDiagnostics(report.diagnostics);
        for (int index = 0; report.hasResults && index < std::ssize(translation.plan.buffers); ++index) {
            if (!translation.plan.buffers[index].scratch)
                m_results[translation.plan.buffers[index].name] = sharedEngine().fetch(index, Stage::After);
        }
    } else {
        problems = simulateChecked(translation.plan, m_results, meant);
    }
    return problems.isEmpty() ? problems : problems + QString::fromStdString(translation.strategy);
}

QString Call::diagnostic(const std::string& code)
{
    for (const Diagnostic& found : translate().diagnostics) {
        if (found.code == code)
            return listDiagnostics({found});
    }
    return "none: " + QString::number(translation.diagnostics.size()) + " others" +
           (translation.diagnostics.empty() ? "" : QString::fromStdString(", " + translation.diagnostics[0].code));
}

QString simulateChecked(const LaunchPlan& plan, std::map<std::string, HostArray>& buffers, std::string_view meant)
{
    std::vector<std::span<std::byte>> memory;
    for (const Buffer& buffer : plan.buffers) {
        HostArray& array = buffers[buffer.name] = *data::materialise(buffer);
        if (buffer.intent == Intent::Out && !buffer.scratch)
            std::fill(array.data.begin(), array.data.end(), std::byte{0x55});
        memory.emplace_back(array.data);
    }
    sim::Outcome outcome = sim::simulate(plan, memory, {.findFaults = true});
    std::erase_if(outcome.diagnostics, [meant](const Diagnostic& found) { return found.code == meant; });
    return (outcome.finished ? "" : "did not finish: ") + listDiagnostics(outcome.diagnostics);
}

api::Engine& sharedEngine()
{
    static const bool configured = qputenv("KSMITH_WORKER", programPath("ksmith-worker").c_str()) &&
                                   qputenv("KSMITH_CACHE_DIR", scratchPath("cache").c_str());
    Q_UNUSED(configured)
    static api::Engine engine;
    return engine;
}

bool hasGpu()
{
    static const bool found = sharedEngine().device("auto").id != "sim";
    return found;
}

bool hasCompiler()
{
    static const bool found = !sharedEngine().machine().nvrtcVersion.empty();
    return found;
}

QString compileProblems(const api::Translation& translation)
{
    if (translation.fault != Fault::None)
        return listDiagnostics(translation.diagnostics);
    return listDiagnostics(sharedEngine().compile(translation).diagnostics);
}

bool OnBothDevices::onGpu()
{
    QFETCH_GLOBAL(bool, gpu);
    return gpu;
}

void OnBothDevices::initTestCase_data()
{
    QTest::addColumn<bool>("gpu");
    QTest::newRow("sim") << false;
    QTest::newRow("gpu") << true;
}

void OnBothDevices::init()
{
    if (onGpu() && !hasGpu())
        QSKIP("there is no GPU");
}
} // namespace ks::test
