#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "records/definitions.hpp"
#include "runtime/observer.hpp"

// Where the back ends and the tool library meet. Either may be loaded without the other.
namespace warpwave::runtime {

// What tools need of a device runtime, besides its events. Never destroyed.
class Backend {
  public:
    virtual ~Backend() = default;

    // Defines every device as an agent, and starts the runtime if that is needed.
    virtual void define_agents() = 0;

    // For warpwave doctor: whether what it needs is on this machine, in a sentence. Throws an Error
    // with a cause, a semicolon and a remedy if it is not.
    virtual std::string check_runtime() { return ""; }

    // Tools have added contexts, perhaps long after the runtime started.
    virtual void follow_subscriptions() = 0;

    // For a runtime that is slower while it is ready to report. The first is called now and then,
    // and may stop that unless recorder_may_start() or there is a tool; the second undoes it.
    virtual void rest() {}
    virtual void wake() {}

    // Called every millisecond while observed work is in flight. It waits for nothing.
    virtual void poll() = 0;

    // Delivers the work that has finished.
    virtual void collect() = 0;

    // Whether work may stand still while this thread waits, as in a callback of the runtime.
    virtual bool needs_this_thread() { return false; }

    // The main thread has called exit(), and no handler has run yet.
    virtual void begin_exit() = 0;

    // Waits, within the stall limit, for the work in flight, and delivers it.
    virtual void await_work(bool is_at_exit) = 0;
};

void add_backend(Runtime runtime, Backend& backend);

// The vendors' own come first, so that agents are numbered as their devices are.
std::vector<Backend*> backends();

// Loads the modules of those that the program's runtimes have not loaded.
void load_backends();

// Set once a program has one of AMD's runtimes. Starting OpenCL just to list agents could then
// start HSA from inside its own start-up, or bring in a second clang, on which Debian's HIP aborts.
extern std::atomic<bool> must_not_start_opencl;

// What the runtime needs of the tool library.
class ToolHost {
  public:
    virtual ~ToolHost() = default;

    // Finds and initializes the tools, unless that has been done.
    virtual void start_tools() noexcept = 0;

    virtual void on_operation(const records::Operation& operation) noexcept = 0;
    virtual void on_runtime(const StartedRuntime& started) noexcept = 0;  // may be repeated
    virtual void after_completions(std::function<void()> task) = 0;
    virtual void keep_pace() = 0;
    virtual void before_new_thread() noexcept = 0;
    virtual void after_new_thread() noexcept = 0;
};

// It is told of every operation, also those defined before.
void set_tool_host(ToolHost& host);

// Loads the tool library if there seems to be a tool. If so, one may want what has gone before.
bool expects_tools();

// A back end calls these two as the program first uses its runtime, where a tool's code can run and
// may call that runtime.
void start_tools();
void announce(const StartedRuntime& started);

// Calls those two, once, from whichever use of a runtime comes first.
class FirstUse {
  public:
    bool is_over() const { return is_over_; }

    void announce(const auto& describe) {
        if (is_over_) return;
        start_tools();  // other threads wait in here until the tools are ready
        if (!is_announced_.exchange(true)) runtime::announce(describe());
        is_over_ = true;
    }

  private:
    std::atomic<bool> is_announced_{false};
    std::atomic<bool> is_over_{false};
};

// For tools that came after a runtime, or that were still initializing.
void repeat_announcements();

// Runs the task when tools have been told of the work completed so far: before returning, unless
// this is the thread that tells them.
void after_completions(std::function<void()> task);

// Waits if tools are far behind with finished work. A submission does that too, but later: this is
// for a back end whose submissions are made under locks that a tool's own calls may need.
void keep_pace_with_tools();

// Starts a thread that takes no signals, and tells tools. Throws if it cannot.
void start_thread(const char* name, std::function<void()> work);

}  // namespace warpwave::runtime
