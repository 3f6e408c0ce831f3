// The entry point that NVTX calls in the library that NVTX_INJECTION64_PATH names, once for each
// library that uses NVTX. Its marks and ranges become ROCTx calls.
//
// If the user had an injection too, that gets every call first, and the program gets its results.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>

#include "backends/markers/nvtx_interface.hpp"
#include "backends/markers/ranges.hpp"
#include "backends/markers/tables.hpp"
#include "base/immortal.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::markers::nvtx {
namespace {

constexpr char default_domain = 0;

struct Names {
    Names() {
        constexpr auto unlock = [] { immortal<Names>().mutex.unlock(); };
        pthread_atfork([] { immortal<Names>().mutex.lock(); }, unlock, unlock);
    }

    std::mutex mutex;
    std::unordered_set<std::string> all;  // our handle for a name is its address here
    // What the other injection's results stand for.
    std::unordered_map<Handle, Handle> our_handles;
    std::unordered_map<RangeId, RangeId> our_range_ids;
};

Names& names() { return immortal<Names>(); }

std::atomic<bool> has_other_injection{false};

template <typename Value>
auto& translations() {
    if constexpr (std::is_same_v<Value, Handle>) {
        return names().our_handles;
    } else {
        return names().our_range_ids;
    }
}

template <typename Value>
Value ours(Value given) {
    if (!has_other_injection) return given;
    const std::lock_guard lock(names().mutex);
    const auto found = translations<Value>().find(given);
    if (found == translations<Value>().end()) return {};
    const Value value = found->second;
    if (std::is_same_v<Value, RangeId>) translations<Value>().erase(found);
    return value;
}

std::string to_utf8(std::wstring_view wide) {
    std::string text;
    for (char32_t code : wide) {
        if (code > 0x10ffff) code = 0xfffd;
        const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text += static_cast<char>((more == 0 ? 0 : 0xff80 >> more) | code >> 6 * more);
        for (int left = more - 1; left >= 0; --left) {
            text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
        }
    }
    return text;
}

// Any of NVTX's forms of a message, as UTF-8 or null.
class Message {
  public:
    explicit Message(const char* narrow) : text_(narrow) {}
    explicit Message(const wchar_t* wide) { convert(wide); }
    explicit Message(const Attributes* attributes) {
        if (attributes == nullptr || attributes->size < sizeof(Attributes)) return;
        const void* const message = attributes->message;
        switch (attributes->message_type) {
            case MessageType::wide:
                convert(static_cast<const wchar_t*>(message));
                break;
            case MessageType::narrow:
                text_ = static_cast<const char*>(message);
                break;
            case MessageType::registered:
                text_ = static_cast<const char*>(ours(message));
                break;
            default:
                break;
        }
    }
    Message(const Message&) = delete;
    Message& operator=(const Message&) = delete;

    const char* text() const { return text_; }

  private:
    void convert(const wchar_t* wide) {
        if (wide != nullptr)
            runtime::guarded([&] { text_ = (converted_ = to_utf8(wide)).c_str(); });
    }

    std::string converted_;
    const char* text_ = nullptr;
};

template <typename Form>
void mark_in(Handle /*domain*/, Form message) {
    tables().core.roctxMarkA_fn(Message(message).text());
}

template <typename Form>
RangeId start_in(Handle /*domain*/, Form message) {
    return tables().core.roctxRangeStartA_fn(Message(message).text());
}

void end_in(Handle /*domain*/, RangeId id) { tables().core.roctxRangeStop_fn(ours(id)); }

template <typename Form>
int push_in(Handle domain, Form message) {
    const auto function = tables().core.roctxRangePushA_fn;
    const InDomain in_domain(domain != nullptr ? domain : &default_domain);
    return function(Message(message).text());
}

int pop_in(Handle domain) {
    const auto function = tables().core.roctxRangePop_fn;
    const InDomain in_domain(domain != nullptr ? domain : &default_domain);
    return function();
}

// Serves for domains as well as strings.
template <typename Form>
Handle handle_in(Handle /*domain*/, Form name) {
    const Message message(name);
    Handle handle = nullptr;
    runtime::guarded([&] {
        const std::lock_guard lock(names().mutex);
        if (message.text() != nullptr) handle = names().all.insert(message.text()).first->c_str();
    });
    return handle;
}

template <auto function, typename... Arguments>
auto without_domain(Arguments... arguments) {
    return function(nullptr, arguments...);
}

// Our function for one slot, and the other injection's.
template <Slot slot, auto function>
struct Hook;

template <Slot slot, typename Result, typename... Arguments, Result (*function)(Arguments...)>
struct Hook<slot, function> {
    static inline std::atomic<decltype(function)> other{nullptr};

