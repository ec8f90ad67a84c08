import { expect, test } from "vitest";
import {
  beginsTransaction,
  endsTransaction,
  limitsRights,
  setsUpSession,
  sqlOf,
} from "../../runtime/reconnect/sql.ts";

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
  ["SELECT set_config('role', $1, true)", ""],
  ["SELECT set_config('a.b', $1, true), set_config('role', $2, false)", "sets"],
  ["SET LOCAL statement_timeout = 5", ""],
  ["SET  TRANSACTION READ ONLY", ""],
  ["UPDATE t -- all rows\nSET a = 1", ""],
  ["INSERT INTO notes VALUES ('first; use the lift; end')", ""],
  ["CREATE FUNCTION f() RETURNS void AS $$ BEGIN PERFORM 1; SET a = 1; END $$", ""],
  ["UPDATE users /* by id */ SET role = 'admin'", ""],
  ['INSERT INTO notes VALUES ("first; use the lift")', ""],
  ["INSERT INTO notes VALUES ('it\\'s shut; use the lift')", ""],
  ["SELECT 1 -- first; use the lift", ""],
  ["DO $body$ BEGIN PERFORM 1; END $body$", ""],
  ["SELECT 'C:\\'; SET ROLE reader", "sets"],
  ["SELECT 1; -- don't write\nSET ROLE 'reader'", "sets"],
  ["/*!40101 SET NAMES utf8 */", "sets"],
  ["-- one order\nBEGIN", "begins"],
  ["SELECT 1; BEGIN", "begins"],
  ["COMMIT; BEGIN", "begins"],
  ["COMMIT AND CHAIN", ""],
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
  "SELECT set_config('default_transaction_read_only', 'on', false);",
  "SELECT set_config('role', 'reader', false);",
  "SET SESSION AUTHORIZATION reader",
])("%j limits rights", (sql) => {
  expect(limitsRights(sqlOf("query", sql))).toBe(true);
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
