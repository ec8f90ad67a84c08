import { describe, expect, test } from "vitest";
import { runCheck } from "../support/run-check.js";

const IMPORTS = {
  pg: 'import pg from "pg";',
  mysql: 'import mysql from "mysql2/promise";',
  callbacks: 'import callbacks from "mysql2";',
  createClient: 'import { createClient } from "redis";',
  Redis: 'import Redis from "ioredis";',
  MongoClient: 'import { MongoClient } from "mongodb";',
  WebSocket: 'import WebSocket from "ws";',
  chromium: 'import { chromium } from "playwright";',
  puppeteer: 'import puppeteer from "puppeteer-core";',
  ImapFlow: 'import { ImapFlow } from "imapflow";',
  ssh2: 'import ssh2 from "ssh2";',
  amqp: 'import amqp from "amqplib";',
  net: 'import net from "node:net";',
  reconnecting: 'import { reconnecting } from "./mcp-harden.js";',
  McpServer: 'import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";',
};
const SDK = { "@modelcontextprotocol/sdk": "^1.0.0" };

/** Runs the rule on `body`, under one line that imports what it names. */
function check(body, { dependencies = SDK, files, ...options } = {}) {
  const imports = Object.keys(IMPORTS).filter((name) => new RegExp(`(?<!")\\b${name}\\b`).test(body));
  const code = `${imports.map((name) => IMPORTS[name]).join(" ")}\n${body}`;
  const result = runCheck("require-reconnect", code, {
    files: { "package.json": { dependencies }, ...files },
    ...options,
  });
  const bodyOf = (text) => text.replace(/^(?:import .*\n)+/, "");
  return {
    findings: result.findings.map((finding) => finding.replace(/^\d+ /, "")),
    output: bodyOf(result.output),
    suggested: bodyOf(result.suggested),
  };
}

// «…» marks the expression that gets wrapped.
const unmarked = (body) => body.replace(/[«»]/g, "");
const wrapped = (body) => body.replaceAll("«", "reconnecting(() => ").replaceAll("»", ")");

