#include "regress/store/admin/inspection.h"

#include "core/text/text.h"
#include "regress/store/schema.h"
#include "regress/store/session.h"

namespace pawl::store {
namespace {

void read_session(Transaction& transaction, StoreState& state) {
  constexpr const char* kSql = R"(
      SELECT quote_ident(current_user), current_setting('server_version'),
             pg_is_in_recovery() OR current_setting('default_transaction_read_only') = 'on',
             coalesce((SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = 'pawl'),
                      has_database_privilege(current_database(), 'CREATE')))";
  ResultRow row = transaction.query(kSql).front();
  state.role = row.text();
  state.server_version = split(row.text(), ' ').front();
  state.is_read_only = row.boolean();
  state.may_migrate = row.boolean();
}

void read_missing_rights(Transaction& transaction, StoreState& state) {
  for (ResultRow& row : transaction.query(R"(
         SELECT needed, relname FROM pg_class, unnest(ARRAY['SELECT', 'INSERT', 'UPDATE']) AS needed
         WHERE relnamespace = 'pawl'::regnamespace AND relkind IN ('r', 'v')
           AND CASE needed WHEN 'INSERT' THEN relkind = 'r' AND relname <> 'schema_version'
                           WHEN 'UPDATE' THEN relname IN ('runs', 'alerts', 'deliveries', 'hardware')
                           ELSE true END
           AND NOT has_table_privilege(pg_class.oid, needed)
         ORDER BY needed, relname)")) {
    const std::string right = row.text();
    (right == "UPDATE" ? state.lacks_to_update : state.lacks_to_record)
        .push_back(right + " ON pawl." + row.text());
  }
}

}  // namespace

StoreState inspect_store(const StoreLocation& location) {
  Session session(location);
  Database& database = session.database;
  StoreState state{.description = database.address().description,
                   .known_version = static_cast<int>(built_in_migrations().size())};
  Transaction transaction(database, Access::read);
  state.schema_version = checked_version(transaction, database.address(), state.known_version);
  read_session(transaction, state);
  if (state.schema_version > 0) read_missing_rights(transaction, state);
  return state;
}

}  // namespace pawl::store
