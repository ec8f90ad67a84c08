import { describe, expect, test } from "vitest";
import { runCheck } from "../support/run-check.js";

const IMPORTS = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"; import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";`;
const SERVER = `const server = new McpServer({ name: "a", version: "1" });`;
const CONNECT = "await server.connect(new StdioServerTransport());";
const MAIN = `async function main() { ${CONNECT} console.error("ready"); }`;
const HTTP = `import express from "express"; import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"; const app = express();`;

const run = (code, options) => runCheck("no-swallowed-startup", `${IMPORTS}\n${SERVER}\n${code}\n`, options);
const verdicts = (code, options) => run(code, options).findings.map((text) => text.replace(/^\d+ /, ""));
const edited = (text) => text.slice(text.indexOf(MAIN) + MAIN.length).trim();

describe("the edit", () => {
  test.each([
    ["main().catch(console.error);", "main().catch(fatal);"],
    ["main().catch(console.error.bind(console));", "main().catch(fatal);"],
    ["main().catch(() => {});", "main().catch(fatal);"],
    ["main().then(() => {}, console.error);", "main().then(() => {}, fatal);"],
    [
      'main().catch((e) => console.error("x", e));',
      'main().catch((e) => {\n  console.error("x", e);\n  fatal(e);\n});',
    ],
    ["main().catch(() => {\n\t// quiet\n});", "main().catch((error) => {\n\t// quiet\n\tfatal(error);\n});"],
    [
      "main().catch(logger.error);",
      "main().catch((error) => {\n  logger.error(error);\n  fatal(error);\n});",
    ],
    [
      "main().catch(async function (e) {\n  log(e); // why\n  await db.close();\n});",
      "main().catch(async function (e) {\n  log(e); // why\n  await db.close();\n  fatal(e);\n});",
    ],
    ["try {\n  await main();\n} catch {}", "try {\n  await main();\n} catch (error) {\n  fatal(error);\n}"],
    [
      "try { await main(); } catch { log(error); }",
      "try { await main(); } catch (cause) { log(error); fatal(cause); }",
    ],
    [
      "(async () => { try { await main(); } catch (e) { log(e); return; } })();",
      "(async () => { try { await main(); } catch (e) { log(e); return fatal(e); } })();",
    ],
    [
      "main().catch((e) => { log(e); process.exit(0); });",
      "main().catch((e) => { log(e); process.exit(1); });",
    ],
    [
      "main().catch((e) => { log({ e }); process.exit(); });",
      "main().catch((e) => { log({ e }); process.exit(1); });",
    ],
    [
      "try { await main(); } catch (e) { log(e); } finally { unlock(); }",
      "try { await main(); } catch (e) { log(e); throw e; } finally { unlock(); }",
    ],
    ["main().catch(() => process.exit(0));", "main().catch((error) => fatal(error));"],
    ["const fatal = 1; main().catch(console.error);", "const fatal = 1; main().catch(mcpFatal);"],
  ])("%s", (before, after) => {
    expect(edited(run(`${MAIN}\n${before}`).output)).toBe(after);
  });

  test("keeps a semicolon that guards a bracket where it is", () => {
    const imports = IMPORTS.replaceAll(/; ?/g, "\n");
    const start = (handler) =>
      `;(async () => { await new McpServer({}).connect(new StdioServerTransport()) })().catch(${handler})`;
    expect(runCheck("no-swallowed-startup", imports + start("console.error")).output).toBe(
      `${imports}import { fatal } from "./mcp-harden.js"\n${start("fatal")}`,
    );
  });

  test("keeps CRLF, tabs and a style without semicolons", () => {
    const code = [
      "const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js')",
      "const { StdioServerTransport } = require('@modelcontextprotocol/sdk/server/stdio.js')",
      "if (require.main === module) {",
      "\tnew McpServer({}).connect(new StdioServerTransport()).catch(e => console.error(e))",
      "}",
    ];
    expect(
      runCheck("no-swallowed-startup", code.join("\r\n"), { name: "a.cjs" }).output.split("\r\n"),
    ).toEqual([
      ...code.slice(0, 2),
      "const { fatal } = require('./mcp-harden.cjs')",
      code[2],
      "\tnew McpServer({}).connect(new StdioServerTransport()).catch(e => {",
      "\t\tconsole.error(e)",
      "\t\tfatal(e)",
      "\t})",
      "}",
    ]);
  });
});