describe("wires", () => {
  test.each([
    ["a module constant", "crashes", `const db = «new pg.Client(url)»; await db.connect();`],
    [
      "a client whose listener only logs",
      "staysDead",
      `const db = «new pg.Client()»; db.on("error", console.error);`,
    ],
    [
      "a class field",
      "crashes",
      `class Store { #db = «new pg.Client(this.url)»; find() { return this.#db.query("SELECT 1"); } }`,
    ],
    [
      "a field set in a method",
      "staysDead",
      `class Store { async init() { this.db = await «mysql.createConnection(url)»; } async close() { await this.db.end(); this.db = null; } }`,
    ],
    [
      "a property of a module's object",
      "crashes",
      `const state = {}; export function init() { state.db = «new pg.Client()»; }`,
    ],
    [
      "a lazy singleton that stays set after a failed connect",
      "crashes",
      `let db; async function getDb() { if (!db) { db = «new pg.Client()»; await db.connect(); console.error("up"); } return db; }`,
    ],
    [
      "a lazy singleton filled from a local",
      "crashes",
      `let db; async function getDb() { if (db) return db; const client = «new pg.Client()»; await client.connect(); await client.query("CREATE TABLE t ()"); return (db = client); }`,
    ],
    [
      "SQL that is put together, or calls a function in a tool",
      "crashes",
      "const db = «new pg.Client()»; const run = (sql) => db.query(`${sql} LIMIT 5`).then(() => db.query('SELECT own()'));",
    ],
    ["a default export", "crashes", `export default «new pg.Client()»;`],
    [
      "a property of an object literal",
      "crashes",
      `const app = { db: «new pg.Client()» }; await app.db.connect();`,
    ],
    ["an argument at start-up", "crashes", `const store = new Store(«new pg.Client()»);`],
    [
      "the entries of a map",
      "staysDead",
      `const all = new Map(); async function get(url) { if (!all.has(url)) all.set(url, await «mysql.createConnection(url)»); return all.get(url); }`,
    ],
    [
      "a single connection that a listener tries to connect again",
      "staysDead",
      `const db = «new pg.Client()»; db.on("error", () => setTimeout(() => db.connect().catch(log), 500));`,
    ],
    [
      "a duplicate of a wrapped client",
      "crashes",
      `const cache = reconnecting(() => createClient()); const queue = «cache.duplicate()»; await queue.blPop("a", 0);`,
    ],
    [
      "Redis that heals by itself behind a test",
      "crashes",
      `const cache = «createClient()»; function get(key) { if (!cache.isReady) throw new Error(); return cache.get(key); }`,
    ],
    [
      "a flag that only closing tests",
      "staysDead",
      `const db = «new pg.Client()»; let up; db.on("error", () => { up = false; }); function stop() { if (up) db.end(); }`,
    ],
    [
      "MongoDB that a guarded call sets before it connects",
      "staysSet",
      `let client; async function open() { client = «new MongoClient(url)»; await client.connect(); } async function getDb() { if (!client) await open(); return client.db(); }`,
    ],
    [
      "options that are filled in first",
      "crashes",
      `const options = {}; options.ssl = true; const db = «new pg.Client(options)»;`,
    ],
    [
      "a cached promise that is forgotten when it fails",
      "crashes",
      `let db; const getDb = () => (db ??= open().catch((error) => { db = undefined; throw error; })); async function open() { const client = «new pg.Client()»; await client.connect(); return client; }`,
    ],
    [
      "a local of the function that sets up the server",
      "crashes",
      `async function main() { const db = «new pg.Client()»; const server = new McpServer({}); register(server, db); }`,
    ],
    [
      "a client that is closed at shutdown or on a failed start",
      "crashes",
      `const db = «new pg.Client()»; process.on("SIGINT", () => db.end()); try { await db.connect(); } catch { await db.end(); }`,
    ],
    [
      "a pool with no listener",
      "crashes",
      `const pool = «new pg.Pool({ max: 3 })»; pool.query("SET search_path TO app");`,
    ],
    [
      "a pool whose clients are checked out",
      "crashes",
      `const pool = «new pg.Pool()»; pool.on("error", log); const run = async () => (await pool.connect()).release();`,
    ],
    ["a pool that other files use", "crashes", `export const pool = «new pg.Pool()»; pool.on("error", log);`],
    [
      "a pool whose connect listener guards nothing",
      "crashes",
      `export const pool = «new pg.Pool()».on("error", log).on("connect", () => log("new"));`,
    ],
    [
      "a lazy pool that is tried out",
      "crashes",
      `let pool; async function open() { if (!pool) { pool = «new pg.Pool()»; (await pool.connect()).release(); } }`,
    ],
    [
      "a pool with a listener, whose failures become an empty list",
      "hidesOutage",
      `const pool = «new pg.Pool()»; pool.on("error", log); async function all() { try { return await pool.query(sql); } catch { return []; } }`,
    ],
    [
      "a mysql2 pool whose failures are only logged",
      "hidesOutage",
      `const pool = «mysql.createPool(url)»; async function add() { try { await pool.execute(sql); } catch (error) { console.error(error); } }`,
    ],
    [
      "a mysql2 pool whose rejections become no rows",
      "hidesOutage",
      `const pool = «callbacks.createPool(url)».promise(); const all = () => pool.query(sql).then(first).catch(() => ({ rows: [] }));`,
    ],
    [
      "a client for plain statements that its listener replaces",
      "crashes",
      `let db; function open() { db = «new pg.Client()»; db.on("end", open); } const all = () => db.query("SELECT * FROM t");`,
    ],
    ["a pool handed to a library", "crashes", `export const db = drizzle(«new pg.Pool()»);`],
    [
      "mysql2 with callbacks",
      "crashes",
      `const db = «callbacks.createConnection(url)»; db.query("SELECT ?", [1], () => {});`,
    ],
    [
      "mysql2 turned to promises",
      "crashes",
      `const db = «callbacks.createConnection(url)».promise(); db.query("SELECT 1");`,
    ],
    ["Redis with no listener", "crashes", `const cache = await «createClient({ url })».connect();`],
    [
      "Redis with a health check and no listener",
      "crashes",
      `const cache = «createClient()»; async function open() { if (!cache.isOpen) await cache.connect(); }`,
    ],
    [
      "Redis that never retries",
      "staysDead",
      `const cache = «createClient({ socket: { reconnectStrategy: false } })».on("error", log);`,
    ],
    [
      "Redis that gives up",
      "staysDead",
      `const socket = { reconnectStrategy: (tries) => (tries > 5 ? new Error("no") : 100) }; const cache = «createClient({ socket })»; cache.on("error", log);`,
    ],
    [
      "ioredis that gives up",
      "staysDead",
      `const cache = «new Redis(url, { retryStrategy(tries) { if (tries < 3) return 50; } })»;`,
    ],
    [
      "MongoDB that stays set after a failed connect",
      "staysSet",
      `let client; async function getDb() { if (!client) { client = «new MongoClient(url)»; await client.connect(); } return client.db(); }`,
    ],
    [
      "MongoDB that first connects in a call",
      "staysSet",
      `const orders = «new MongoClient(url)».db().collection("orders");`,
    ],
    [
      "beside prose and SQL that only look like session state",
      "crashes",
      `const db = «new pg.Client()»; const about = "Set a value. Use with care."; db.query("UPDATE t " + "SET a = 1"); db.query("SET LOCAL x = 1");`,
    ],
    [
      "a tested environment variable that pg accepts as undefined",
      "crashes",
      `if (!process.env.URL) throw new Error(); const db = «new pg.Client({ connectionString: process.env.URL })»;`,
    ],
    [
      "options that only the constructor sets",
      "crashes",
      `class Store { config: Config; constructor(config) { this.config = config; } init() { this.db = «new pg.Client(this.config)»; } }`,
    ],
  ])("%s", (_, messageId, body) => {
    expect(check(unmarked(body))).toMatchObject({ findings: [`${messageId} fix`], output: wrapped(body) });
  });

  test.each([
    'const { Client } = require("pg");\nconst db = «new Client()»;',
    'const { Client: PgClient } = require("pg");\nconst db = «new PgClient»;',
    'const redis = require("redis");\nmodule.exports = «redis.createClient()»;',
    'const { createClient: make } = require("redis");\nconst cache = «make()»;',
  ])("CommonJS: %s", (code) => {
    const files = { "package.json": { dependencies: SDK } };
    const { output } = runCheck("require-reconnect", unmarked(code), { name: "db.js", files });
    expect(output).toBe(
      wrapped(code).replace("\n", '\nconst { reconnecting } = require("./mcp-harden.cjs");\n'),
    );
  });
});

