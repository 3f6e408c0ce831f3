#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

// SQLite, with failures as Errors.
namespace warpwave::exports::rocpd {

struct Blob {
    std::string_view bytes;
};

// It does not own its text.
using Value = std::variant<std::nullptr_t, std::int64_t, double, std::string_view, Blob>;

// SQLite's integers are signed, so a number from 2^63 up keeps its bits and reads as negative.
template <typename Any>
Value value_of(const Any& any) {
    if constexpr (std::integral<Any> || std::is_enum_v<Any>) {
        return static_cast<std::int64_t>(any);
    } else if constexpr (requires { any.has_value(); }) {
        return any ? value_of(*any) : nullptr;
    } else if constexpr (std::is_null_pointer_v<Any> || std::floating_point<Any>) {
        return any;
    } else {
        return std::string_view(any);
    }
}

// A name as SQL writes it.
std::string identifier(std::string_view name);

class Statement;

class Database {
  public:
    static Database to_read(const std::string& path);

    // Without a journal: the file is of no use unless all is written.
    static Database to_write(const std::string& path, const std::string& name_in_messages);

    // It has no file that outlives it, and spills to the disk as it grows.
    static Database scratch();

    std::string path() const;

    // Statements without results.
    void execute(const std::string& sql) const;

    // Read-only.
    void attach(const std::string& path, const std::string& schema) const;

    // The start of each message, such as "cannot read 'x.db'".
    std::string failure;

  private:
    friend class Statement;

    Database(const std::string& uri, int flags, std::string failure_text);
    [[noreturn]] void fail() const;

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
  public:
    Statement(const Database& database, std::string_view sql);

    // The next statement of `sql`, which loses it. Nothing if only blanks and comments are left.
    static std::optional<Statement> take(const Database& database, std::string_view& sql);

    // From 0. The text must stay until the statement has run.
    void bind(int index, const Value& value);

    // Starts it again, with these values.
    Statement& with(const auto&... values) {
        reset();
        int index = 0;
        (bind(index++, value_of(values)), ...);
        return *this;
    }

    bool next_row();
    void run();
    void reset();

    int column_count() const;
    std::string column_name(int column) const;

    // Of the current row. NULL gives 0 or no text.
    Value value(int column) const;
    bool is_null(int column) const;
    std::int64_t integer(int column) const;
    std::string_view text(int column) const;

    // Reads the columns from `first` on into numbers, ids and strings.
    void read(int first, auto&... targets) const { (read_into(first++, targets), ...); }

  private:
    Statement(const Database& database, sqlite3_stmt* handle);

    template <typename Target>
    void read_into(int column, Target& target) const {
        if constexpr (std::is_class_v<Target>) {
            target = text(column);
        } else {
            target = static_cast<Target>(integer(column));
        }
    }

    const Database* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace warpwave::exports::rocpd