describe("is certain", () => {
  test.each([
    `try { ${CONNECT} } catch (e) { console.error(e instanceof Error ? e.message : String(e)); }`,
    `async function main() { try { ${CONNECT} } catch (e) { console.error(e); } } main();`,
    `async function main() { try { ${CONNECT} } catch (e) { console.error(e); } } main().catch(console.error);`,
    `export async function start() { try { ${CONNECT} } catch (e) { console.error(e); } }`,
    `class App { s = server; async run() { await this.s.connect(new StdioServerTransport()); } } new App().run().catch(console.error);`,
    `(async () => { ${CONNECT} })().catch(console.error);`,
    `load().then(async () => { ${CONNECT} }).catch(console.error);`,
    `async function main() { await span("x", async () => { ${CONNECT} }); } main().catch(console.error);`,
    `async function main() { ${CONNECT} process.on("SIGINT", () => process.exit(1)); await new Promise(() => {}); } main().catch(console.error);`,
    `async function main() { ${CONNECT} try { await warm(); } catch {} sync().catch(log); } main().catch(console.error);`,
    `async function main() { try { await db.connect(); } catch (e) { log(e); return; } ${CONNECT} } main();`,
    `${MAIN} function report(e) { console.error(e); } main().catch(report);`,
    `${MAIN} main().catch(console.error).finally(() => console.error("done"));`,
    `${MAIN} main().catch(console.error); process.on("SIGINT", () => process.exit(1));`,
    `${HTTP} async function main() { app.listen(3000); } main().catch(console.error);`,
    `${HTTP} async function main() { if (http) { app.listen(3000); return; } ${CONNECT} } main().catch(console.error);`,
    `${HTTP} server.connect(new StreamableHTTPServerTransport({})).then(() => app.listen(1)).catch(console.error);`,
    `import { serveStdio } from "@modelcontextprotocol/server/stdio"; try { serveStdio(make); } catch {}`,
    `import { FastMCP } from "fastmcp"; new FastMCP({}).start({ transportType: "stdio" }).catch(console.error);`,
    `import { MCPServer } from "mcp-framework"; new MCPServer().start().catch(console.error);`,
    `import { MCPServer } from "@mastra/mcp"; new MCPServer({}).startStdio().catch(console.error);`,
    `import { MCPServer } from "mcp-use"; new MCPServer({}).listen(3000).catch(console.error);`,
    `program.action(async () => { ${CONNECT} }); program.parseAsync().catch(console.error);`,
  ])("%s", (code) => expect(verdicts(code)).toEqual(["swallowed fix"]));

  test.each([
    `import { main } from "./lib/index.js"; main().catch(console.error);`,
    `const { main } = require("./lib/main.js"); main().catch(console.error);`,
    `import("./lib/entry.js").catch(console.error);`,
    `import { main } from "./lib/index.js"\nif (isEntry) {\n  main().catch(console.error);\n}`,
    `import { main } from "./lib/index.js"\nif (isEntry) {\n  main()\n    .then(() => {})\n    .catch(console.error);\n}`,
    `import { main } from "./lib/index.js"\nif (isEntry) {\n  try {\n    await main();\n  } catch {}\n}`,
    `import { main } from "./lib/index.js"; main().then(() => {}, console.error);`,
    `try { const { main } = await import("./lib/main.js"); await main(); } catch {}`,
  ])("through other files: %s", (code) => {
    const files = {
      "lib/index.ts": `export * from "./main.js";`,
      "lib/main.ts": `${IMPORTS} ${SERVER} export ${MAIN}`,
      "lib/entry.ts": `${IMPORTS} ${SERVER} ${CONNECT}`,
    };
    expect(runCheck("no-swallowed-startup", code, { files }).findings.join()).toMatch(/^\d swallowed fix$/);
  });
});