describe("copies to a constant", () => {
  test("a field that changes later, and whose narrowed type a function would lose", () => {
    const store = (open) => `class Store {
  config: Config | null = null;
  use(config) { this.config = config; }
  async open() {
    if (!this.config) throw new Error("Not configured");
    ${open}
  }
}`;
    expect(check(store("this.db = new pg.Client(this.config);")).output).toBe(
      store(
        "const currentConfig = this.config;\n    this.db = reconnecting(() => new pg.Client(currentConfig));",
      ),
    );
  });

  test("a variable in shorthand", () => {
    const before = "let host, db;\nconst move = (to) => (host = to);\nasync function open() {\n  ";
    expect(check(`${before}db = await mysql.createConnection({ host });\n}`).output).toBe(
      `${before}const currentHost = host;\n  db = await reconnecting(() => mysql.createConnection({ host: currentHost }));\n}`,
    );
  });

  test("each of several values", () => {
    const before = "const options = load()\nif (!options.host || !options.port) throw new Error()\n";
    expect(
      check(`${before}const db = new pg.Client({ host: options.host, port: options.port })`).output,
    ).toBe(
      `${before}const currentHost = options.host;\nconst currentPort = options.port;\nconst db = reconnecting(() => new pg.Client({ host: currentHost, port: currentPort }))`,
    );
  });

  test("a tested environment variable, in TypeScript only", () => {
    const test = "if (!process.env.MONGO_URL) throw new Error();\n";
    const body = `${test}const client = new MongoClient(process.env.MONGO_URL);`;
    expect(check(body).output).toBe(
      `${test}const currentMongoUrl = process.env.MONGO_URL;\nconst client = reconnecting(() => new MongoClient(currentMongoUrl));`,
    );
    expect(check(body, { name: "server.mjs" }).output).not.toContain("current");
  });
});

