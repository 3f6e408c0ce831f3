// Stands in for RCCL, rocDecode and rocJPEG: a few functions of each, in tables of the real layout.
// Each function checks its arguments, and each caller the result.
#include <rocprofiler-sdk/rccl/api_id.h>
#include <rocprofiler-sdk/rocdecode/api_id.h>
#include <rocprofiler-sdk/rocjpeg/api_id.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "programs/scenario.hpp"
#include "register.hpp"

#define RCCL(name) ROCPROFILER_RCCL_API_ID_##name
#define ROCDECODE(name) ROCPROFILER_ROCDECODE_API_ID_##name
#define ROCJPEG(name) ROCPROFILER_ROCJPEG_API_ID_##name
#define CALL(table, ID, name, ...) (table).get<decltype(name)>(ID(name))(__VA_ARGS__)

namespace {

struct UniqueId {
    char bytes[128];
};

char things[8];

int ncclGroupStart() { return 0; }

int ncclCommInitRank(void** communicator, int ranks, UniqueId id, int rank) {
    REQUIRE(ranks == 4 && id.bytes[0] == 'a' && id.bytes[127] == 'z' && rank == 3);
    *communicator = things;
    errno = EDOM;
    return 5;
}

// Eight of its arguments are on the stack.
int mscclRunAlgo(void* a, void* b, void* c, void* d, void* e, void* f, size_t count, int type,
                 int root, int peer, int reduction, int algorithm, void* communicator,
                 void* stream) {
    const std::array pointers{a, b, c, d, e, f, communicator, stream};
    for (size_t index = 0; index < pointers.size(); ++index) {
        REQUIRE(pointers[index] == things + index);
    }
    REQUIRE(count == size_t{1} << 40 && type == 7 && root == -1 && peer == 2 && reduction == 3);
    return algorithm;
}

int ncclCommDeregister(void* communicator, void* handle) { return communicator == handle ? 0 : 4; }

const char* rocDecGetErrorName(int status) { return status == -3 ? "no decoder" : "other"; }

int rocDecCreateBitstreamReader(void** reader, const char* path) {
    *reader = things;
    return std::strcmp(path, "film.ivf") == 0 ? -3 : 0;
}

int rocJpegCreate(int backend, int device, void** handle) {
    *handle = things;
    return backend - device;
}

const char* rocJpegGetErrorName(int status) { return status == -6 ? "no picture" : "other"; }

int from_the_future(int value) { return value + 1; }

Table filled_table(uint64_t count) {
    Table table{.size = Table::bytes_for(count)};
    std::ranges::fill(table.functions, reinterpret_cast<void*>(from_the_future));
    return table;
}

Table rccl_table() {
    Table table = filled_table(RCCL(LAST));
    table.set(RCCL(ncclGroupStart), ncclGroupStart);
    table.set(RCCL(ncclCommInitRank), ncclCommInitRank);
    table.set(RCCL(mscclRunAlgo), mscclRunAlgo);
    table.set(RCCL(ncclCommDeregister), ncclCommDeregister);
    return table;
}

void use_rccl(const Table& table) {
    CHECK(CALL(table, RCCL, ncclGroupStart));
    UniqueId id{"a"};
    id.bytes[127] = 'z';
    void* communicator = nullptr;
    REQUIRE(CALL(table, RCCL, ncclCommInitRank, &communicator, 4, id, 3) == 5);
    REQUIRE(communicator == things && errno == EDOM);
    char* const at = things;
    REQUIRE(CALL(table, RCCL, mscclRunAlgo, at, at + 1, at + 2, at + 3, at + 4, at + 5,
                 size_t{1} << 40, 7, -1, 2, 3, 6, at + 6, at + 7) == 6);
    CHECK(CALL(table, RCCL, ncclCommDeregister, at, at));
}

Table rocdecode_table() {
    Table table = filled_table(ROCDECODE(LAST));
    table.set(ROCDECODE(rocDecGetErrorName), rocDecGetErrorName);
    table.set(ROCDECODE(rocDecCreateBitstreamReader), rocDecCreateBitstreamReader);
    return table;
}

void use_rocdecode(const Table& table) {
    void* reader = nullptr;
    static char path[9];
    std::memcpy(path, "film.ivf", sizeof path);
    REQUIRE(CALL(table, ROCDECODE, rocDecCreateBitstreamReader, &reader, path) == -3);
    path[0] = '\0';  // a record must have its own copy
    REQUIRE(CALL(table, ROCDECODE, rocDecGetErrorName, -3) == std::string("no decoder"));
}

Table rocjpeg_table() {
    Table table = filled_table(ROCJPEG(LAST));
    table.set(ROCJPEG(rocJpegCreate), rocJpegCreate);
    table.set(ROCJPEG(rocJpegGetErrorName), rocJpegGetErrorName);
    return table;
}

void use_rocjpeg(const Table& table) {
    void* handle = nullptr;
    REQUIRE(CALL(table, ROCJPEG, rocJpegCreate, 1, 7, &handle) == -6);
    REQUIRE(CALL(table, ROCJPEG, rocJpegGetErrorName, -6) == std::string("no picture"));
}

// Prints the answer, and how many functions were replaced up to which one.
void offer(const char* name, uint32_t version, Table& table) {
    const Table before = table;
    const int status = offer_table(name, version, &table);
    REQUIRE(table.size == before.size);
    int changed = 0;
    int end = 0;
    for (int index = 0; index < std::ssize(table.functions); ++index) {
        if (table.functions[index] == before.functions[index]) continue;
        ++changed;
        end = index + 1;
    }
    std::printf(R"({"what": "offer", "status": %d, "changed": %d, "end": %d})"
                "\n",
                status, changed, end);
}

void all(const Numbers& /*unused*/) {
    static Table rccl = rccl_table();
    static Table rocdecode = rocdecode_table();
    static Table rocjpeg = rocjpeg_table();
    offer("rccl", 22203, rccl);
    use_rccl(rccl);
    offer("rocdecode", 1000, rocdecode);
    offer("rocjpeg", 800, rocjpeg);
    use_rocdecode(rocdecode);
    use_rocjpeg(rocjpeg);
}

// sized_rocdecode BYTES
void sized_rocdecode(const Numbers& numbers) {
    static Table table = rocdecode_table();
    table.size = numbers.at(0);
    offer("rocdecode", 1000, table);
    use_rocdecode(table);
}

void unknown_name(const Numbers& /*unused*/) {
    static Table table = rocjpeg_table();
    offer("rocpng", 100, table);
    use_rocjpeg(table);
}

void no_table(const Numbers& /*unused*/) { REQUIRE(offer_table("rccl", 22203, nullptr) != 0); }

void same_table_twice(const Numbers& /*unused*/) {
    static Table table = rocjpeg_table();
    offer("rocjpeg", 800, table);
    offer("rocjpeg", 800, table);
    use_rocjpeg(table);
}

// As when a Python package brings its own copy. Each table must keep reaching its own functions.
void two_copies(const Numbers& /*unused*/) {
    static Table first = rocjpeg_table();
    static Table second = rocjpeg_table();
    second.set(
        ROCJPEG(rocJpegCreate), +[](int, int, void**) { return 99; });
    offer("rocjpeg", 800, first);
    offer("rocjpeg", 900, second);
    use_rocjpeg(first);
    REQUIRE(CALL(second, ROCJPEG, rocJpegCreate, 0, 0, nullptr) == 99);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"all", all},
                         {"sized_rocdecode", sized_rocdecode},
                         {"unknown_name", unknown_name},
                         {"no_table", no_table},
                         {"same_table_twice", same_table_twice},
                         {"two_copies", two_copies}});
}