    static Result call_both(Arguments... arguments) {
        const auto other_function = other.load();
        if constexpr (std::is_void_v<Result> || std::is_same_v<Result, int>) {
            if (other_function != nullptr) other_function(arguments...);
            return function(arguments...);
        } else {
            const Result theirs =
                other_function != nullptr ? other_function(arguments...) : Result{};
            const Result own = function(arguments...);
            const Result given = theirs != Result{} ? theirs : own;
            runtime::guarded([&] {
                const std::lock_guard lock(names().mutex);
                translations<Result>()[given] = own;
            });
            return given;
        }
    }
};

// One library's pointers to NVTX's functions.
class Slots {
  public:
    explicit Slots(const Callbacks& callbacks) : callbacks_(callbacks) {}

    // Until they are filled, they hold stubs of NVTX's own, which we must not call.
    void start_other_injection(GetExportTable get_table) {
        const std::string path = environment_variable(records::other_nvtx_injection_variable);
        if (path.empty()) return;
        void* const library = dlopen(path.c_str(), RTLD_LAZY);
        void* const entry =
            library != nullptr ? dlsym(library, "InitializeInjectionNvtx2") : nullptr;
        if (entry == nullptr) {
            return print_message(std::string("cannot start NVTX_INJECTION64_PATH: ") + dlerror());
        }
        for (const Module module : {Module::core, Module::domains}) {
            for (unsigned index = 1; Function* const place = find({module, index}); ++index) {
                stubs_.insert(*place);
            }
        }
        is_shared_ = reinterpret_cast<int (*)(GetExportTable)>(entry)(get_table) != 0;
        if (is_shared_) has_other_injection = true;
    }

    template <Slot slot, auto function>
    void fill() const {
        Function* const place = find(slot);
        if (place == nullptr) return;
        if (is_shared_ && !stubs_.contains(*place)) {
            Hook<slot, function>::other = reinterpret_cast<decltype(function)>(*place);
        }
        *place = reinterpret_cast<Function>(has_other_injection ? Hook<slot, function>::call_both
                                                                : function);
    }

  private:
    // The list ends with a null. Some releases count its unused first element, and some do not.
    Function* find(Slot slot) const {
        Function** places = nullptr;
        unsigned count = 0;
        const bool has_module = callbacks_.get_slots(slot.module, &places, &count) != 0;
        return has_module && slot.index <= count ? places[slot.index] : nullptr;
    }

    const Callbacks& callbacks_;
    std::unordered_set<Function> stubs_;
    bool is_shared_ = false;
};

template <typename Form, Slot mark, Slot start, Slot push>
void fill_form(const Slots& slots) {
    slots.fill<mark, &without_domain<mark_in<Form>, Form>>();
    slots.fill<start, &without_domain<start_in<Form>, Form>>();
    slots.fill<push, &without_domain<push_in<Form>, Form>>();
}

template <typename Form, Slot register_string, Slot create_domain>
void fill_names(const Slots& slots) {
    slots.fill<register_string, &handle_in<Form>>();
    slots.fill<create_domain, &without_domain<handle_in<Form>, Form>>();
}

void fill_all(const Slots& slots) {
    fill_form<const Attributes*, mark_ex, start_ex, push_ex>(slots);
    fill_form<const char*, mark_a, start_a, push_a>(slots);
    fill_form<const wchar_t*, mark_w, start_w, push_w>(slots);
    slots.fill<end, &without_domain<end_in, RangeId>>();
    slots.fill<pop, &without_domain<pop_in>>();

    slots.fill<domain_mark, &mark_in<const Attributes*>>();
    slots.fill<domain_start, &start_in<const Attributes*>>();
    slots.fill<domain_end, &end_in>();
    slots.fill<domain_push, &push_in<const Attributes*>>();
    slots.fill<domain_pop, &pop_in>();
    fill_names<const char*, register_a, create_domain_a>(slots);
    fill_names<const wchar_t*, register_w, create_domain_w>(slots);
}

}  // namespace

extern "C" int InitializeInjectionNvtx2(GetExportTable get_table) {
    const auto* const callbacks = static_cast<const Callbacks*>(get_table(Callbacks::export_id));
    if (callbacks == nullptr) return 0;
    runtime::guarded([&] {
        Slots slots(*callbacks);
        slots.start_other_injection(get_table);
        fill_all(slots);
    });
    return 1;
}

}  // namespace warpwave::markers::nvtx