describe("reports, and leaves the wiring to a person", () => {
  test.each([
    ["SET", `const db = new pg.Client(); await db.query("set default_transaction_read_only = on");`],
    [
      "SET through a constant",
      "const SQL = { text: `set role ${role}` }; const db = new pg.Client(); await db.query(SQL);",
    ],
    [
      "SET in a list",
      `const db = new pg.Client(); for (const sql of ["SET search_path TO app"]) await db.query(sql);`,
    ],
    [
      "USE in a tool",
      "const db = await mysql.createConnection(url); const use = (name) => db.query(`USE ${name}`);",
    ],
    ["a procedure at start-up", `const db = new pg.Client(); await db.query("CALL enter_tenant(1)");`],
    [
      "a temporary table",
      `const db = new pg.Client(); const copy = () => db.query("SELECT * INTO TEMP t FROM u");`,
    ],
    ["notifications", `const db = new pg.Client(); db.on("notification", handle);`],
    [
      "a prepared statement",
      `const db = await mysql.createConnection(url); const find = await db.prepare(sql);`,
    ],
    [
      "a changed configuration",
      `const db = await mysql.createConnection(url); db.config.namedPlaceholders = true;`,
    ],
    ["a Redis login", `const cache = createClient(); await cache.connect(); await cache.auth({ password });`],
    ["a socket that is handed in", `const db = await mysql.createConnection({ stream: tunnel });`],
    [
      "a token as password",
      `const token = await sign(); const options = { password: token }; const db = new pg.Client(options);`,
    ],
    ["an await among the options", `const db = new pg.Client(await loadOptions());`],
    ["options that use something up", `const db = new pg.Client(args.shift());`],
    [
      "two clients that would want one constant",
      `let url; const set = () => (url = 1);\nconst db = new pg.Client(url);\nmysql.createConnection(url);`,
    ],
    [
      "set-up that a failed connect skips",
      `let db; async function getDb() { if (!db) { db = new pg.Client(); await db.connect(); await lockDown(db); } return db; }`,
    ],
    [
      "a handle that a failed connect never sets",
      `let client, db; async function getDb() { if (client) return db; client = new MongoClient(url); await client.connect(); db = client.db(); return db; }`,
    ],
    [
      "options that are changed afterwards",
      `const options = { user: "reader" }; const db = new pg.Client(options); options.user = "admin";`,
    ],
    [
      "options that a method changes",
      `class Store { open() { this.db = new pg.Client({ ...this.options }); } use(more) { Object.assign(this.options, more); } }`,
    ],
    [
      "USE on an entry of a map",
      "const all = new Map(); async function add(id) { all.set(id, await mysql.createConnection(url)); } const use = (id) => all.get(id).query(`use ${id}`);",
    ],
  ])("%s", (_, body) => {
    expect(check(body)).toMatchObject({ findings: [expect.stringMatching(/^\w+$/)], suggested: body });
  });

  test("session state set by a function in another file", () => {
    const files = { "setup.ts": `export const lockDown = (client) => client.query("SET ROLE reader");` };
    const body = `import { lockDown } from "./setup.js";\nconst db = new pg.Client(); await lockDown(db);`;
    expect(check(body, { files }).findings).toEqual(["crashes"]);
  });

  test.each([
    ["a WebSocket", `const socket = «new WebSocket(url)»;`],
    [
      "a flag that turns calls away",
      `const db = «new pg.Client()»; let up = true; db.on("end", () => { up = false; }); function run(sql) { if (!up) throw new Error(); return db.query(sql); }`,
    ],
    [
      "a test that turns calls away from a client that gives up",
      `const cache = «createClient({ socket: { reconnectStrategy: false } })»; function get(key) { if (!cache.isOpen) return null; return cache.get(key); }`,
    ],
    [
      "a listener that would replace it in the middle of a transaction",
      `let db; function open() { db = «new pg.Client()»; db.on("end", open); } export const run = (sql) => db.query(sql);`,
    ],
    [
      "a health check that would replace it without its database number",
      `let cache; function get() { if (!cache?.isReady) cache = «createClient()»; return cache; } export const run = (words) => get().sendCommand(words);`,
    ],
    ["a listener that closes it", `const db = «new pg.Client()»; db.on("end", () => db.end());`],
    [
      "a subscriber that gives up",
      `const cache = reconnecting(() => createClient({ socket: { reconnectStrategy: false } })); const news = «cache.duplicate()»; await news.subscribe("a", log);`,
    ],
    [
      "a streamed query",
      `const db = «callbacks.createConnection(url)»; const rows = () => db.query(sql, [1]).stream();`,
    ],
    [
      "a retry of the author's that a crash has kept from running",
      `let db; async function open() { db = «new pg.Client()»; await db.connect(); } async function run(sql) { try { return await db.query(sql); } catch { await open(); return db.query(sql); } }`,
    ],
  ])("with a suggestion: %s", (_, body) => {
    expect(check(unmarked(body))).toEqual({
      findings: ["crashes suggestion"],
      output: unmarked(body),
      suggested: wrapped(body),
    });
  });
});

