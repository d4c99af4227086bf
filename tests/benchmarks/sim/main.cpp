// bench_sim [PYTHON]: the simulator's speed and memory. With a Python that has Numba, it times Numba's simulator too.
// Times are the least of several runs, in processor time over all threads, so other work on the machine matters little.
#include "core/data/source_file.h"
#include "tests/sim/harness.h"
#include "tests/support/paths.h"

#include <QProcess>
#include <chrono>
#include <ctime>
#include <fmt/format.h>
#include <fstream>
#include <malloc.h>
#include <thread>
#include <unistd.h>
#include <utility>

using namespace ks;

namespace {
constexpr int kSide = 1024;
const CheckOptions kFullCheck{.findFaults = true, .countCosts = true};

std::string kernelsPath()
{
    return test::sourcePath("tests/benchmarks/sim/kernels.py");
}

double residentBytes()
{
    double total = 0;
    double resident = 0;
    std::ifstream("/proc/self/statm") >> total >> resident;
    return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

struct Times {
    double processor = 1e300;
    double wall = 1e300;
};

template <class F>
Times leastMilliseconds(F work)
{
    Times least;
    double spent = 0;
    for (int round = 0; round < 3 || spent < 300; ++round) {
        const auto wallStart = std::chrono::steady_clock::now();
        const std::clock_t start = std::clock();
        work();
        const std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - wallStart;
        least = {std::min(least.processor, 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC),
                 std::min(least.wall, wall.count())};
        spent += wall.count();
    }
    return least;
}

class Workload {
public:
    Workload(const char* kernel, std::vector<std::string> arguments, const char* grid, const char* block)
        : m_plan(test::planOf({.source = data::loadSource(kernelsPath()).source.text,
                               .arguments = std::move(arguments),
                               .grid = grid,
                               .block = block,
                               .kernel = kernel})),
          m_memory(test::deviceMemory(m_plan)), m_spans(m_memory.begin(), m_memory.end())
    {
    }

    void run(const CheckOptions& check, const sim::Control& control = {}) const
    {
        const sim::Outcome outcome = sim::simulate(m_plan, m_spans, check, control);
        if (!outcome.finished || !outcome.diagnostics.empty())
            throw std::runtime_error("a benchmark's kernel is at fault");
    }

    [[nodiscard]] Times time(const CheckOptions& check = {}, const sim::Control& control = {}) const
    {
        return leastMilliseconds([&] { run(check, control); });
    }

    /// The most that a checked run adds to the process's resident memory, as a multiple of the data.
    [[nodiscard]] double checkingMemory() const
    {
        double bytes = 0;
        for (const Bytes& buffer : m_memory)
            bytes += static_cast<double>(buffer.size());
        const double before = residentBytes();
        double peak = before;
        std::jthread watcher([&peak](const std::stop_token& token) {
            for (; !token.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(200)))
                peak = std::max(peak, residentBytes());
        });
        run(kFullCheck);
        watcher = {};
        return (peak - before) / bytes;
    }

    [[nodiscard]] const Bytes& memory(int buffer) const { return m_memory[buffer]; }

private:
    LaunchPlan m_plan;
    std::vector<Bytes> m_memory;
    std::vector<std::span<std::byte>> m_spans;
};

[[gnu::noinline]] void nativeMandelbrot(std::vector<int>& out, int limit)
{
    for (int y = 0; y < kSide; ++y) {
        for (int x = 0; x < kSide; ++x) {
            const double cr = -2.0 + 3.0 * x / kSide;
            const double ci = -1.5 + 3.0 * y / kSide;
            double zr = 0;
            double zi = 0;
            int steps = 0;
            for (; steps < limit && zr * zr + zi * zi <= 4.0; ++steps)
                zi = 2.0 * std::exchange(zr, zr * zr - zi * zi + cr) * zi + ci;
            out[y * kSide + x] = steps;
        }
    }
}

void compareWithNumba(const char* python)
{
    QList<QByteArray> peer;
    if (python) {
        qputenv("NUMBA_ENABLE_CUDASIM", "1");
        QProcess process;
        process.setProcessChannelMode(QProcess::ForwardedErrorChannel);
        process.start(python, {QString::fromStdString(kernelsPath())});
        process.waitForFinished(-1);
        peer = process.readAllStandardOutput().simplified().split(' ');
    }
    const auto row = [&peer](const char* name, int index, const Workload& workload) {
        const double ours = workload.time().processor;
        fmt::print("{:<22}{:9.3f} ms", name, ours);
        if (peer.size() == 2)
            fmt::print("; Numba's simulator {:.0f} ms, {:.0f} times as long (target: 1000)\n", peer[index].toDouble(),
                       peer[index].toDouble() / ours);
        else
            fmt::print("; Numba's simulator was not run\n");
    };
    row("saxpy 16,384", 0, {"saxpy", {"a=float32:2", "x=float32[16384]:ones", "y=float32[16384]:ones"}, "64", "256"});
    row("matmul 32 x 32", 1,
        {"matmul", {"a=float32[32,32]:ones", "b=float32[32,32]:ones", "c=float32[32,32]:zeros"}, "2,2", "16,16"});
}

void compareWithNative(const Workload& mandelbrot)
{
    std::vector<int> expected(kSide * kSide);
    const double native = leastMilliseconds([&] { nativeMandelbrot(expected, 256); }).processor;
    const double baseline = mandelbrot.time({}, {.wideVectors = false}).processor;
    const Times ours = mandelbrot.time();
    int differing = 0;
    for (std::size_t pixel = 0; pixel < expected.size(); ++pixel)
        differing +=
            std::memcmp(&expected[pixel], &mandelbrot.memory(0)[pixel * sizeof(int)], sizeof(int)) != 0 ? 1 : 0;
    fmt::print("{:<22}{:9.0f} ms ({:.0f} ms on the clock; {:.0f} ms with baseline instructions; {} pixels differ); "
               "scalar C++ {:.0f} ms, ratio {:.2f} (target: 3)\n",
               "Mandelbrot 1024 x 1024", ours.processor, ours.wall, baseline, differing, native,
               ours.processor / native);
}

void compareChecked(const char* name, const Workload& workload)
{
    const double memory = workload.checkingMemory();
    const double plain = workload.time().processor;
    const double checked = workload.time(kFullCheck).processor;
    fmt::print(
        "{:<22}{:9.1f} ms; checked {:7.1f} ms, ratio {:4.1f}; extra memory {:4.1f} times the data (targets: 10)\n",
        name, plain, checked, checked / plain, memory);
}
} // namespace

