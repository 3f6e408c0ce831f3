#pragma once

namespace warpwave {

// The one T of this library. It is never destroyed, because the program may call into us from its
// own exit handlers and from threads that outlive main.
template <typename T>
T& immortal() {
    static T* const instance = new T;
    return *instance;
}

}  // namespace warpwave
