#include <fcntl.h>
#include <zstd.h>

#include <cstring>
#include <random>

#include "base/varint.hpp"
#include "records/fields.hpp"
#include "trace/columns.hpp"
#include "trace/format.hpp"
#include "trace/reader.hpp"
#include "trace/writer.hpp"
#include "unit/support.hpp"

namespace warpwave::trace {
namespace {

using records::ApiCall;
using records::EventKind;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Bytes = std::vector<std::byte>;

class TraceTest : public ::testing::Test {
  protected:
    // Three blocks of 100 calls, which start at 0, 1, 2 and so on.
    std::string three_blocks() {
        Writer writer(path);
        std::vector<ApiCall> calls(100);
        for (std::uint64_t start = 0; start < 300;) {
            for (ApiCall& call : calls) call.start_ns = start++;
            writer.write_events(ApiCall::kind, std::as_bytes(std::span(calls)));
        }
        writer.define(records::Ending{});
        writer.close();
        return read_small_file(path).value();
    }

    // Reads `contents` as a trace, and gives the starts of its calls.
    std::vector<std::uint64_t> read(const std::string& contents) {
        File(path, O_WRONLY | O_CREAT | O_TRUNC).write(contents);
        Reader reader(path);
        std::vector<std::uint64_t> starts;
        while (const auto events = reader.next_events()) {
            for (const ApiCall& call : std::get<0>(*events)) starts.push_back(call.start_ns);
        }
        notices = reader.catalog().notices;
        return starts;
    }

    static std::string block(const std::string& contents) {
        std::string frame(ZSTD_compressBound(contents.size()), '\0');
        const auto size = static_cast<std::uint32_t>(
            ZSTD_compress(frame.data(), frame.size(), contents.data(), contents.size(), 1));
        return std::string(reinterpret_cast<const char*>(&size), 4) + frame.substr(0, size);
    }

    static std::string definitions(const std::vector<records::Definition>& all) {
        std::string contents(1, '\0');
        for (const records::Definition& each : all) append_sized(contents, records::encode(each));
        return contents;
    }

    static auto has_notice(const std::string& text) {
        return Contains(Field(&records::Notice::text, HasSubstr(text)));
    }