describe("leaves the decision to a person", () => {
  test.each([
    [
      `async function main() { ${CONNECT} await db.connect(); } main().catch(console.error);`,
      "mixed suggestion",
    ],
    [`try { ${CONNECT} await server.sendLoggingMessage(m); } catch {}`, "mixed suggestion"],
    [`${MAIN} main().then(warmCache).catch(console.error);`, "mixed suggestion"],
    [`${MAIN} Promise.all([main(), warm()]).catch(console.error);`, "mixed suggestion"],
    [`${HTTP} ${MAIN} app.listen(1); main().catch(console.error);`, "mixed suggestion"],
    [`${MAIN} main().catch((e) => { enterDegradedMode(e); });`, "swallowed suggestion"],
    [`${MAIN} main().catch((e) => { if (e.expected) return; log(e); });`, "swallowed suggestion"],
    [`${MAIN} main().catch(console.error).finally(() => db.close());`, "beforeCleanUp"],
    [`try { ${CONNECT} await redis.info(); } catch {}`, "mixed suggestion"],
    [`try { ${CONNECT} log(await redis.keys("*")); } catch {}`, "mixed suggestion"],
    [`try { ${CONNECT} await once(db, "ready"); } catch {}`, "mixed suggestion"],
    ...[
      "await warm(await main());",
      "await main(), await warm();",
      "(await main()) && warm();",
      "const up = await main(), cache = await warm();",
      "if (await main()) await warm();",
      "(await main()).warm();",
    ].map((code) => [`${MAIN} try { ${code} } catch {}`, "mixed suggestion"]),
    [
      `${MAIN} watch(file, async () => { try { load(); await main(); } catch (e) { log(e); } });`,
      "mixed suggestion",
    ],
    [
      `async function boot() { try { load(); ${CONNECT} } catch (e) { log(e); } } boot(); process.on("SIGHUP", boot);`,
      "mixed suggestion",
    ],
    [
      `${HTTP} export const web = new StreamableHTTPServerTransport({}); load().then(() => server.connect(web)).catch(log);`,
      "mixed suggestion",
    ],
    [
      `async function boot() { try { ${CONNECT} return; } catch (e) { log(e); } await db.close(); } boot();`,
      "swallowed suggestion",
    ],
    [`try { lock(); } catch { process.exit(0); } ${CONNECT}`, "exitsZero suggestion"],
    [`${MAIN} main().catch((e) => log("No MCP, continuing without it", e));`, "swallowed suggestion"],
    [`try { ${CONNECT} for await (const x of feed) log(x); } catch {}`, "mixed suggestion"],
    [
      `async function main() { try { ${CONNECT} } finally { await warm(); } } main().catch(log);`,
      "mixed suggestion",
    ],
    [`${MAIN} main().catch(({ message }) => log(message));`, "swallowed"],
    [
      `${MAIN} function stop(code = 0) { process.exit(code); } main().catch((e) => { log(e); stop(); });`,
      "exitsZero",
    ],
    [`${MAIN} main().catch(console.error).finally(() => process.exit(0));`, "exitsZero"],
    [`${MAIN} process.on("uncaughtException", (e) => log(e));`, "listener suggestion"],
    [`${MAIN} process.on("SIGINT", stop).on("unhandledRejection", console.error);`, "listener suggestion"],
  ])("%s", (code, verdict) => expect(verdicts(code)).toEqual([verdict]));

  test("a listener in a module that a server loads, but not in a client's", () => {
    const code = `export function guard() { process.on("unhandledRejection", console.error); }`;
    const count = (entry) => {
      const files = {
        "package.json": { dependencies: { "@modelcontextprotocol/sdk": "1" } },
        "index.ts": `import { guard } from "./guard.js"; ${entry}`,
      };
      return runCheck("no-swallowed-startup", code, { name: "guard.ts", files }).findings.length;
    };
    expect(count(IMPORTS + SERVER)).toBe(1);
    expect(count(`import { Client } from "@modelcontextprotocol/sdk/client/index.js";`)).toBe(0);
  });

  test.each([
    `${MAIN} main().catch((e) => { log(e); journal.flush(); });`,
    `${MAIN} async function cleanUp() { await save(); } main().catch(() => { cleanUp(); });`,
    `${MAIN} dashboard.listen(8080); main().catch(console.error);`,
    `async function main() { dashboard.listen(8080); ${CONNECT} } main().catch(console.error);`,
    `${HTTP} async function web() { app.listen(1); } web().catch(console.error); bot.login();`,
  ])("where an exit would end other work: %s", (code) =>
    expect(verdicts(code).join()).toMatch(/^\w+ suggestion$/),
  );

  test("in a desktop application", () => {
    const files = { "package.json": { devDependencies: { electron: "30" } } };
    expect(verdicts(`${MAIN} main().catch(console.error);`, { files })).toEqual(["swallowed suggestion"]);
  });
});

