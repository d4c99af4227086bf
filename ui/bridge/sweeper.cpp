#include "ui/bridge/sweeper.h"

#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"

namespace ks::ui {
namespace {
/// The chosen device first. A second card of one machine needs a worker of its own, so it comes with no engine.
std::vector<Device> likeDevices(const Devices& devices)
{
    std::vector<Device> chosen{devices.current()};
    for (Device device : devices.all()) {
        const Device& first = chosen.front();
        if (!device.isGpu() || device.info.name != first.info.name ||
            (device.remote == first.remote && device.info.id == first.info.id))
            continue;
        if (std::any_of(chosen.begin(), chosen.end(),
                        [&device](const Device& taken) { return taken.engine == device.engine; })) {
            if (!device.remote.isEmpty())
                continue;
            device.engine = std::make_shared<api::Engine>();
        }
        chosen.push_back(std::move(device));
    }
    return chosen;
}
} // namespace

Sweeper::Sweeper(Workbench& bench) : m_bench(bench) {}

int Sweeper::finishedPoints() const
{
    return static_cast<int>(std::count_if(m_sweep.points.begin(), m_sweep.points.end(),
                                          [](const api::SweepPoint& point) { return point.record.has_value(); }));
}

void Sweeper::start(const std::vector<api::SweepAxis>& axes)
{
    if (!m_bench.runner().confirmFields())
        return;
    const auto plan = [request = m_bench.document().request(), axes](const Task&) {
        const SharedAnalysis analysis = analyse(request);
        return api::planSweep(analysis->source, analysis->setup, axes);
    };
    m_bench.runner().start("Planning the sweep", plan,
                           [this, document = QPointer(&m_bench.document())](api::Sweep sweep) {
                               m_sweep = std::move(sweep);
                               m_document = document;
                               announce(Aspect::Sweep);
                               resume();
                           });
}

void Sweeper::present(api::Sweep sweep, Document* document)
{
    if (m_bench.runner().isBusy())
        return;
    m_sweep = std::move(sweep);
    m_document = document;
    announce(Aspect::Sweep);
}

void Sweeper::resume()
{
    Runner& runner = m_bench.runner();
    if (runner.isBusy())
        return;
    const std::vector<Device> devices = likeDevices(m_bench.devices());
    for (const Device& device : devices)
        runner.forgetArrays(*device.engine);
    const auto sweepRunner = std::make_shared<api::SweepRunner>();
    const auto work = [this, sweepRunner, devices, planned = m_sweep,
                       coldCache = runner.profileOptions().coldCache](const Task& task) {
        api::Sweep sweep = planned;
        std::vector<api::SweepLane> lanes;
        lanes.reserve(devices.size());
        for (const Device& device : devices)
            lanes.push_back({device.engine.get(), device.info.id});
        api::SweepOptions options;
        options.profile.coldCache = coldCache;
        options.onPoint = [this, &task, total = static_cast<double>(sweep.points.size())](
                              int index, const api::SweepPoint& point, int finished) {
            task.progress("Sweeping", finished / total);
            QMetaObject::invokeMethod(
                this, [this, index, point] { takePoint(index, point); }, Qt::QueuedConnection);
        };
        sweepRunner->run(sweep, lanes, options);
        return sweep;
    };
    const auto done = [this](api::Sweep sweep) {
        m_sweep = std::move(sweep);
        announce(Aspect::Sweep | Aspect::Run);
    };
    runner.start("Sweeping", work, done, {}, [sweepRunner] { sweepRunner->stop(); });
}

void Sweeper::announce(Aspects aspects)
{
    ++m_revision;
    emit m_bench.changed(aspects);
}

void Sweeper::takePoint(int index, const api::SweepPoint& point)
{
    m_sweep.points[index] = point;
    if (point.record)
        m_bench.session().record([record = *point.record] { return record; });
    announce(Aspect::Sweep);
}

void Sweeper::apply(int point)
{
    if (!m_document)
        return;
    const auto work = [source = m_document->source(), setup = m_document->setup(), chosen = m_sweep.points[point]] {
        return api::applyPoint(source, setup, chosen);
    };
    m_bench.frontEnd().post(m_document, {}, work,
                            [this, document = m_document, before = m_document->source().text](api::SweepChoice choice) {
                                if (document->source().text != before)
                                    return;
                                m_bench.setCurrent(*document);
                                document->replaceText(std::move(choice.text));
                                document->editSetup([&choice](Setup& setup) { setup = choice.setup; });
                            });
}
} // namespace ks::ui
