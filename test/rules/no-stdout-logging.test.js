import { describe, expect, test } from "vitest";
import { runtimeText } from "../../project/runtime-file.ts";
import { runCheck } from "../support/run-check.js";

const SERVER = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"; import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js"; const server = new McpServer({});`;
const CONNECT = "await server.connect(new StdioServerTransport());";
const HTTP = `import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";`;
const LOG = 'console.log("x");';

const manifest = (dependencies) => ({ dependencies: { "@modelcontextprotocol/sdk": "^1", ...dependencies } });
const run = (code, options) => runCheck("no-stdout-logging", code, options);
const verdicts = (code, options) => run(code, options).findings.map((text) => text.replace(/^\d+ /, ""));

describe("in the server's own file", () => {
  test.each([
    [`${LOG} ${CONNECT}`, "print fix"],
    [`declare global { var console: Console } ${LOG} ${CONNECT}`, "print fix"],
    [`declare const console: Console; ${LOG} ${CONNECT}`, "print fix"],
    [`interface console {} ${LOG} ${CONNECT}`, "print fix"],
    [`async function main() { ${CONNECT} console.info("ready"); } main();`, "print fix"],
    [`server.connect(new StdioServerTransport()).then(() => { ${LOG} });`, "print fix"],
    [`if (http) { ${LOG} listen(); } else { ${LOG} ${CONNECT} }`, "print fix"],
    [`server.tool("t", (args) => { if (args.a) ${LOG} }); ${CONNECT}`, "print fix"],
    [`${HTTP} server.tool("t", () => { ${LOG} }); ${CONNECT}`, "print suggestion"],
    [`if (process.env.DEBUG) ${LOG} ${CONNECT}`, "print suggestion"],
    [`${LOG} if (mcp) ${CONNECT}`, "print suggestion"],
    [`async function main() { ${LOG} if (!mcp) return; ${CONNECT} } main();`, "print suggestion"],
    [`function say() { ${LOG} } say(); ${CONNECT}`, "print suggestion"],
    [`db.on("connect", () => { ${LOG} }); ${CONNECT}`, "print suggestion"],
    [
      `const note = { jsonrpc: "2.0" }; server.tool("t", () => console.log(JSON.stringify(note))); ${CONNECT}`,
      "print suggestion",
    ],
    [
      `function list() { ${LOG} } server.tool("t", list); if (once) list(); else ${CONNECT}`,
      "print suggestion",
    ],
    [`console.table(rows); ${CONNECT}`, "print"],
    [`import pino from "pino"; const log = pino({ level: "info" }); ${CONNECT}`, "logger"],
    [`import { transports } from "winston"; use(new transports.Console()); ${CONNECT}`, "logger"],
  ])("reports %s", (code, verdict) => expect(verdicts(`${SERVER} ${code}`)).toEqual([verdict]));

  test.each([
    `if (process.argv.includes("--help")) { ${LOG} process.exit(0); } ${CONNECT}`,
    `function usage() { ${LOG} process.exit(2); } if (!url) usage(); ${CONNECT}`,
    `function list() { ${LOG} } async function main() { if (mode === 1) { list(); return; } ${CONNECT} } main();`,
    `if (transport !== "stdio") ${LOG} ${CONNECT}`,
    `${HTTP} function web() { app.listen(1, () => { ${LOG} }); } if (port) web(); else ${CONNECT}`,
    `app.get("/", (req, res) => { ${LOG} }); ${CONNECT}`,
    `program.command("list").action(() => { ${LOG} }); program.action(async () => { ${CONNECT} });`,
    `function list() { ${LOG} } async function serve() { ${CONNECT} } ({ list, serve })[process.argv[2]]();`,
    `console.log = console.error; ${LOG} ${CONNECT}`,
    `${LOG} await server.connect(new StdioServerTransport(socket, socket));`,
    `const console = makeLogger(); ${LOG} ${CONNECT}`,
    `function notify() { process.stdout.write(JSON.stringify({ jsonrpc: "2.0" }) + "\\n"); } notify(); ${CONNECT}`,
    `import pino from "pino"; const log = pino({}, pino.destination(2)); ${CONNECT}`,
    `import winston from "winston"; new winston.transports.Console({ stderrLevels: levels }); ${CONNECT}`,
  ])("accepts %s", (code) => expect(verdicts(`${SERVER} ${code}`)).toEqual([]));

  test("changes one word", () => {
    const code = (write, log) =>
      `${SERVER}\nprocess.${write}.write("a");\nconsole.${log}("b", 1);\n${CONNECT}`;
    expect(run(code("stdout", "debug")).output).toBe(code("stderr", "error"));
  });

  test("still reports once the server imports the runtime", () => {
    const code = `import { fatal } from "./mcp-harden.js"; ${SERVER} ${LOG} ${CONNECT}`;
    expect(verdicts(code, { files: { "mcp-harden.ts": runtimeText("mcp-harden.ts") } })).toEqual([
      "print fix",
    ]);
  });

  test("leaves HTTP servers alone", () => {
    expect(verdicts(`${HTTP} ${LOG} app.listen(1);`)).toEqual([]);
    const fastmcp = (type) =>
      `import { FastMCP } from "fastmcp"; ${LOG} new FastMCP({}).start({ transportType: "${type}" });`;
    expect(verdicts(fastmcp("httpStream"))).toEqual([]);
    expect(verdicts(fastmcp("stdio"))).toEqual(["print fix"]);
  });
});

