import mysql from "mysql2/promise";
import pg from "pg";
import { createClient } from "redis";
import { startDatabase } from "../support/databases.js";

/** Each opens a connection of the test's own, which says what was stored under a prefix. */
const INSPECTORS = {
  async postgres(url) {
    const pool = new pg.Pool({ connectionString: url, max: 2 });
    await pool.query(`
      CREATE TABLE items (name text);
      CREATE INDEX ON items (name text_pattern_ops);
      CREATE SCHEMA scratch;
      CREATE TABLE scratch.items (name text);
      CREATE FUNCTION use_scratch() RETURNS text LANGUAGE sql
        AS $$ SELECT set_config('search_path', 'scratch', false) $$`);
    const find = (prefix) => pool.query("SELECT name FROM items WHERE name LIKE $1", [`${prefix}%`]);
    return {
      stored: async (prefix) => (await find(prefix)).rows.map(({ name }) => name),
      query: (sql) => pool.query(sql),
      close: () => pool.end(),
    };
  },

  async mysql(url) {
    const db = await mysql.createConnection({ uri: url, multipleStatements: true });
    await db.query(`
      CREATE DATABASE shop;
      CREATE DATABASE scratch;
      CREATE TABLE shop.items (name varchar(64), KEY (name));
      CREATE TABLE scratch.items (name varchar(64));
      CREATE PROCEDURE shop.shadow_items() CREATE TEMPORARY TABLE shop.items (name varchar(64))`);
    const find = (prefix) => db.query("SELECT name FROM shop.items WHERE name LIKE ?", [`${prefix}%`]);
    return {
      stored: async (prefix) => (await find(prefix))[0].map(({ name }) => name),
      close: () => db.end(),
    };
  },

  async redis(url) {
    const db = await createClient({ url }).connect();
    const stored = async (prefix) =>
      Object.entries(await db.hGetAll(prefix)).flatMap(([name, times]) => Array(Number(times)).fill(name));
    return { stored, close: () => db.close() };
  },
};

export const STORES = Object.keys(INSPECTORS);

/** A real database that all sequences share, each under a prefix of its own. */
export async function startStore(kind) {
  const database = await startDatabase(kind);
  const inspector = await INSPECTORS[kind](database.url());
  return {
    ...inspector,
    port: database.port,
    url: (port) => database.url(port).replace(/\/mysql$/, "/shop"),
    remove: () => inspector.close().finally(database.remove),
  };
}
