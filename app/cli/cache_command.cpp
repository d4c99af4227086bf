#include "app/cli/commands.h"
#include "app/cli/launch.h"

namespace ks::cli {
void useCache(const CommandLine& line, Outcome& outcome)
{
    api::Engine engine(onlyWorker(line));
    if (line.verb == Verb::CacheShow) {
        outcome.text = engine.cachedSource(line.key);
        return;
    }
    if (line.verb == Verb::CacheClear)
        engine.clearCache(line.key);
    outcome.cache = engine.cacheContents();
    outcome.listEntries = line.verb == Verb::CacheList;
}
} // namespace ks::cli