    testing::TemporaryFolder folder;
    std::string path = folder / "t.wwt";
    std::vector<records::Notice> notices;
};

TEST_F(TraceTest, AnyEventsComeBackByteForByte) {
    std::mt19937 random(2);
    std::vector<Bytes> written;
    Writer writer(path);
    for (int round = 0; round < 200; ++round) {
        const auto kind = static_cast<EventKind>(round % records::event_kind_count);
        Bytes& events =
            written.emplace_back((1 + random() % 50) * records::schema_of(kind).record_bytes);
        // From all zeros, where columns are constant, to all noise.
        const unsigned noise = round % 7 * round % 100;
        for (std::byte& byte : events) byte = std::byte(random() % 100 < noise ? random() : 0);
        writer.write_events(kind, events);
    }
    writer.close();

    std::vector<Bytes> read_back;
    Reader reader(path);
    while (const auto events = reader.next_events()) {
        std::visit(
            [&](const auto& list) {
                const auto bytes = std::as_bytes(std::span(list));
                read_back.emplace_back(bytes.begin(), bytes.end());
            },
            *events);
    }
    EXPECT_EQ(read_back, written);
}

TEST_F(TraceTest, DefinitionsKeepAnyText) {
    const std::string name("\"a\",\n\0\xff", 7);
    Writer writer(path);
    writer.define(records::Process{.pid = 7, .command = {"x", "", name}});
    writer.define(records::Kernel{KernelId{3}, AgentId{2}, name, 800, 32});
    writer.close();
    Reader reader(path);
    EXPECT_FALSE(reader.next_events());
    EXPECT_THAT(reader.catalog().process.command, ::testing::ElementsAre("x", "", name));
    EXPECT_EQ(reader.catalog().kernel(KernelId{3}).name, name);
    EXPECT_EQ(reader.catalog().kernel(KernelId{3}).registers, 32);
    EXPECT_EQ(reader.catalog().kernel(KernelId{4}).name, "(unknown kernel)");
}

TEST_F(TraceTest, AFileCutAnywhereReadsToItsLastWholeBlockAndSaysSo) {
    const std::string whole = three_blocks();
    EXPECT_EQ(read(whole).size(), 300);
    EXPECT_THAT(notices, IsEmpty());
    std::set<std::size_t> counts;
    for (std::size_t size = magic.size() + 4; size < whole.size(); ++size) {
        counts.insert(read(whole.substr(0, size)).size());
        ASSERT_THAT(notices, has_notice("cut off")) << size;
    }
    EXPECT_THAT(counts, ::testing::ElementsAre(0, 100, 200, 300));
}

TEST_F(TraceTest, AFlippedBitIsNeverReadAsData) {
    const std::string whole = three_blocks();
    const std::vector<std::uint64_t> truth = read(whole);
    bool skipped_just_one_block = false;
    for (std::size_t place = magic.size() + 4; place < whole.size(); ++place) {
        std::string damaged = whole;
        damaged[place] = static_cast<char>(damaged[place] ^ 1 << place % 8);
        const std::vector<std::uint64_t> starts = read(damaged);
        ASSERT_TRUE(std::includes(truth.begin(), truth.end(), starts.begin(), starts.end()));
        if (starts == truth) continue;
        ASSERT_THAT(notices, has_notice("incomplete")) << place;
        skipped_just_one_block |= starts.size() == 200 && starts.front() == 100;
    }
    EXPECT_TRUE(skipped_just_one_block);
}

TEST_F(TraceTest, AnyDamagedByteCostsOnlyItsBlock) {
    const std::string whole = three_blocks();
    for (std::size_t at = header_bytes; at < whole.size(); ++at) {
        std::string damaged = whole;
        damaged[at] = static_cast<char>(~damaged[at]);
        ASSERT_GE(read(damaged).size(), 200) << at;
    }
}

TEST_F(TraceTest, RecordsThatTheAccountsHaveAndTheFileLacksAreCounted) {
    read(three_blocks() + block(definitions({records::Accounts{{{ApiCall::kind, 450, 450}}}})));
    Reader reader(path);
    reader.skip_events();
    const records::Loss loss = reader.catalog().losses.at(0);
    EXPECT_EQ(loss.cause, records::LossCause::damaged);
    EXPECT_EQ(loss.count, 150);
    EXPECT_EQ(reader.catalog().accounts->kinds.at(0).recorded, 300);
}

TEST_F(TraceTest, ASmallFileCannotFillTheMemoryWithDefinitions) {
    const std::string notice = definitions({records::Notice{}}).substr(1);
    std::string flood(1, '\0');
    for (int count = 0; count < 1'500'000; ++count) flood += notice;
    EXPECT_EQ(read(three_blocks() + block(flood)).size(), 300);
    EXPECT_LT(notices.size(), 1'100'000);
    EXPECT_THAT(notices.back().text, HasSubstr("a thousand times the file's size"));
}

TEST_F(TraceTest, WhatALaterVersionAddsIsSkipped) {
    std::string definitions(1, definitions_block);
    append_sized(definitions,
                 "\x7f"
                 "a new kind");
    append_sized(definitions, records::encode(records::Notice{{}, "kept"}) + "a new field");
    const std::vector<ApiCall> calls{{.start_ns = 300}};
    std::string events{first_event_block, 1};
    encode_columns(records::schema_of(ApiCall::kind), std::as_bytes(std::span(calls)), events);

    const auto starts = read(three_blocks() +
                             block("\x7f"
                                   "a new block") +
                             block(definitions) + block(events + "a new column"));
    EXPECT_EQ(starts.size(), 301);
    EXPECT_THAT(notices, ::testing::ElementsAre(Field(&records::Notice::text, "kept")));
}

TEST_F(TraceTest, FieldsThatAnEarlierVersionLackedKeepTheirDefaults) {
    const auto kernel = records::decode_fields<records::Kernel>("\x03\x02\x01k");
    EXPECT_EQ(kernel.name, "k");
    EXPECT_EQ(kernel.registers, 0);
    const std::string only_starts{first_event_block, 1, number(records::Coding::nothing), 1, 42};
    EXPECT_EQ(read(three_blocks() + block(only_starts)).back(), 42);
}

TEST_F(TraceTest, OversizedBlocksAreRefusedBeforeAnythingIsAllocated) {
    const std::string whole = three_blocks();
    std::string events(1, first_event_block);
    append_varint(events, std::uint64_t{1} << 60);
    EXPECT_EQ(read(whole + block(events)).size(), 300);
    EXPECT_THAT(notices, has_notice("more than 65,536 records"));
    EXPECT_EQ(read(whole + block(std::string(max_block_bytes + 1, '\0'))).size(), 300);
    EXPECT_THAT(notices, has_notice("over 16 MiB"));
}

TEST_F(TraceTest, OtherFilesAndLaterVersionsAreRefusedByName) {
    using testing::throws_error_with;
    EXPECT_THAT([&] { read(""); }, throws_error_with("t.wwt' is not a warpwave trace"));
    EXPECT_THAT([&] { read("\"Kind\",\"Agent_Id\""); }, throws_error_with("not a warpwave trace"));
    EXPECT_THAT([&] { read(std::string("WWTRACE\n\2\0\0\0", 12)); },
                throws_error_with("format version 2"));
}

}  // namespace
}  // namespace warpwave::trace
