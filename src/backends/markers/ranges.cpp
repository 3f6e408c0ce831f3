#include "backends/markers/ranges.hpp"

#include <pthread.h>
#include <rocprofiler-sdk/marker/api_id.h>

#include <unordered_map>
#include <utility>

#include "base/immortal.hpp"
#include "runtime/definitions.hpp"
#include "runtime/range.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::markers {
namespace {

constexpr auto api = records::Api::marker_range;

// Spares a thread the runtime's lock for the texts that it keeps using.
class TextCache {
  public:
    TextId id_of(const char* message) {
        std::string_view text = message != nullptr ? message : "";
        text = text.substr(0, runtime::max_text_bytes + 1);
        if (const std::uint32_t epoch = runtime::text_epoch; epoch != epoch_) {
            for (auto& entry : entries_) entry.second = TextId::none;
            epoch_ = epoch;
        }
        auto& [known, id] = entries_[std::hash<std::string_view>{}(text) % entries_.size()];
        if (id == TextId::none || known != text) {
            id = TextId::none;
            known = text;
            id = runtime::define_text(text);
        }
        return id;
    }

  private:
    std::array<std::pair<std::string, TextId>, 64> entries_{};
    std::uint32_t epoch_ = 0;
};

// A range that someone listens to, or that names kernels.
struct OpenRange {
    explicit OpenRange(const char* given)
        : text(given != nullptr ? given : ""), message(given != nullptr ? text.c_str() : nullptr) {}

    const std::string text;
    const char* const message;
    std::shared_ptr<runtime::Range> traced;
};

struct Level {
    Domain domain;
    int depth;
    std::unique_ptr<OpenRange> range;
};

struct ThreadRanges {
    std::vector<Level> levels;  // of all domains, in the order of their opening
    TextCache texts;
};

// A key frees it, because a thread_local's destructor would run before the exit handlers.
constinit thread_local ThreadRanges* own_ranges [[gnu::tls_model("initial-exec")]] = nullptr;
constinit thread_local Domain current_domain [[gnu::tls_model("initial-exec")]] = nullptr;
pthread_key_t ranges_key;
bool has_ranges_key = false;

struct ProcessRanges {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, std::unique_ptr<OpenRange>> by_id;
    std::atomic<bool> was_used{false};
};

ProcessRanges& process_ranges() { return immortal<ProcessRanges>(); }

ThreadRanges& thread_ranges() {
    if (own_ranges == nullptr) {
        own_ranges = new ThreadRanges;
        if (has_ranges_key) pthread_setspecific(ranges_key, own_ranges);
    }
    return *own_ranges;
}

void release_thread_ranges(void* /*own*/) {
    const std::unique_ptr<ThreadRanges> ranges(std::exchange(own_ranges, nullptr));
    runtime::this_thread.kernel_label = nullptr;
    for (const Level& level : ranges->levels) {
        if (level.range != nullptr && level.range->traced != nullptr)
            level.range->traced->abandon();
    }
}

const runtime::Audience* audience_of(std::uint16_t operation) {
    return runtime::audience_of(runtime::Topic::marker_ranges, operation);
}

// Tools get the message itself.
TextId text_for(const runtime::Audience& audience, const char* message) {
    return audience.subscribers.empty() ? TextId::none : thread_ranges().texts.id_of(message);
}

void trace(OpenRange& range, const runtime::Audience& audience, std::uint16_t operation,
           std::uint64_t result) {
    range.traced = runtime::Range::open(audience, api, operation, arguments_of(range.message),
                                        text_for(audience, range.message));
    range.traced->set_result(result);
}

// Null if the domain has none.
Level* innermost_level() {
    if (own_ranges == nullptr) return nullptr;
    std::vector<Level>& levels = own_ranges->levels;
    for (std::size_t index = levels.size(); index-- > 0;) {
        if (levels[index].domain == current_domain) return &levels[index];
    }
    return nullptr;
}

void update_kernel_label() {
    if (!runtime::settings().renames_kernels) return;
    const std::vector<Level>& levels = own_ranges->levels;
    const OpenRange* const range = levels.empty() ? nullptr : levels.back().range.get();
    const bool has_name = range != nullptr && !range->text.empty();
    runtime::this_thread.kernel_label = has_name ? &range->text : nullptr;
}

}  // namespace

void prepare_ranges() {
    has_ranges_key = pthread_key_create(&ranges_key, release_thread_ranges) == 0;
    pthread_atfork([] { process_ranges().mutex.lock(); }, [] { process_ranges().mutex.unlock(); },
                   [] {
                       process_ranges().mutex.unlock();
                       // The child's trace has none of the texts.
                       if (own_ranges != nullptr) own_ranges->texts = {};
                   });
}

void report_mark(const char* message) {
    constexpr std::uint16_t operation = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxMarkA;
    const runtime::Audience* const audience = audience_of(operation);
    if (audience == nullptr) return;
    runtime::guarded([&] {
        runtime::report_instant(*audience, api, operation, arguments_of(message),
                                text_for(*audience, message));
    });
}

InDomain::InDomain(Domain domain) : outer_(std::exchange(current_domain, domain)) {}

InDomain::~InDomain() { current_domain = outer_; }

int thread_range_count() {
    const Level* const level = innermost_level();
    return level != nullptr ? level->depth + 1 : 0;
}

int open_thread_range(const char* message) {
    constexpr std::uint16_t operation = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxThreadRangeA;
    const int depth = thread_range_count();
    runtime::guarded([&] {
        Level& level = thread_ranges().levels.emplace_back(Level{current_domain, depth});
        const runtime::Audience* const audience = audience_of(operation);
        if (audience == nullptr && !runtime::settings().renames_kernels) return;
        level.range = std::make_unique<OpenRange>(message);
        update_kernel_label();
        if (audience != nullptr) trace(*level.range, *audience, operation, depth);
    });
    return depth;
}

int close_thread_range() {
    Level* const innermost = innermost_level();
    if (innermost == nullptr) return -1;
    const Level level = std::move(*innermost);
    std::vector<Level>& levels = own_ranges->levels;
    levels.erase(levels.begin() + (innermost - levels.data()));
    if (level.range != nullptr) {
        update_kernel_label();
        if (level.range->traced != nullptr) runtime::guarded([&] { level.range->traced->close(); });
    }
    return level.depth;
}

void open_process_range(std::uint64_t id, const char* message) {
    constexpr std::uint16_t operation = ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxProcessRangeA;
    const runtime::Audience* const audience = audience_of(operation);
    if (audience == nullptr) return;
    runtime::guarded([&] {
        auto range = std::make_unique<OpenRange>(message);
        trace(*range, *audience, operation, id);
        const std::lock_guard lock(process_ranges().mutex);
        process_ranges().was_used = true;
        process_ranges().by_id.emplace(id, std::move(range));
    });
}

void close_process_range(std::uint64_t id) {
    if (!process_ranges().was_used) return;
    runtime::guarded([&] {
        std::unique_lock lock(process_ranges().mutex);
        const auto entry = process_ranges().by_id.extract(id);
        lock.unlock();
        if (!entry.empty()) entry.mapped()->traced->close();
    });
}

}  // namespace warpwave::markers
