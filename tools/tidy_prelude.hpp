// What most sources include. clang-tidy gets it precompiled, as reading it is a third of its work.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

#ifdef FOR_TESTS
#include <gmock/gmock.h>
#endif