describe("a catch around the config", () => {
  const load = "let config; try { config = read(); } catch (e) { console.error(e); }";
  const tool = (body) => `server.tool("t", () => ${body});`;
  test.each([
    [`${load} ${tool("config.a")} ${CONNECT}`, ["incomplete fix"]],
    [`${load} const { port } = config; ${CONNECT}`, ["incomplete fix"]],
    [`${load} ${tool("config.a")} ${tool("1")} ${CONNECT}`, ["incomplete suggestion"]],
    [`${load} ${tool("config.a")} addMoreTools(server); ${CONNECT}`, ["incomplete suggestion"]],
    [
      `${load} ${tool("{ if (cached) return cached; return config.a; }")} ${CONNECT}`,
      ["incomplete suggestion"],
    ],
    [`try { const c = read(); ${tool("c.a")} ${tool("c.b")} } catch {} ${CONNECT}`, ["incomplete fix"]],
    [`try { ${tool("1")} const c = read(); ${tool("c.b")} } catch {} ${CONNECT}`, ["incomplete suggestion"]],
    [
      `let db; try { db = open(); await db.warm(); } catch (e) { log(e); } ${tool("db.a")} ${CONNECT}`,
      ["incomplete suggestion"],
    ],
    [
      `let db; function init() { try { db = open(); } catch {} } init(); setInterval(init, 1); ${tool("db.a")} ${CONNECT}`,
      ["incomplete suggestion"],
    ],
    [
      `let db; function init() { try { db = open(); } catch {} } init(); ${tool("{ init(); return db.a; }")} ${CONNECT}`,
      ["incomplete suggestion"],
    ],
    [
      `${load.replace("error(e)", 'error("No config, starting anyway")')} ${tool("config.a")} ${CONNECT}`,
      ["incomplete suggestion"],
    ],
    [`${tool("1")} try { const c = read(); ${tool("c.b")} } catch {} ${CONNECT}`, []],
    [`${load} ${tool("config?.a")} ${CONNECT}`, []],
    [`${load} ${tool("(config ? config.a : 1)")} ${CONNECT}`, []],
    [`${load} config ??= {}; ${tool("config.a")} ${CONNECT}`, []],
    [`${load.replace("config;", "config = {};")} ${tool("config.a")} ${CONNECT}`, []],
    [`${load} ${tool("config.a")}`, []],
  ])("%s", (code, expected) => expect(verdicts(code)).toEqual(expected));
});

describe("accepts", () => {
  test.each([
    "main();",
    "try { main(); } catch {}",
    "main().catch((e) => { log(e); process.exit(1); });",
    "main().catch((e) => { process.exitCode = 1; });",
    "main().catch((e) => { throw e; });",
    "main().catch((e) => { db.quit().finally(() => process.exit(1)); });",
    "main().catch((e) => { setTimeout(() => process.exit(e.code ?? 1), 100); });",
    "main().catch(console.error).finally(() => process.exit(1));",
    "function stop(code = 0) { process.exit(code); } main().catch(() => stop(1));",
    'import { exit } from "node:process"; main().catch(() => exit(2));',
    'import { fatal as stop } from "./mcp-harden.js"; main().catch(stop);',
    'import { die } from "a-dependency"; main().catch(die);',
    "new Promise((resolve, reject) => { main().catch(reject); });",
    "let ok = true; try { await main(); } catch { ok = false; } if (!ok) process.exit(1);",
    "async function run() { try { await main(); } catch { return 1; } } process.exit(await run());",
    "for (let i = 0; i < 3; i++) { try { await main(); break; } catch {} }",
    "function go() { main().catch(() => { setTimeout(go, 1000); }); } go();",
    `${HTTP} try { app.listen(3000); } catch { await main(); }`,
    `${HTTP} try { app.listen(3000); } catch {} await main();`,
    `${HTTP} app.post("/", async (req, res) => { try { await server.connect(new StreamableHTTPServerTransport({})); } catch {} });`,
    `${HTTP} export async function POST(req) { try { await server.connect(transport); } catch {} }`,
    "try { await client.connect(new StdioClientTransport({})); } catch {} await main();",
    "async function warm() { try { await load(); } catch { return; } fill(); } await warm(); await main();",
    "async function go() { try { await load(); } catch { await main(); return; } await main(); } go();",
    "await loadCache().catch(console.error); await main();",
    'process.on("uncaughtException", log); process.on("uncaughtException", () => process.exit(1));',
    'child.on("uncaughtException", log);',
  ])("%s", (code) => expect(verdicts(`${MAIN} ${code}`)).toEqual([]));

  test("an exit through a helper in another file", () => {
    const files = {
      "stop.ts": "export const stop = async (code: number) => { await flush(); process.exit(code); };",
    };
    const code = (status) => `import { stop } from "./stop.js"; ${MAIN} main().catch(() => stop(${status}));`;
    expect(verdicts(code(1), { files })).toEqual([]);
    expect(verdicts(code(0), { files })).toEqual(["exitsZero"]);
  });
});

describe("a shutdown helper that exits 1 only when it fails itself", () => {
  const SHUTDOWN = `async function shutdown(code = 0) { try { await server.close(); process.exit(code); } catch { process.exit(1); } }`;

  test.each([
    [`main().catch(() => shutdown());`, ["exitsZero"]],
    [`process.on("uncaughtException", () => shutdown()); main();`, ["listener"]],
    [`main().catch(() => shutdown(1));`, []],
  ])("%s", (code, expected) => expect(verdicts(`${SHUTDOWN} ${MAIN} ${code}`)).toEqual(expected));
});

test("killing a child process is no exit", () => {
  const listening = (call) => `${MAIN} process.on("uncaughtException", () => { ${call}; }); main();`;
  expect(verdicts(listening("child.kill()"))).toEqual(["listener suggestion"]);
  expect(verdicts(listening("process.kill(process.pid)"))).toEqual([]);
});
