#include "runtime/stored_code.hpp"

#include "runtime/recorder.hpp"
#include "runtime/registry.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::runtime {

using records::Attachment;

void store_code(CodeObjectId id, const std::function<StoredCode()>& describe) noexcept {
    if (!settings().inspects_kernels) return;
    guarded([&] {
        {
            const std::lock_guard lock(registry().mutex);
            if (!registry().stored_code.insert(id).second) return;
        }
        const StoredCode stored = describe();
        record(stored.code);
        for (const auto& [name, text] : stored.sources) {
            store_attachment(Attachment::Kind::source, number(id), name, text);
        }
        store_attachment(Attachment::Kind::image, number(id), {}, stored.image);
        for (const records::Instruction& instruction : stored.instructions) record(instruction);
    });
}

void store_definition(const records::Definition& definition) {
    const std::lock_guard lock(registry().mutex);
    for (const Context* context : registry().contexts) {
        Subscriber* const subscriber = context->subscriber();
        if (subscriber != nullptr && subscriber->is_recorder())
            subscriber->on_definition(definition);
    }
}

void store_attachment(Attachment::Kind kind, std::uint64_t owner, const std::string& name,
                      std::string_view bytes) {
    for (std::size_t offset = 0; offset < bytes.size(); offset += Attachment::most_bytes) {
        record(Attachment{kind, owner, name, bytes.size(), offset,
                          std::string(bytes.substr(offset, Attachment::most_bytes))});
    }
}

}  // namespace warpwave::runtime
