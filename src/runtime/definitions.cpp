#include "runtime/definitions.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/file.hpp"
#include "base/process.hpp"
#include "runtime/registry.hpp"

namespace warpwave::runtime {
namespace {

// False if there is no subscriber.
bool publish(const records::Definition& definition) {
    bool was_heard = false;
    for (const Context* context : registry().contexts) {
        if (context->subscriber() == nullptr) continue;
        context->subscriber()->on_definition(definition);
        was_heard = true;
    }
    return was_heard;
}

std::string cpu_property(const std::vector<std::string>& cpu_info, std::string_view key) {
    for (const std::string& line : cpu_info) {
        const std::size_t colon = line.find(": ");
        if (line.starts_with(key) && colon != std::string::npos) return line.substr(colon + 2);
    }
    return {};
}

records::Agent describe_host() {
    // Only the first processor's entry: the kernel takes long to make up the whole file.
    const auto cpu_info = split(read_small_file("/proc/cpuinfo", 1024).value_or(""), '\n');
    records::Agent host{.id = AgentId::host, .type = records::AgentType::cpu};
    host.name = host.product = cpu_property(cpu_info, "model name");
    host.vendor = cpu_property(cpu_info, "vendor_id");
    host.compute_units = static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN));
    host.global_memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return host;
}

std::vector<records::Agent>& agents() {
    if (registry().agents.empty()) registry().agents.push_back(describe_host());
    return registry().agents;
}

// AMD's driver lists each device once, though partitions of a GPU share its UUID. The UUID that
// OpenCL gives for such a device is not the driver's.
bool is_same_device(const records::Agent& one, const records::Agent& other) {
    if (one.type != other.type || (one.kfd && other.kfd)) return false;
    if (one.kfd || other.kfd) {
        return one.vendor_id == other.vendor_id && one.pci_domain == other.pci_domain &&
               one.pci_location == other.pci_location;
    }
    return one.uuid == other.uuid && one.uuid.find_first_not_of('\0') != std::string::npos;
}

// A program that keeps making new kernels must not make us grow. Once forgotten, a kernel gets a
// second id if it is defined again.
void bound_kernel_table(std::size_t new_name_bytes) {
    constexpr std::size_t max_table_bytes = 8 << 20;
    constexpr std::size_t bytes_per_entry = 128;
    registry().kernel_bytes += new_name_bytes + bytes_per_entry;
    if (registry().kernel_bytes <= max_table_bytes) return;
    registry().kernels.clear();
    registry().kernel_bytes = new_name_bytes + bytes_per_entry;
}

// Cuts between the characters of UTF-8.
std::string_view within_text_limit(std::string_view text) {
    if (text.size() <= max_text_bytes) return text;
    std::size_t size = max_text_bytes;
    while (size > max_text_bytes - 3 && (text[size] & 0xc0) == 0x80) --size;
    return text.substr(0, size);
}

}  // namespace

constinit std::atomic<std::uint32_t> text_epoch{0};

void forget_texts() {
    registry().texts = {};
    ++text_epoch;
}

void replay_definitions(Subscriber& subscriber) {
    const std::lock_guard lock(registry().mutex);
    for (const records::Agent& agent : agents()) subscriber.on_definition(agent);
    for (const auto& operation : registry().operations) subscriber.on_definition(operation);
    for (const records::Counter& counter : registry().counters) subscriber.on_definition(counter);
    for (const records::Sampling& plan : registry().samplings) subscriber.on_definition(plan);
    for (const auto& [thread, name] : registry().thread_names) {
        subscriber.on_definition(records::ThreadName{thread, name});
    }
    for (const auto& [key, id] : registry().kernels) {
        records::Kernel kernel = key;
        kernel.id = id;
        subscriber.on_definition(kernel);
    }
}

void define_operation(const records::Operation& operation) {
    const std::lock_guard lock(registry().mutex);
    registry().operations.push_back(operation);
    publish(operation);
    tell_tool_host(operation);
    update_audiences(operation);
}

AgentId define_agent(records::Agent agent) {
    const std::lock_guard lock(registry().mutex);
    for (records::Agent& known : agents()) {
        if (!is_same_device(known, agent)) continue;
        agent.id = known.id;
        if (agent.kfd) publish(known = agent);
        return known.id;
    }
    agent.id = static_cast<AgentId>(agents().size() + 1);
    agents().push_back(agent);
    publish(agent);
    return agent.id;
}

void redefine_agent(const records::Agent& agent) {
    const std::lock_guard lock(registry().mutex);
    agents().at(node_of(agent.id)) = agent;
    publish(agent);
}

std::vector<records::Agent> defined_agents() {
    const std::lock_guard lock(registry().mutex);
    return agents();
}

KernelId define_kernel(records::Kernel kernel) {
    kernel.name.resize(std::min(kernel.name.size(), max_kernel_name_bytes));
    kernel.id = KernelId::none;
    records::Kernel key = kernel;
    const std::lock_guard lock(registry().mutex);
    if (const auto known = registry().kernels.find(key); known != registry().kernels.end()) {
        return known->second;
    }
    bound_kernel_table(kernel.name.size());
    kernel.id = static_cast<KernelId>(++registry().last_kernel_id);
    registry().kernels.emplace(std::move(key), kernel.id);
    publish(kernel);
    for (CommandService* service : registry().services) service->on_kernel(kernel);
    return kernel.id;
}

// As with kernels, the table is emptied when it is full.
TextId define_text(std::string_view text) {
    constexpr std::size_t max_table_bytes = 2 << 20;
    constexpr std::size_t bytes_per_entry = 96;
    records::Text defined{.text = std::string(within_text_limit(text))};
    const std::lock_guard lock(registry().mutex);
    auto& [ids, bytes] = registry().texts;
    if (const auto known = ids.find(defined.text); known != ids.end()) return known->second;
    if (bytes > max_table_bytes) forget_texts();
    bytes += defined.text.size() + bytes_per_entry;
    defined.id = static_cast<TextId>(++registry().last_text_id);
    ids.emplace(defined.text, defined.id);
    publish(defined);
    return defined.id;
}

void name_thread(ThreadId thread, std::string_view name) {
    constexpr std::size_t max_namings = 4096;
    const records::ThreadName named{thread, std::string(within_text_limit(name))};
    const std::lock_guard lock(registry().mutex);
    auto& names = registry().thread_names;
    if (const auto known = names.find(thread); known != names.end() && known->second == named.name)
        return;
    if (++registry().thread_namings > max_namings) {
        return notify(
            records::Notice::Level::note,
            "only the first " + std::to_string(max_namings) + " names given to threads are kept");
    }
    names[thread] = named.name;
    publish(named);
}

std::string name_of_agent(AgentId agent) {
    const std::vector<records::Agent> agents = defined_agents();
    const auto found = std::ranges::find(agents, agent, &records::Agent::id);
    if (found == agents.end()) return "an unknown agent";
    if (agent == AgentId::host) return "the host";
    return "device " + std::to_string(records::device_index(agent)) + " (" + found->product + ")";
}

void define_counter(const records::Counter& counter) {
    const std::lock_guard lock(registry().mutex);
    registry().counters.push_back(counter);
    publish(counter);
}

QueueId new_queue_id() {
    static std::atomic<std::uint32_t> last_id{0};
    return static_cast<QueueId>(++last_id);
}

void notify(records::Notice::Level level, const std::string& text) {
    const std::lock_guard lock(registry().mutex);
    if (!registry().notices.insert(text).second || publish(records::Notice{level, text})) return;
    if (level != records::Notice::Level::note) print_message(text);
}

}  // namespace warpwave::runtime