describe("browsers, mail, SSH and WebSockets", () => {
  const lazyBrowser = (more) =>
    `let browser, page; async function get() { if (!browser) { browser = await «chromium.launch()»; ${more} } return browser; }`;
  const lazySocket = (more) =>
    `let socket; async function ask(text) { if (!socket) { socket = «new WebSocket(url)»; ${more} } if (socket.readyState !== 1) throw new Error(); socket.send(text); }`;
  const shell = (ready) => `const link = «new ssh2.Client()»; link.on("ready", ${ready}).connect(options);`;

  test.each([
    [
      "a browser whose pages last for one call",
      "staysDead",
      `${lazyBrowser("")} const visit = async () => (await get()).newPage();`,
    ],
    ["Puppeteer", "staysDead", `const browser = await «puppeteer.connect({ browserURL })»;`],
    [
      "a mailbox that its server opens again, but with no listener",
      "crashes",
      `let mail; async function get() { if (mail?.usable) return mail; mail = «new ImapFlow(options)»; await mail.connect(); await mail.mailboxOpen("INBOX"); return mail; }`,
    ],
    ["an SSH client", "crashes", shell("resolve")],
    ["a WebSocket that needs no set-up", "crashes", lazySocket(`await once(socket, "open");`)],
  ])("wires %s", (_, messageId, body) => {
    expect(check(unmarked(body))).toMatchObject({ findings: [`${messageId} fix`], output: wrapped(body) });
  });

  test.each([
    [
      "a page that is kept",
      "staysDead",
      lazyBrowser("const context = await browser.newContext(); page = await context.newPage();"),
    ],
    ["a first tab that is kept", "staysDead", lazyBrowser("page = (await browser.pages())[0];")],
    ["a selected mailbox", "crashes", `const mail = new ImapFlow(options); await mail.mailboxOpen("INBOX");`],
    ["a wait for new mail", "crashes", `const mail = new ImapFlow(options); mail.on("exists", refresh);`],
    [
      "an SFTP channel that is kept",
      "crashes",
      `let files; ${shell("() => link.sftp((error, sftp) => { files = sftp; })")}`,
    ],
    [
      "a command that each connection would repeat",
      "crashes suggestion",
      shell(`() => link.exec("deploy", done)`),
    ],
    ["a WebSocket that logs in", "crashes suggestion", lazySocket("socket.send(token);")],
    ["a WebSocket that is used at start-up", "crashes suggestion", `${lazySocket("")} await ask("login");`],
    ["a kind that the runtime does not know", "staysDead", `const broker = await amqp.connect(url);`],
    ["a plain socket", "staysDead", `let link; const get = () => (link ??= net.connect(port));`],
  ])("only reports %s", (_, finding, body) => {
    expect(check(unmarked(body))).toMatchObject({ findings: [finding], output: unmarked(body) });
  });

  test.each([
    [
      "a browser that is forgotten when it closes",
      lazyBrowser(`browser.on("disconnected", () => { browser = undefined; });`),
    ],
    [
      "a browser that is tested",
      `let browser; async function get() { if (!browser?.isConnected()) browser = await chromium.launch(); }`,
    ],
    [
      "a browser for one call",
      `async function visit() { const browser = await chromium.launch(); await browser.newPage(); }`,
    ],
    [
      "an SSH client that each call connects",
      `const link = new ssh2.Client(); const run = () => link.connect(options);`,
    ],
    [
      "a socket whose end is handled",
      `class Job { run(done) { this.link = net.connect(port); this.link.on("close", done); } }`,
    ],
  ])("leaves alone %s", (_, body) => {
    expect(check(unmarked(body)).findings).toEqual([]);
  });
});

