// Tuning a served kernel. Its first launch is tuned on that launch's own arrays, and the result serves each later
// launch that has the same grid, shapes and numbers.
#include "core/base/hash.h"
#include "core/device/device.h"
#include "core/plan/translate.h"
#include "core/record/served_device.h"

namespace ks::record {
void ServedDevice::tune(int number, const std::vector<worker::Place>& places)
{
    const Untuned untuned = std::exchange(m_plans.at(number).untuned, std::nullopt).value_or(Untuned());
    const std::shared_ptr<const LaunchPlan> written = m_plans.at(number).plan;
    Setup setup = untuned.setup;
    flush();
    for (std::size_t i = 0; i < places.size() && !m_failure; ++i) {
        const Buffer& buffer = written->buffers[i];
        queue({worker::Operation::Kind::Read, 0, device::byteSize(buffer), {places[i]}}, {});
        const auto array = std::make_shared<HostArray>(HostArray{buffer.element, buffer.shape, buffer.order, flush()});
        const std::string hash = contentHash({reinterpret_cast<const char*>(array->data.data()), array->data.size()});
        for (Argument& argument : setup.arguments) {
            if (argument.name == buffer.name || argument.shares == buffer.name) {
                argument.contents = Contents::File;
                argument.computed = {array, hash};
            }
        }
    }
    if (m_failure)
        return;
    setup.schedule = m_chooseSchedule(untuned.source, setup);
    Setup scheduled = untuned.setup;
    scheduled.schedule = setup.schedule;
    Translation translation = planning::translate(untuned.source, scheduled, untuned.options);
    if (translation.fault == Fault::None && translation.schedule.applied != Schedule())
        m_plans[tunedNumber(number)] = {m_plans.at(number).specialisation,
                                        std::make_shared<LaunchPlan>(std::move(translation.plan))};
}

void ServedDevice::useTuned(worker::Operation& operation)
{
    const int number = operation.number;
    const LaunchPlan& written = *m_plans.at(number).plan;
    const Launch& first = written.launches.at(0);
    const std::optional<Launch>& launch = operation.launch;
    bool same = launch && launch->grid == first.grid && launch->block == first.block &&
                launch->sharedBytes == first.sharedBytes && launch->arguments == first.arguments;
    for (std::size_t i = 0; same && i < operation.places.size(); ++i) {
        const auto block = m_blocks.find(operation.places[i].allocation);
        same = block != m_blocks.end() && block->second.bytes >= device::byteSize(written.buffers[i]);
    }
    if (same && m_plans.at(number).untuned)
        tune(number, operation.places);
    if (same && m_plans.contains(tunedNumber(number))) {
        operation.number = tunedNumber(number);
        operation.launch.reset();
    }
}
} // namespace ks::record