int main(int argc, char** argv)
{
    mallopt(M_MMAP_THRESHOLD, 1 << 20); // Otherwise freed memory stays resident, and hides the next run's.
    compareWithNumba(argc > 1 ? argv[1] : nullptr);
    const Workload mandelbrot("mandelbrot", {"out=int32[1024,1024]:zeros", "limit=256"}, "32,128", "32,8");
    compareWithNative(mandelbrot);
    compareChecked("Mandelbrot 1024 x 1024", mandelbrot);
    compareChecked("saxpy 4 M",
                   {"saxpy", {"a=float32:2", "x=float32[4194304]:ones", "y=float32[4194304]:ones"}, "16384", "256"});
    compareChecked("saxpy 16 M",
                   {"saxpy", {"a=float32:2", "x=float32[16777216]:ones", "y=float32[16777216]:ones"}, "65536", "256"});
    compareChecked("matmul 512 x 512",
                   {"matmul",
                    {"a=float32[512,512]:ones", "b=float32[512,512]:ones", "c=float32[512,512]:zeros out"},
                    "32,32",
                    "16,16"});
    compareChecked("stencil 2048 x 2048",
                   {"stencil", {"a=float32[2048,2048]:ones", "out=float32[2048,2048]:zeros"}, "64,256", "32,8"});
    compareChecked("histogram 4 M",
                   {"histogram", {"values=int32[4194304]:uniform", "bins=int32[100]:zeros"}, "16384", "256"});
    compareChecked("block sum 4 M",
                   {"block_sum", {"x=float32[4194304]:ones", "sums=float32[16384]:zeros out"}, "16384", "256"});
    compareChecked("spin lock 16,384",
                   {"locked_count", {"lock=int32[1]:zeros", "total=int32[16384]:zeros"}, "64", "256"});
    compareChecked("bytes in place 16 M", {"brighten", {"image=uint8[16777216]:uniform"}, "65536", "256"});
}
