#include "export/rocpd/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/error.hpp"
#include "base/overloaded.hpp"

namespace warpwave::exports::rocpd {
namespace {

// SQLite gives a meaning to some plain paths, such as ":memory:".
std::string uri_of(const std::string& path, std::string_view mode) {
    std::string uri = path.starts_with('/') ? "file://" : "file:./";
    for (const char letter : path) {
        const bool is_special = letter == '%' || letter == '?' || letter == '#';
        uri += is_special ? fmt::format("%{:02x}", int{letter}) : std::string(1, letter);
    }
    return fmt::format("{}?mode={}", uri, mode);
}

constexpr int for_writing = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
constexpr const char* no_journal = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF";

}  // namespace

std::string identifier(std::string_view name) {
    std::string result = "`";
    for (const char letter : name) result.append(letter == '`' ? 2 : 1, letter);
    return result + '`';
}

Database::Database(const std::string& uri, int flags, std::string failure_text)
    : failure(std::move(failure_text)), handle_(nullptr, sqlite3_close_v2) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(uri.c_str(), &handle,
                                       flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    if (status != SQLITE_OK) fail();
}

Database Database::to_read(const std::string& path) {
    return {uri_of(path, "ro"), SQLITE_OPEN_READONLY, fmt::format("cannot read '{}'", path)};
}

Database Database::to_write(const std::string& path, const std::string& name_in_messages) {
    Database database(uri_of(path, "rwc"), for_writing,
                      fmt::format("cannot write '{}'", name_in_messages));
    database.execute(no_journal);
    return database;
}

Database Database::scratch() { return {"", for_writing, "cannot use a temporary database"}; }

std::string Database::path() const { return sqlite3_db_filename(handle_.get(), "main"); }

void Database::execute(const std::string& sql) const {
    if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

void Database::attach(const std::string& path, const std::string& schema) const {
    Statement(*this, "ATTACH ? AS ?").with(uri_of(path, "ro"), schema).run();
}

void Database::fail() const {
    const int status = sqlite3_errcode(handle_.get());
    const int code = sqlite3_system_errno(handle_.get());
    const bool is_from_system = (status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && code != 0;
    throw Error(failure + ": " +
                (is_from_system ? describe_errno(code) : sqlite3_errmsg(handle_.get())));
}

Statement::Statement(const Database& database, sqlite3_stmt* handle)
    : database_(&database), handle_(handle, sqlite3_finalize) {}

Statement::Statement(const Database& database, std::string_view sql)
    : Statement(take(database, sql).value()) {}

std::optional<Statement> Statement::take(const Database& database, std::string_view& sql) {
    sqlite3_stmt* handle = nullptr;
    while (handle == nullptr && !sql.empty() && sql.front() != '\0') {
        const char* rest = nullptr;
        if (sqlite3_prepare_v2(database.handle_.get(), sql.data(), static_cast<int>(sql.size()),
                               &handle, &rest) != SQLITE_OK) {
            database.fail();
        }
        sql.remove_prefix(rest - sql.data());
    }
    return handle != nullptr ? std::optional(Statement(database, handle)) : std::nullopt;
}

void Statement::bind(int index, const Value& value) {
    sqlite3_stmt* const handle = handle_.get();
    ++index;
    const auto bind_text = [&](std::string_view text) {
        // A null pointer would mean NULL.
        return sqlite3_bind_text64(handle, index, text.empty() ? "" : text.data(), text.size(),
                                   SQLITE_STATIC, SQLITE_UTF8);
    };
    const auto bind_blob = [&](Blob blob) {
        return sqlite3_bind_blob64(handle, index, blob.bytes.data(), blob.bytes.size(),
                                   SQLITE_STATIC);
    };
    const int status = std::visit(
        Overloaded{[&](std::nullptr_t) { return sqlite3_bind_null(handle, index); },
                   [&](std::int64_t whole) { return sqlite3_bind_int64(handle, index, whole); },
                   [&](double real) { return sqlite3_bind_double(handle, index, real); }, bind_text,
                   bind_blob},
        value);
    if (status != SQLITE_OK) database_->fail();
}

bool Statement::next_row() {
    const int status = sqlite3_step(handle_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) database_->fail();
    return status == SQLITE_ROW;
}

void Statement::run() {
    while (next_row()) {
    }
    reset();
}

void Statement::reset() { sqlite3_reset(handle_.get()); }

int Statement::column_count() const { return sqlite3_column_count(handle_.get()); }

std::string Statement::column_name(int column) const {
    return sqlite3_column_name(handle_.get(), column);
}

Value Statement::value(int column) const {
    const int type = sqlite3_column_type(handle_.get(), column);
    if (type == SQLITE_INTEGER) return integer(column);
    if (type == SQLITE_FLOAT) return sqlite3_column_double(handle_.get(), column);
    if (type == SQLITE_TEXT) return text(column);
    if (type == SQLITE_BLOB) return Blob{text(column)};
    return nullptr;
}

bool Statement::is_null(int column) const {
    return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
    return sqlite3_column_int64(handle_.get(), column);
}

std::string_view Statement::text(int column) const {
    const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

}  // namespace warpwave::exports::rocpd
