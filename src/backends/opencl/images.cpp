#include "backends/opencl/images.hpp"

#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <span>
#include <string_view>

#include "base/file.hpp"

namespace warpwave::opencl {
namespace {

constinit std::mutex loader_mutex;

// Stops when `visit` gives false. No exception may pass through the loader, which holds a lock.
template <typename Visit>
void for_each_loaded(Visit visit) {
    struct Walk {
        Visit& visit;
        std::exception_ptr failure;
    } walk{visit, nullptr};
    const auto step = [](dl_phdr_info* object, std::size_t, void* data) {
        Walk& own = *static_cast<Walk*>(data);
        try {
            return own.visit(*object) ? 0 : 1;
        } catch (const std::exception&) {
            own.failure = std::current_exception();
            return 1;
        }
    };
    const std::lock_guard lock(loader_mutex);
    dl_iterate_phdr(step, &walk);
    if (walk.failure) std::rethrow_exception(walk.failure);
}

auto segments_of(const dl_phdr_info& object) {
    return std::span(object.dlpi_phdr, object.dlpi_phnum);
}

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
std::string_view dynamic_names_of(const dl_phdr_info& object) {
    ElfW(Addr) start = 0;
    std::size_t size = 0;
    for (const auto& segment : segments_of(object)) {
        if (segment.p_type != PT_DYNAMIC) continue;
        const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
        for (; entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == DT_STRTAB) start = entry->d_un.d_ptr;
            if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
        }
    }
    if (start < object.dlpi_addr) start += object.dlpi_addr;  // not every loader has done that
    return {reinterpret_cast<const char*>(start), size};
}
// NOLINTEND(performance-no-int-to-ptr)

// From the name of its entry point. That of the file may have been shortened.
std::string kernel_in(const dl_phdr_info& object) {
    constexpr std::string_view prefix = "_pocl_kernel_";
    constexpr std::string_view suffix = "_workgroup";
    std::string_view kernel;
    for (std::string_view names = dynamic_names_of(object); !names.empty();) {
        const std::string_view name = names.substr(0, names.find('\0'));
        names.remove_prefix(std::min(name.size() + 1, names.size()));
        if (!name.starts_with(prefix) || !name.ends_with(suffix)) continue;
        if (name.size() <= prefix.size() + kernel.size() + suffix.size()) continue;
        kernel = name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
    }
    return std::string(kernel);
}

Image locate(const dl_phdr_info& object) {
    std::uint64_t first = ~std::uint64_t{0};
    std::uint64_t end = 0;
    for (const auto& segment : segments_of(object)) {
        if (segment.p_type != PT_LOAD) continue;
        first = std::min<std::uint64_t>(first, segment.p_vaddr);
        end = std::max<std::uint64_t>(end, segment.p_vaddr + segment.p_memsz);
    }
    const bool is_program = object.dlpi_name[0] == '\0';
    return {.path = is_program ? "/proc/self/exe" : object.dlpi_name,
            .load_address = object.dlpi_addr + first,
            .load_bytes = end - first,
            .first_address = first};
}

}  // namespace

void Images::refresh() {
    // Fewer than the kernels that PoCL keeps.
    constexpr std::uint64_t most_harmless_loads = 120;
    Table table;
    has_turned_over_ = false;
    for_each_loaded([&](const dl_phdr_info& object) {
        if (table.empty()) {
            const std::uint64_t loads = object.dlpi_adds - load_count_;
            const std::uint64_t unloads = object.dlpi_subs - unload_count_;
            if (loads == 0 && unloads == 0) return false;
            has_turned_over_ = loads > most_harmless_loads && unloads > 0;
            load_count_ += loads;
            unload_count_ += unloads;
        }
        Image image = locate(object);
        const std::uint64_t end = image.load_address + image.load_bytes;
        const auto known = table_.find(end);
        if (known != table_.end() && known->second.image->path == image.path) {
            table[end] = {known->second.image, false, known->second.is_read};
        } else {
            image.kernel = kernel_in(object);
            table[end] = {std::make_shared<Image>(std::move(image))};
        }
        return true;
    });
    if (!table.empty()) table_ = std::move(table);
}

std::shared_ptr<const Image> Images::find(std::uint64_t address) {
    constexpr std::size_t most_bytes = 64 << 20;
    const auto found = table_.upper_bound(address);
    if (found == table_.end()) return nullptr;
    auto& [image, is_new, is_read] = found->second;
    const bool is_file = image->path.find('/') != std::string::npos;  // the vDSO is none
    if (address < image->load_address || !is_file) return nullptr;
    if (!std::exchange(is_read, true) && !image->kernel.empty()) {
        image->bytes = read_small_file(image->path, most_bytes).value_or("");
        if (image->bytes.size() == most_bytes) image->bytes = {};
    }
    return image;
}

bool Images::is_in_doubt(std::uint64_t address) const {
    if (!has_turned_over_) return false;
    const auto found = table_.upper_bound(address);
    return found == table_.end() || address < found->second.image->load_address ||
           found->second.is_new;
}

void Images::prepare_for_forks() {
    const auto unlock = [] { loader_mutex.unlock(); };
    pthread_atfork([] { loader_mutex.lock(); }, unlock, unlock);
}

}  // namespace warpwave::opencl