describe("in another file", () => {
  const module = `${LOG} export function open() { ${LOG} }`;
  const inProject = (entry, code = module) =>
    verdicts(code, { name: "src/lib/db.ts", files: { "package.json": manifest(), "src/index.ts": entry } });

  test("that the server loads", () => {
    expect(inProject(`import { open } from "./lib/db.js"; ${SERVER} ${CONNECT}`)).toEqual([
      "print fix",
      "print suggestion",
    ]);
  });

  test("that an HTTP mode may use as well", () => {
    expect(inProject(`import { open } from "./lib/db.js"; ${HTTP} ${SERVER} ${CONNECT}`)).toEqual([
      "print suggestion",
    ]);
  });

  test("that only a command calls", () => {
    const entry = `import { open } from "./lib/db.js"; ${SERVER} if (first) open(); else ${CONNECT}`;
    expect(inProject(entry, `export function open() { ${LOG} }`)).toEqual([]);
  });

  test("that nothing loads, or only a command does", () => {
    expect(inProject(`${SERVER} ${CONNECT}`)).toEqual([]);
    expect(inProject(`if (a) await import("./lib/db.js"); ${SERVER} ${CONNECT}`)).toEqual([]);
    expect(inProject(`if (a) require("./lib/db.js"); ${SERVER} ${CONNECT}`)).toEqual([]);
    expect(inProject(`import type { Db } from "./lib/db.js"; ${SERVER} ${CONNECT}`)).toEqual([]);
  });

  test("that only uses a part of the server", () => {
    const files = {
      "package.json": manifest(),
      "src/index.ts": `${SERVER} export async function start() { ${CONNECT} }`,
    };
    const script = `import { tools } from "../src/index.js"; ${LOG} function list() { ${LOG} } list();`;
    expect(verdicts(script, { name: "tools/list.ts", files })).toEqual([]);
  });
});

describe("dotenv", () => {
  const withDotenv = (code, version = "^17.2.0") =>
    run(`${SERVER} ${CONNECT}\n${code}`, { files: { "package.json": manifest({ dotenv: version }) } });

  test.each([
    ['import dotenv from "dotenv"; dotenv.config();', "dotenv.config({ quiet: true });"],
    ['import { config as load } from "dotenv"; load({ path });', "load({ path, quiet: true });"],
    ['require("dotenv").config({});', ".config({ quiet: true });"],
  ])("silences %s", (code, end) => expect(withDotenv(code).output.slice(-end.length)).toBe(end));

  test.each([
    'import "dotenv/config";',
    'import dotenv from "dotenv"; dotenv.config({ quiet: true });',
    'import dotenv from "dotenv"; dotenv.config({ ...options });',
  ])("accepts %s", (code) => expect(withDotenv(code).findings).toEqual([]));

  test.each([
    ["16.6.0", 1],
    ["17.0.0", 1],
    ["~17.4", 1],
    ["^16.6.0", 0],
    ["^18.0.0", 0],
  ])("version %s", (version, count) => {
    expect(withDotenv('require("dotenv").config();', version).findings).toHaveLength(count);
  });
});

describe("an export of a module that the server shares with a script", () => {
  const shared = `export const token = "t"; export function authorize() { app.listen(1, () => { ${LOG} }); }`;

  test.each([
    [`import { token } from "./shared.js";`, []],
    [`import { authorize } from "./shared.js";`, ["print suggestion"]],
    [`import * as all from "./shared.js";`, ["print suggestion"]],
    [`export * from "./shared.js";`, ["print suggestion"]],
  ])("with %s", (line, expected) => {
    const files = { "package.json": manifest(), "index.ts": `${line}\n${SERVER} ${CONNECT}` };
    expect(verdicts(shared, { name: "shared.ts", files })).toEqual(expected);
  });
});
