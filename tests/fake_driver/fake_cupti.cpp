// A CUPTI that refuses to start, with the code in FAKE_CUPTI_ERROR.
#include <cstdlib>

extern "C" __attribute__((visibility("default"))) int cuptiProfilerInitialize(void* /*parameters*/)
{
    const char* code = std::getenv("FAKE_CUPTI_ERROR");
    return code != nullptr ? static_cast<int>(std::strtol(code, nullptr, 10)) : 0;
}
