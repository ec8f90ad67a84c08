import { expect, test } from "vitest";
import { beginsTransaction, endsTransaction, setsUpSession, sqlOf } from "../../src/runtime/reconnect/sql.ts";

const effectsOf = (sql) =>
  Object.entries({ begins: beginsTransaction, ends: endsTransaction, sets: setsUpSession })
    .filter(([, holds]) => holds(sql))
    .map(([effect]) => effect)
    .join(" ");

test.each([
  ["SET default_transaction_read_only = on", "sets"],
  ["\n  set session transaction read only", "sets"],
  ["-- the app's own schema\n-- and no other\nSET search_path TO app", "sets"],
  ["/* start-up */ USE shop", "sets"],
  ["SELECT 1; LISTEN jobs", "sets"],
  ["SELECT set_config('role', $1, false)", "sets"],
  ["CREATE TEMPORARY TABLE seen (id int)", "sets"],
  ["SET LOCAL statement_timeout = 5", ""],
  ["SET  TRANSACTION READ ONLY", ""],
  ["UPDATE t -- all rows\nSET a = 1", ""],
  ["INSERT INTO notes VALUES ('first; use the lift; end')", ""],
  ["CREATE FUNCTION f() RETURNS void AS $$ BEGIN PERFORM 1; SET a = 1; END $$", ""],
  ["BEGIN TRANSACTION READ ONLY", "begins"],
  ["start transaction", "begins"],
  ["BEGIN; DELETE FROM t; COMMIT;", "begins ends"],
  ["ROLLBACK", "ends"],
  ["ROLLBACK TO SAVEPOINT one", ""],
  ["ROLLBACK WORK TO one", ""],
])("%j: %s", (sql, effects) => {
  for (const query of [sql, { text: sql }, { sql }]) expect(effectsOf(sqlOf("query", query))).toBe(effects);
});

test.each([
  ["beginTransaction", "begins"],
  ["commit", "ends"],
  ["rollback", "ends"],
  ["changeUser", "sets"],
  ["ping", ""],
])("mysql2's %s(): %s", (method, effects) => {
  expect(effectsOf(sqlOf(method, () => {}))).toBe(effects);
});
