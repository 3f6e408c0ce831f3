#include "analysis/in_order.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/distribution.hpp"
#include "trace/writer.hpp"

namespace warpwave::analysis {
namespace {

using Span =
    std::tuple<std::uint64_t, int, std::int64_t>;  // the start, the kind, and minus the end

struct Log final : OrderedVisitor {
    void on(const records::ApiCall& call) override {
        spans.emplace_back(call.start_ns, 0, -call.end_ns);
    }
    void on(const records::KernelDispatch& kernel) override {
        spans.emplace_back(kernel.work.start_ns, 1, -kernel.work.end_ns);
    }

    std::vector<Span> spans;
};

// Its blocks overlap at random, and some reach over the whole run.
std::vector<Span> write_shuffled(const std::string& path, std::mt19937& random) {
    Log all;
    trace::Writer writer(path);
    for (int block = 0; block < 30; ++block) {
        std::vector<records::ApiCall> calls;
        std::vector<records::KernelDispatch> kernels;
        const std::uint64_t base_ns = 1 + random() % 5000;
        for (auto left = 1 + random() % 100; left > 0; --left) {
            const std::uint64_t start_ns =
                random() % 50 == 0 ? 1 + random() % 5000 : base_ns + random() % 300;
            const std::uint64_t end_ns = start_ns + random() % 40;
            if (block % 2 == 0) all.on(calls.emplace_back(records::ApiCall{start_ns, end_ns}));
            if (block % 2 == 1)
                all.on(kernels.emplace_back(records::KernelDispatch{{start_ns, end_ns}}));
        }
        if (block % 2 == 0)
            writer.write_events(records::ApiCall::kind, std::as_bytes(std::span(calls)));
        if (block % 2 == 1)
            writer.write_events(records::KernelDispatch::kind, std::as_bytes(std::span(kernels)));
    }
    writer.close();
    std::ranges::sort(all.spans);
    return all.spans;
}

TEST(InOrder, GivesEachEventOnceByItsStartInAnyMemory) {
    const std::string path = testing::TempDir() + "in_order_" + std::to_string(getpid());
    std::mt19937 random(1);
    for (const std::size_t most_bytes : {1 << 30, 20'000, 0}) {
        const std::vector<Span> expected = write_shuffled(path, random);
        Log log;
        visit_in_order(Source(path), log, most_bytes);
        unlink(path.c_str());
        EXPECT_EQ(log.spans, expected) << most_bytes;
    }
}

TEST(Distribution, HasEveryQuantileToASixtyFourth) {
    std::mt19937_64 random(1);
    for (const std::size_t count : {1, 2, 30, 20'000}) {
        std::vector<std::uint64_t> durations;
        Distribution all;
        Distribution odd;
        for (std::size_t index = 0; index < count; ++index) {
            durations.push_back(random() >> random() % 64);
            (index % 2 == 0 ? all : odd).add(durations.back());
        }
        all.merge(odd);
        std::ranges::sort(durations);
        for (const double share : {0.01, 0.3, 0.5, 0.99, 1.0}) {
            const auto rank =
                static_cast<std::size_t>(std::ceil(share * static_cast<double>(count)));
            const auto exact_ns = static_cast<double>(durations[rank - 1]);
            EXPECT_NEAR(all.quantile_ns(share), exact_ns, exact_ns / 64) << count << " " << share;
        }
    }
}

}  // namespace
}  // namespace warpwave::analysis