describe("a client that a function of another file makes", () => {
  const serverWith = (work, use) =>
    check(`import { open } from "./db.js";\nconst server = new McpServer({});\n${use}`, {
      dependencies: { ...SDK, pg: "^8.0.0" },
      files: {
        "db.ts": `${IMPORTS.pg} export async function open(url) { const db = new pg.Client(url); await db.connect(); ${work} return db; }`,
      },
    });

  test("is wired where it is kept", () => {
    const { findings, output } = serverWith('console.error("up");', "const db = await open(url);");
    expect(findings).toEqual(["crashes fix"]);
    expect(output).toContain("const db = await reconnecting(() => open(url));");
  });

  test.each([
    ["would repeat a write", 'await db.query("INSERT INTO starts DEFAULT VALUES");', ""],
    ["would lack session state", "", 'await db.query("set role reader");'],
  ])("is only reported where a reconnect %s", (_, work, more) => {
    expect(serverWith(work, `const db = await open(url); ${more}`).findings).toEqual(["crashes"]);
  });

  test("is left alone where each call opens one", () => {
    const use = "async function run() { const db = await open(url); await db.query(sql); await db.end(); }";
    expect(serverWith("", use).findings).toEqual([]);
  });
});

describe("leaves alone", () => {
  test.each([
    [
      "a flag that leads to a new client",
      `let db, up; async function get() { if (up) return db; db = new pg.Client(); db.on("error", () => { up = false; }); await db.connect(); up = true; return db; }`,
    ],
    [
      "a listener that takes it out of its map",
      `const all = new Map(); function add(id) { const db = new pg.Client(); db.on("error", () => all.delete(id)); all.set(id, db); }`,
    ],
    [
      "a promise that is cached while it connects",
      `let db, opening; async function open() { db = await MongoClient.connect(url); } async function get() { if (!db) await (opening ??= open().finally(() => { opening = null; })); }`,
    ],
    [
      "a per-call client",
      `async function run(sql) { const db = new pg.Client(); await db.connect(); return db.query(sql); }`,
    ],
    [
      "a per-call client from a helper",
      `const open = () => mysql.createConnection(url); async function run() { const db = await open(); try { return await db.query(sql); } finally { await db.end(); } }`,
    ],
    [
      "a field that each call opens and closes",
      `class Store { async open() { this.db = new pg.Client(); await this.db.connect(); } async run() { await this.open(); try { await this.db.query(sql); } finally { if (this.db) await this.db.end(); } } }`,
    ],
    [
      "a script",
      `const db = new pg.Client(); async function seed() { await db.connect(); await db.query(sql); await db.end(); }`,
    ],
    ["a script with a pool", `const pool = new pg.Pool(); seed(pool).finally(() => pool.end());`],
    [
      "a pool with a listener",
      `const pool = new pg.Pool(); pool.on("error", log); const run = () => pool.query(sql);`,
    ],
    [
      "a pool that listens to its clients too",
      `export const pool = new pg.Pool(); pool.on("error", log); pool.on("connect", (client) => client.on("error", log));`,
    ],
    [
      "a listener that exits",
      `const db = new pg.Client(); db.on("error", die); function die() { process.exit(1); }`,
    ],
    ["a mysql2 pool", `export const pool = mysql.createPool(url);`],
    [
      "a mysql2 pool whose failures are passed on",
      `const pool = mysql.createPool(url); async function all() { try { return await pool.query(sql); } catch (error) { return failed(error); } }`,
    ],
    [
      "Redis that retries for ever",
      `const cache = createClient({ socket: { reconnectStrategy: (tries) => Math.min(tries * 50, 500) } }); cache.on("error", log);`,
    ],
    ["ioredis", `export const cache = new Redis(url);`],
    ["MongoDB connected at start-up", `const client = new MongoClient(url); await client.connect();`],
    [
      "MongoDB that tries again after a failed connect",
      `let db; async function getDb() { if (!db) { const client = new MongoClient(url); await client.connect(); db = client.db(); } return db; }`,
    ],
    [
      "a singleton that is reset after a failed connect",
      `let client; async function open() { if (!client) { try { client = new MongoClient(url); await client.connect(); } catch (error) { client = null; throw error; } } }`,
    ],
    [
      "a listener that resets the singleton",
      `let db; function open() { db = new pg.Client(); db.on("error", () => { db = null; }); }`,
    ],
    [
      "a listener that schedules a reconnect",
      `class Link { open() { this.ws = new WebSocket(url); this.ws.onerror = log; this.ws.onclose = () => this.retry(); } retry() { setTimeout(() => this.open(), 500); } }`,
    ],
    [
      "a health check",
      `let db; async function getDb() { try { await db.ping(); } catch { db = await mysql.createConnection(url); } return db; }`,
    ],
    [
      "a look at isOpen",
      `const cache = createClient({ socket: { reconnectStrategy: false } }).on("error", log); async function get() { if (!cache.isOpen) await cache.connect(); }`,
    ],
    [
      "a named factory",
      `const make = () => new pg.Pool(); function open() { return make(); } export const pool = reconnecting(open);`,
    ],
    [
      "another library's Client",
      `import { Client } from "undici";\nconst http = new Client(); const types = pg.types;`,
    ],
    ["a name that shadows the driver", `function open(pg) { this.db = new pg.Client(); }`],
  ])("%s", (_, body) => {
    expect(check(body).findings).toEqual([]);
  });

  test("a private package that runs nothing", () => {
    const findings = (more) =>
      check("const db = new pg.Client();", {
        files: { "package.json": { private: true, devDependencies: SDK, ...more } },
      }).findings;
    expect([findings({}), findings({ bin: "cli.js" })]).toEqual([[], ["crashes fix"]]);
  });

  test("a package with no MCP library, and node-redis 3", () => {
    const body = "const cache = createClient();";
    expect(check(body, { dependencies: { express: "^5.0.0" } }).findings).toEqual([]);
    expect(check(body, { dependencies: { ...SDK, redis: "^3.1.2" } }).findings).toEqual([]);
  });
});

test("a client that is handed to a file that does not parse is not wired without asking", () => {
  const body = `import { setUp } from "./set-up.js"; const db = new pg.Client(url); await db.connect(); await setUp(db);`;
  const findings = (rest) =>
    check(body, { files: { "set-up.js": `export const setUp = (db) => db; ${rest}` } }).findings;
  expect(findings("")).toEqual(["crashes fix"]);
  expect(findings("const = 1;")).toEqual(["crashes suggestion"]);
});

test("a state test inside a promise is no dead end when its method reconnects first", () => {
  const link = (first) => `class Link {
  open() { this.ws = new WebSocket(url); this.ws.on("error", log); this.ws.on("close", () => { this.up = false; }); }
  async send(text) {
    ${first}
    return new Promise((resolve, reject) => { if (this.ws.readyState === 1) this.ws.send(text, resolve); else reject(); });
  }
}`;
  expect(check(link("if (!this.up) await this.open();")).findings).toEqual([]);
  expect(check(link("")).findings).toEqual(["staysDead suggestion"]);
});
