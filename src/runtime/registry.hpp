#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/immortal.hpp"
#include "records/definitions.hpp"
#include "runtime/command_service.hpp"
#include "runtime/context.hpp"

namespace warpwave::runtime {

// The runtime's slow-changing state; back ends never see it. Its mutex is taken before the
// recorder's, and is held while subscribers receive definitions.
struct Registry {
    using AudienceKey = std::tuple<std::vector<Subscriber*>, std::vector<Observer*>, Observer*>;
    struct Texts {
        std::unordered_map<std::string, TextId> ids;
        std::size_t bytes = 0;
    };
    struct Stacks {
        std::unordered_map<std::string, StackId> ids;  // by the bytes of what was captured
        std::map<records::Frame, FrameId> frames;      // the keys have no id
        std::size_t bytes = 0;
    };

    std::recursive_mutex mutex;
    std::vector<Context*> contexts;
    std::map<AudienceKey, Audience> audiences;
    std::vector<records::Operation> operations;
    std::vector<records::Agent> agents;
    std::map<records::Kernel, KernelId> kernels;  // the keys have no id
    std::size_t kernel_bytes = 0;
    std::uint32_t last_kernel_id = 0;
    Texts texts;
    std::uint32_t last_text_id = 0;
    Stacks stacks;
    std::uint32_t last_stack_id = 0;
    std::uint32_t last_frame_id = 0;
    std::map<ThreadId, std::string> thread_names;
    std::size_t thread_namings = 0;
    std::set<std::string> notices;
    std::vector<records::Counter> counters;
    std::set<CodeObjectId> stored_code;
    std::vector<records::Sampling> samplings;
    std::vector<CommandService*> services;  // set as the runtime starts, and read without the mutex
};

inline Registry& registry() { return immortal<Registry>(); }

// Works out who listens to one call. The registry must be locked.
void update_audiences(const records::Operation& operation);

void tell_tool_host(const records::Operation& operation);

// The registry must be locked.
void forget_texts();

// Gives a subscriber every definition made so far.
void replay_definitions(Subscriber& subscriber);

}  // namespace warpwave::runtime
