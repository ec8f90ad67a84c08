import fc from "fast-check";
import { Redis } from "ioredis";
import { createClient } from "redis";
import { expect, test } from "vitest";
import { redisEffects, sqlEffects } from "../../runtime/reconnect/effects.ts";

const BOTH = [
  ["SELECT count(*), COALESCE(max(a), 0) FROM t WHERE b IN (1, 2) AND NOT EXISTS (SELECT 1)", "read"],
  ["WITH RECURSIVE n(i) AS (SELECT 1) SELECT CAST(i AS varchar(5)) FROM n", "read"],
  ["SELECT * FROM (VALUES (1)) AS v(a) JOIN t USING (a)", "read"],
  ["SELECT 1 -- first; use the lift", "read"],
  ["EXPLAIN SELECT 1", "read"],
  ["SELECT * FROM t FOR UPDATE", "write"],
  ["WITH gone AS (DELETE FROM t RETURNING a) SELECT * FROM gone", "write"],
  ["UPDATE users /* by id */\r\nSET role = lower('A')", "write"],
  ["CREATE TABLE IF NOT EXISTS t (id int REFERENCES u(id))", "write"],
  ["SELECT enter_tenant(1)", "function"],
  ["SELECT shop.count(1)", "function"],
  ["SELECT größe (1)", "function"],
  ["CREATE TABLE t AS SELECT own()", "function"],
  ["CREATE TEMPORARY TABLE seen (id int)", "setting"],
  ["PREPARE one AS SELECT 1", "setting"],
  ["CREATE TEMPORARY TABLE staff AS SELECT role FROM users", "setting"],
  ["SET ROLE reader", "setting rights"],
  ["UPDATE t SET a = own()", "function"],
  ["ROLLBACK AND NO CHAIN", "rollback"],
  ["FROBNICATE", "setting"],
  ["/* start-up */ USE shop", "setting"],
  ["\n  set session transaction read only", "setting rights"],
  ["-- one order\nBEGIN", "begin"],
  ["start transaction", "begin"],
  ["COMMIT AND CHAIN", "begin"],
  ["BEGIN; DELETE FROM t; COMMIT;", "begin write commit"],
  ["ROLLBACK", "rollback"],
  ["ROLLBACK WORK TO one", "write"],
  ["", ""],
];

test.each([
  ...["postgres", "mysql"].flatMap((dialect) => BOTH.map((row) => [dialect, ...row])),
  ...[
    ["SELECT * INTO TEMP t FROM public.t", "setting"],
    ["CREATE LOCAL TEMPORARY TABLE t AS SELECT 1", "setting"],
    ['CREATE TABLE "pg_temp".t ()', "setting"],
    ['SELECT "own"()', "function"],
    ['INSERT INTO "my table" ("a") VALUES ($1) ON CONFLICT (a) DO NOTHING', "write"],
    ["SELECT pg_advisory_lock(1)", "function"],
    ["SELECT pg_catalog.pg_get_indexdef(1), jsonb_agg(a)", "read"],
    ["SELECT set_config('role', $1, false)", "setting rights"],
    ["SELECT set_config('a.b', $1, true)", "write"],
    ["INSERT INTO shop.notes (text) VALUES ('first; use f(x); end')", "write"],
    ["CALL own()", "function"],
    ["SELECT * FROM own(1) AS (a int)", "function"],
    ["COPY (SELECT own()) TO STDOUT", "function"],
    ["CREATE MATERIALIZED VIEW v AS SELECT own()", "function"],
    ["UPDATE pg_catalog.pg_settings SET setting = 'a' WHERE name = 'search_path'", "setting"],
    ["SELECT set_config('default_transaction_read_only', 'on', false)", "setting rights"],
    ["SELECT 1 /* a /* b */ it's */; SET a = 'b'", "read setting setting"],
    ["SELECT now() - make_interval(days := 3), lastval()", "read"],
    ["SET LOCAL statement_timeout = 5", "write"],
    ["SELECT 1; LISTEN jobs", "read setting listen"],
    ["DO $body$ BEGIN PERFORM 1; END $body$", "function"],
    ["CREATE FUNCTION f() RETURNS void AS $$ BEGIN SET a = 1; END $$", "write"],
    ["SELECT 'C:\\'; SET a = 1", "read setting"],
    ["SELECT E'it\\'s; set'", "read"],
  ].map((row) => ["postgres", ...row]),
  ...[
    ["SET LOCAL sql_mode = ''", "setting"],
    ["SET TRANSACTION READ ONLY", "setting rights"],
    ["SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "write"],
    ["SELECT @n := 1", "setting"],
    ["SELECT 1 INTO @n", "setting"],
    ["SELECT GET_LOCK('a', 1)", "function"],
    ["LOCK TABLES t WRITE", "setting"],
    ["/*!40101 SET NAMES utf8 */", "setting"],
    ["INSERT INTO `t` (`a`) VALUES ('it\\'s; use') # don't; use", "insert write"],
    ["CALL own()", "insert function"],
    ["SET @role = 1", "setting"],
    ["SELECT LAST_INSERT_ID()", "recall read"],
    ["INSERT INTO t VALUES (@@last_insert_id)", "recall insert write"],
    ["UPDATE t SET n = LAST_INSERT_ID(n + 1)", "insert write"],
  ].map((row) => ["mysql", ...row]),
])("%s: %j", (dialect, sql, effects) => {
  for (const query of [sql, { text: sql }, { sql }])
    expect(sqlEffects(query, dialect).join(" ")).toBe(effects);
});

test("what a string holds changes nothing, and hides no later statement", () => {
  const pieces = fc.constantFrom("'", '"', "\\", ";", "--", "/*", "*/", "$$", "f(", " BEGIN", "\n", "#", "`");
  const property = fc.property(fc.array(pieces), fc.constantFrom("postgres", "mysql"), (parts, dialect) => {
    const text = parts.join("").replaceAll("'", "''");
    const literal = dialect === "mysql" ? text.replaceAll("\\", "\\\\") : text;
    expect(sqlEffects(`SELECT '${literal}'; USE shop`, dialect)).toEqual(["read", "setting"]);
  });
  fc.assert(property, { seed: 11, numRuns: 500 });
});

test("a statement of several megabytes is read", () => {
  const sql = `INSERT INTO t VALUES ${"(lower('a'), 1),".repeat(100_000)} ('${"x".repeat(3_000_000)}')`;
  for (const dialect of ["postgres", "mysql"]) expect(sqlEffects(sql, dialect).at(-1)).toBe("write");
});

test.each([
  [["GET", "a"], "read"],
  [["hset", "a", "b", "c"], "write"],
  [["JSON.SET", "a"], "write"],
  [["CLIENT", "SETNAME", "a"], "write"],
  [["CLIENT", "TRACKING", "on"], "setting"],
  [["SELECT", "5"], "setting"],
  [[Buffer.from("SELECT"), "5"], "setting"],
  [["AUTH", "a"], "setting"],
  [["NEWCOMMAND"], "setting"],
  [["MULTI"], "begin"],
  [["EXEC"], "commit unwatch"],
  [["SUBSCRIBE", "a"], "setting listen"],
])("Redis: %j", (words, effects) => {
  expect(redisEffects("sendCommand", [words], createClient()).join(" ")).toBe(effects);
  expect(redisEffects("call", words, Redis.prototype).join(" ")).toBe(effects);
});
