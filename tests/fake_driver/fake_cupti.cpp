// A CUPTI that refuses to start, with the code in FAKE_CUPTI_ERROR.
#include <cstdlib>
#include <dlfcn.h>

extern "C" __attribute__((visibility("default"))) int cuptiProfilerInitialize(void* /*parameters*/)
{
    // Like the real one, it looks for its other half by name alone.
    if (dlopen("libnvperf_host.so", RTLD_NOW | RTLD_NOLOAD) == nullptr)
        return 15;
    const char* code = std::getenv("FAKE_CUPTI_ERROR");
    return code != nullptr ? static_cast<int>(std::strtol(code, nullptr, 10)) : 0;
}
