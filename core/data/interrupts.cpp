#include "core/data/interrupts.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <unistd.h>

namespace ks::data {
namespace {
std::atomic<int> pendingSignal = 0;
std::mutex deferralMutex;
int deferrals = 0;

void rememberSignal(int number)
{
    pendingSignal = number;
}

void replaceHandlers(void (*from)(int), void (*to)(int))
{
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        struct sigaction action = {};
        if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler != from)
            continue;
        action.sa_handler = to;
        action.sa_flags = SA_RESTART;
        ::sigaction(number, &action, nullptr);
    }
}
} // namespace

DeferredInterrupts::DeferredInterrupts()
{
    const std::lock_guard lock(deferralMutex);
    if (deferrals++ == 0)
        replaceHandlers(SIG_DFL, rememberSignal);
}

DeferredInterrupts::~DeferredInterrupts()
{
    const std::lock_guard lock(deferralMutex);
    if (--deferrals > 0)
        return;
    replaceHandlers(rememberSignal, SIG_DFL);
    if (const int number = pendingSignal.exchange(0); number != 0)
        ::kill(::getpid(), number);
}

bool DeferredInterrupts::pending()
{
    return pendingSignal != 0;
}
} // namespace ks::data
