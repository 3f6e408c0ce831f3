#pragma once

#include <optional>

#include "runtime/call.hpp"

namespace warpwave::runtime {

// Tells observers, as it ends, that the runtime has taken or refused the work.
class Enqueuing {
  public:
    Enqueuing(const Audience& audience, Notes notes, const ObservedWork& work)
        : audience_(audience), notes_(std::move(notes)), work_(work) {}
    Enqueuing(const Enqueuing&) = delete;
    Enqueuing& operator=(const Enqueuing&) = delete;
    ~Enqueuing();

  private:
    const Audience& audience_;
    Notes notes_;
    ObservedWork work_;
};

// The observers' side of a submission: their notes on it, and its hold on the correlation id.
class Watch {
  public:
    explicit Watch(SharedId id);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // What the observers' notes hold when the work is announced.
    void begin_with(Notes notes) { first_notes_ = std::make_unique<Notes>(std::move(notes)); }

    // For one kernel or copy that is known beforehand. Observers may start and stop contexts as
    // they hear of a kernel, which then replaces `audience`.
    std::unique_ptr<Enqueuing> announce(const Description& what, const Audience*& audience);

    // For work that is known only when it has run. Either audience may be null.
    void expect(const Audience* kernel_audience, const Audience* copy_audience);

    // For work whose submission was not seen.
    void adopt(const Audience* kernel_audience, const Audience* copy_audience);

    void complete(const Description& what);

    // What a service keeps with the work until no more kernels can come of it.
    class Rider {
      public:
        virtual ~Rider() = default;
        virtual void on_record(const records::KernelDispatch& kernel) noexcept = 0;
    };
    void take_along(std::unique_ptr<Rider> rider) { rider_ = std::move(rider); }

    const SharedId& id() const { return id_; }
    const std::optional<Description>& announced() const { return announced_; }

    // That of the kernel.
    std::uint64_t external_id(Observer& observer);

    // How many are alive in the process.
    static std::size_t count();
    static void forget_count_in_child();

  private:
    struct Listeners {
        explicit Listeners(const Audience* all = nullptr)
            : audience(all), notes(all != nullptr ? all->observers.size() : 0) {}

        const Audience* audience;
        Notes notes;

        void for_each(const auto& act);
    };

    Listeners& listeners_to(const Description& what);
    void submit(const ObservedWork& work, const Audience* audience);
    void settle(Listeners& listeners) const;

    SharedId id_;
    Listeners kernel_listeners_;
    Listeners copy_listeners_;
    std::unique_ptr<Notes> first_notes_;
    std::optional<Description> announced_;  // until it completes
    std::unique_ptr<Rider> rider_;
};

}  // namespace warpwave::runtime
