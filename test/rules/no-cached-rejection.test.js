import { expect, test } from "vitest";
import { runCheck } from "../support/run-check.js";

const HEAD = `import { readFile, writeFile } from "node:fs/promises"; import pg from "pg"; import { MongoClient } from "mongodb"; import { reconnecting } from "./mcp-harden.js";\n`;
const files = { "package.json": { dependencies: { "@modelcontextprotocol/sdk": "^1.0.0" } } };

// ¶ marks where the handler goes.
const check = (body, name = "server.ts") =>
  runCheck("no-cached-rejection", HEAD + body.replace("¶", ""), { files, name });
const forgetting = (body, reset) => HEAD + body.replace("¶", `.catch((error) => { ${reset}; throw error; })`);

test.each([
  [`let text; const get = () => (text ??= readFile(path, "utf8").then(JSON.parse)¶);`, "text = undefined"],
  [
    `let rates = null; function get() { if (!rates) { rates = (async () => (await fetch(url)).json())()¶; } return rates; }`,
    "rates = null",
  ],
  [
    `class Store { #text?: Promise<string>; get() { if (this.#text) return this.#text; this.#text = readFile(path)¶; return this.#text; } }`,
    "this.#text = undefined",
  ],
  [
    `let text; function get() { if (text === undefined) { const read = readFile(path)¶; text = read; } return text; }`,
    "text = undefined",
  ],
  [
    `const pages = new Map(); function get(url) { if (!pages.has(url)) pages.set(url, fetch(url)¶); return pages.get(url); }`,
    "pages.delete(url)",
  ],
])("fixes a load that only reads: %s", (body, reset) => {
  expect(check(body)).toMatchObject({ findings: ["2 kept fix"], output: forgetting(body, reset) });
});

test.each([
  [
    `let ready; const get = () => (ready ??= open()¶); async function open() { await writeFile(path, ""); }`,
    "ready = undefined",
  ],
  [`let db; const get = () => (db ??= MongoClient.connect(url)¶);`, "db = undefined"],
  [
    `let db = null; function get() { if (!db) db = new MongoClient(url).connect()¶; return db; }`,
    "db = null",
  ],
  [`let db; const get = () => (db ??= reconnecting(() => MongoClient.connect(url))¶);`, "db = undefined"],
  [
    `class Store { ready = null; get() { return (this.ready ??= this.open()¶); } async open() { this.db = new pg.Client(); await this.db.connect(); } }`,
    "this.ready = null",
  ],
  [
    `let up; const get = () => (up ??= new Promise((resolve, reject) => link.on("error", reject))¶);`,
    "up = undefined",
  ],
  [
    `let token: Promise<string> | undefined; const get = () => (token ??= vault.login()¶);`,
    "token = undefined",
  ],
  [`let text: Promise<string>; const get = () => (text ??= readFile(path)¶);`, "text = undefined"],
])("suggests it for any other: %s", (body, reset) => {
  expect(check(body)).toMatchObject({ findings: ["2 kept suggestion"], suggested: forgetting(body, reset) });
});

test.each([
  ["a value", `let text; async function get() { text ??= await readFile(path); return text; }`],
  ["a call that gives no promise", `let pool; const get = () => (pool ??= makePool());`],
  ["a module", `let lib; const get = () => (lib ??= import("sharp").then((module) => module.default));`],
  ["a fallback", `let text; const get = () => (text ??= readFile(path).catch(() => ""));`],
  [
    "a load that catches",
    `let text; const get = () => (text ??= load()); async function load() { try { return await readFile(path); } catch { return ""; } }`,
  ],
  [
    "one that is forgotten in finally",
    `let text; const get = () => (text ??= readFile(path).finally(() => { text = undefined; }));`,
  ],
  [
    "one that a helper forgets",
    `let text; const clear = () => { text = null; }; async function get() { try { return await (text ??= readFile(path)); } catch (error) { clear(); throw error; } }`,
  ],
  [
    "one that expires",
    `let text; function get() { if (!text || Date.now() > until) text = readFile(path); return text; }`,
  ],
  ["a queue", `let last; function add() { if (last) last = last.then(() => writeFile(path, "")); }`],
  ["a shutdown", `let closing; const stop = () => (closing ??= (async () => { await server.close(); })());`],
  [
    "an executor that fails at once or never",
    `let pool; const get = () => (pool ??= new Promise((resolve, reject) => { try { resolve(make()); } catch (error) { reject(error); } }));`,
  ],
  ["a field for one request", `class Reply { get(request) { return (this.body ??= fetch(request.url)); } }`],
  ["a local variable", `function run() { let text; return () => (text ??= readFile(path)); }`],
])("leaves alone %s", (_, body) => {
  expect(check(body).findings).toEqual([]);
});
