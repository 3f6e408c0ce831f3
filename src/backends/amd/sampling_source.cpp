// What an AMD GPU offers for PC sampling. Tools ask before HSA is up, so we ask the driver.
#include "backends/amd/sampling_source.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "backends/amd/rocr_sampling.hpp"
#include "backends/amd/sampler.hpp"
#include "base/file.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::amd {
namespace {

using records::SamplingMethod;
using records::SamplingUnit;
using sampling::Configuration;
using sampling::Refusal;
using Cause = Refusal::Cause;

// kfd_pc_sample_info and kfd_ioctl_pc_sample_args, which only AMD's own builds of the driver have.
struct Offer {
    std::uint64_t interval;  // of the sessions that there are
    std::uint64_t min_interval;
    std::uint64_t max_interval;
    std::uint64_t flags;
    std::uint32_t method;
    std::uint32_t unit;
};

struct Query {
    Offer* offers;
    std::uint32_t offer_count;
    std::uint32_t operation;
    std::uint32_t gpu_id;
    std::uint32_t session;
    std::uint32_t wants_all;  // or else only those in use, if any is
    std::uint32_t version;
};

constexpr unsigned long sampling_request = _IOWR('K', 0x85, Query);

// Nothing if the method or unit is newer than we are.
std::optional<Configuration> configuration_of(const Offer& offer) {
    constexpr std::array methods{SamplingMethod::host_trap, SamplingMethod::stochastic};
    constexpr std::array units{SamplingUnit::microseconds, SamplingUnit::cycles,
                               SamplingUnit::instructions};
    if (offer.method - 1 >= methods.size() || offer.unit >= units.size()) return std::nullopt;
    const SamplingUnit unit = units[offer.unit];
    const std::uint64_t usual = unit == SamplingUnit::microseconds ? 1000 : 1 << 20;
    // The driver's timer takes 32 bits, whatever it offers.
    const std::uint64_t longest = std::min<std::uint64_t>(offer.max_interval, UINT32_MAX);
    return Configuration{methods[offer.method - 1],
                         unit,
                         offer.min_interval,
                         std::max(offer.min_interval, std::min(usual, longest)),
                         longest,
                         (offer.flags & 1) != 0};
}

class Source final : public sampling::Source {
  public:
    explicit Source(const records::Agent& agent)
        : agent_(agent.id),
          architecture_(agent.name),
          gpu_id_(static_cast<std::uint32_t>(agent.kfd->numbers.at("gpu_id"))),
          layout_(sample_layout_of(agent.kfd->numbers.at("gfx_target_version"))) {}

    std::vector<Configuration> configurations() override {
        if (!layout_) {
            refuse(Cause::no_counters,
                   "that needs a gfx90a, gfx94x, gfx95x or gfx120x, and it is a " + architecture_);
        }
        std::vector<Configuration> offers;
        std::string obstacle = "its driver offers no method that this warpwave knows";
        for (const Offer& offer : ask_driver(true)) {
            std::optional<Configuration> configuration = configuration_of(offer);
            if (!configuration) continue;
            if (auto text = obstacle_in_rocr(*layout_, configuration->method); !text.empty()) {
                obstacle = std::move(text);
                continue;
            }
            if (const auto shared = interval_in_use(configuration->method)) {
                configuration->usual_interval = *shared;
            }
            offers.push_back(*configuration);
        }
        if (offers.empty()) refuse(Cause::no_counters, obstacle);
        // Stochastic samples are the better ones where we can read their snapshot.
        const SamplingMethod best =
            layout_ == SampleLayout::cdna ? SamplingMethod::host_trap : SamplingMethod::stochastic;
        std::ranges::stable_partition(offers, [=](const auto& one) { return one.method == best; });
        return offers;
    }

    std::unique_ptr<sampling::Sampler> open(sampling::Session& session) override {
        const records::Sampling& plan = session.plan();
        if (const auto shared = interval_in_use(plan.method); shared && shared != plan.interval) {
            refuse(Cause::busy, "another process samples it at an interval of " +
                                    std::to_string(*shared) + "; use the same, or wait for that");
        }
        if (plan.method == SamplingMethod::stochastic && layout_ == SampleLayout::cdna) {
            runtime::warn(
                "AMD has not published the snapshot of a " + architecture_ +
                ", so its stochastic samples have no issue state, instruction type, stall "
                "reason or wave count, and invalid ones are not told apart");
        }
        return open_sampler(session, layout_.value());
    }

  private:
    [[noreturn]] void refuse(Cause cause, const std::string& reason) const {
        throw Refusal(cause, runtime::name_of_agent(agent_) + " cannot be sampled: " + reason);
    }

    [[noreturn]] void refuse_for(int error) const {
        if (error == EBUSY) refuse(Cause::busy, "a debugger has it; run without that");
        if (error == EINVAL || error == ENOTTY || error == EOPNOTSUPP) {
            refuse(Cause::old_driver,
                   "this amdgpu driver has no PC sampling for it; install that of a recent ROCm");
        }
        refuse(Cause::no_counters, "the amdgpu driver answers: " + describe_errno(error));
    }

    std::vector<Offer> ask_driver(bool wants_all) const {
        constexpr std::uint32_t most_offers = 16;
        constexpr std::uint32_t first_without_hang = 3;  // on gfx94x; 0.3 in the driver's own log
        const ErrnoGuard errno_guard;
        const int descriptor = ::open("/dev/kfd", O_RDWR | O_CLOEXEC);
        if (descriptor < 0) refuse(Cause::no_counters, "/dev/kfd: " + describe_errno(errno));
        const File driver(descriptor, "/dev/kfd");
        std::vector<Offer> offers(most_offers);
        Query query{offers.data(), most_offers, 0, gpu_id_, 0, wants_all ? 1U : 0U, 0};
        if (ioctl(descriptor, sampling_request, &query) != 0) refuse_for(errno);
        if (architecture_ != "gfx90a" && query.version < first_without_hang) refuse_for(EOPNOTSUPP);
        offers.resize(std::min(query.offer_count, most_offers));
        return offers;
    }

    // All processes that use a method on one GPU must agree on its interval.
    std::optional<std::uint64_t> interval_in_use(SamplingMethod method) const {
        for (const Offer& offer : ask_driver(false)) {
            const std::optional<Configuration> known = configuration_of(offer);
            if (offer.interval != 0 && known && known->method == method) return offer.interval;
        }
        return std::nullopt;
    }

    const AgentId agent_;
    const std::string architecture_;
    const std::uint32_t gpu_id_;
    const std::optional<SampleLayout> layout_;
};

}  // namespace

void add_sampling_source(const records::Agent& agent) {
    sampling::add_source(agent.id, *new Source(agent));
}

}  // namespace warpwave::amd
