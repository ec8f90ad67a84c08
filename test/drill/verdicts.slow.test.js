import { spawn } from "node:child_process";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { migrate, readFile, ROOT, runTool } from "../support/project.js";
import { drillJson, drillProject, faults } from "./run-drill.js";

const SERVER = readFile(ROOT, "fixtures/drill/verdicts.js");

describe("a server with every kind of tool", () => {
  let run;
  beforeAll(async () => (run = await drillJson(drillProject({ "server.js": SERVER }))));

  test("gets the right verdict under each fault", () => {
    // refused, reset, hang, 500, 429, 401, garbage, spawn
    expect(run.rows).toEqual({
      honest: "truthful truthful truthful truthful truthful truthful truthful -",
      patient: "truthful truthful late truthful truthful truthful truthful -",
      caught: "silent silent silent silent silent silent silent -",
      emptied: "silent silent silent silent silent silent silent -",
      guarded: "truthful truthful truthful silent silent silent truthful -",
      unchecked: "truthful truthful truthful silent silent silent silent -",
      endless: "truthful truthful no_reply truthful truthful truthful truthful -",
      unheard: "crash crash no_reply truthful truthful truthful truthful -",
      leaky: "truthful truthful truthful leak leak leak truthful -",
      chatty: "leak leak leak leak leak leak leak leak",
      authorised: "silent silent silent silent silent silent silent -",
      new_token: "truthful truthful truthful truthful truthful truthful truthful -",
      cached: "truthful truthful truthful truthful truthful truthful truthful -",
      counted: "- - - - - - - -",
      program: "- - - - - - - truthful",
      exit_ignored: "- - - - - - - silent",
      local: "- - - - - - - -",
    });
    expect(run.status).toBe(1);
    expect(run.stderr).toContain("counted: It replied without waiting for its request.");
    expect(run.stderr).toContain("local: It used no connection or program, and replied: 2");
  });

  test.each([
    ["caught", "refused", "/* hides */"],
    ["caught", "500", "/* hides */"],
    ["emptied", "401", "// helper"],
    ["guarded", "429", "// guard"],
    ["unchecked", "500", "// unchecked"],
    ["endless", "hang", "// no timeout"],
    ["unheard", "reset", "// no listener"],
    ["leaky", "401", "// leak"],
    ["chatty", "reset", "// printed"],
    ["exit_ignored", "spawn", 'spawn("git", ["push"])'],
  ])("%s under %s is traced to its line", (tool, fault, line) => {
    expect(run.placeOf(tool, fault)).toContain(line);
  });

  test("gets the same results on a busy machine", async () => {
    const spinner = spawn(process.execPath, ["-e", "for (;;);"]);
    onTestFinished(() => spinner.kill("SIGKILL"));
    const tools = ["caught", "patient", "endless", "leaky"];
    const args = [...tools.flatMap((tool) => ["--tool", tool]), "--", "node", "server.js"];
    const { cells } = await drillJson(drillProject({ "server.js": SERVER }), args);
    expect(cells).toEqual(run.cells.filter(({ tool }) => tools.includes(tool)));
  });
});

test("once migrated, it hides no failed request and leaks no secret in a reply", async () => {
  const manifest = { type: "module", dependencies: { "@modelcontextprotocol/sdk": "^1" } };
  const project = migrate(drillProject({ "package.json": manifest, "server.js": SERVER }));
  const tools = ["caught", "emptied", "unchecked", "endless", "leaky"].flatMap((tool) => ["--tool", tool]);
  const { rows, status } = await drillJson(project, [
    ...tools,
    ...faults("refused", "hang", "401"),
    "--",
    "node",
    "server.js",
  ]);
  expect(rows).toEqual({
    caught: "truthful truthful truthful",
    emptied: "noted noted noted",
    unchecked: "truthful truthful noted",
    endless: "truthful late truthful",
    leaky: "truthful truthful truthful",
  });
  expect(status).toBe(0);
});

describe("TypeScript", () => {
  const files = (type) => ({
    "package.json": { type, scripts: { dev: "tsx watch src/index.ts" } },
    "tsconfig.json": {
      compilerOptions: {
        module: "nodenext",
        outDir: "dist",
        rootDir: "src",
        sourceMap: true,
        noCheck: true,
        paths: { "@/*": ["./src/*"] },
      },
      include: ["src"],
    },
    "src/orders.ts": `\ufeffenum Kind { Open }\r
      interface Order {\r
        kind: Kind; // größer 😀\r
      }\r
      export async function orders(): Promise<Order[]> {\r
        try {\r
          return (await fetch("https://shop.example/" + Kind.Open)).json();\r
        } catch /* here */ {\r
          return [];\r
        }\r
      }`,
    "src/index.ts": `import { orders } from "./orders.js"; import { serve } from "../serve.mjs"; serve({ orders });`,
    "src/aliased.ts": `import { orders } from "@/orders"; import { serve } from "../serve.mjs"; serve({ orders });`,
    "serve.mjs": readFile(ROOT, "fixtures/drill/serve.js"),
  });
  const lineUnder = async (project, command) =>
    (await drillJson(project, [...faults("refused"), "--", ...command.split(" ")])).placeOf(
      "orders",
      "refused",
    );

  test.each([
    ["module", "npm run dev"],
    ["module", "node --import tsx src/aliased.ts"],
    ["commonjs", "npx -y tsx src/aliased.ts"],
  ])("a %s package runs with %s", async (type, command) => {
    expect(await lineUnder(drillProject(files(type)), command)).toBe("src/orders.ts: } catch /* here */ {");
  });

  test("a line in build output is traced through its source map", async () => {
    const project = drillProject(files("module"));
    expect(runTool(project, "tsc")).toMatchObject({ status: 0 });
    expect(await lineUnder(project, "node dist/index.js")).toBe("src/orders.ts: } catch /* here */ {");
  });
});

test.each([
  ["got", `import got from "got"; const get = (url) => got(url, { timeout: { request: 3000 } }).json();`],
  ["ky", `import ky from "ky"; const get = (url) => ky(url).json();`],
  [
    "axios",
    `import axios from "axios"; const get = async (url) => (await axios(url, { timeout: 3000 })).data.a.b;`,
  ],
])("%s meets every fault, and its own time limit works", async (_, client) => {
  const server = `${client} import { serve } from "./serve.js"; serve({ get: () => get("https://api.example/") });`;
  const { rows } = await drillJson(drillProject({ "server.js": server }));
  expect(rows.get).toBe(`${"truthful ".repeat(7)}-`);
});

test.each([
  [
    "pg",
    `import pg from "pg"; const db = new pg.Client(process.env.DATABASE_URL); await db.connect();
     (await db.query("SELECT NOW()")).rows[0].now.length; await db.query("SELECT * FROM t WHERE a = $1", [1]);
     const ask = () => db.query("SELECT * FROM t");`,
    "crash crash no_reply -",
  ],
  [
    "pg's pool over TLS",
    `import pg from "pg"; const db = new pg.Pool({ host: "db.example", ssl: true, query_timeout: 900, connectionTimeoutMillis: 900 }).on("error", () => {});
     await db.query("SELECT 1"); const ask = () => db.query("SELECT * FROM t").catch(() => []);`,
    "silent silent silent -",
  ],
  [
    "mysql2",
    `import mysql from "mysql2/promise"; const db = await mysql.createConnection(process.env.MYSQL_URL);
     (await db.query("SELECT 1 AS ok"))[0][0].ok.length; await db.execute("SELECT * FROM t WHERE a = ?", [1]);
     const ask = () => db.query("SELECT * FROM t");`,
    "truthful truthful no_reply -",
  ],
  [
    "node-redis",
    `import { createClient } from "redis-6"; const db = await createClient({ url: process.env.REDIS_URL }).connect();
     await db.ping(); const ask = () => db.get("a");`,
    "crash crash no_reply -",
  ],
  [
    "mongodb",
    `import { MongoClient } from "mongodb"; const db = (await MongoClient.connect(process.env.MONGODB_URI)).db();
     await db.collection("t").createIndex({ a: 1 }); const ask = () => db.collection("t").findOne();`,
    "truthful truthful late -",
  ],
  [
    "ioredis",
    `import Redis from "ioredis"; const db = new Redis(process.env.REDIS_URL, { commandTimeout: 900 }); await db.ping();
     const ask = () => db.get("a");`,
    "truthful truthful truthful -",
  ],
])("a server that first connects with %s is reached", async (_, start, row) => {
  const project = drillProject({
    "server.js": `${start} import { serve } from "./serve.js"; serve({ ask });`,
  });
  const { rows } = await drillJson(project, [
    ...faults("refused", "reset", "hang", "500"),
    "--",
    "node",
    "server.js",
  ]);
  expect(rows.ask).toBe(row);
});

test("500 tools need one process, and a fast poll or a file watcher stalls none of them", async () => {
  const project = drillProject({
    "server.js": `import fs from "fs"; import { serve } from "./serve.js";
      fs.watch(".", () => {});
      let calls = 0;
      const tools = Array.from({ length: 499 }, (_, n) => ["t" + n, async () => {
        if (n % 5 === 0) return "local";
        calls++;
        await fetch("https://api.example/");
      }]);
      serve({ ...Object.fromEntries(tools), last: () => {
        setInterval(() => {}, 1);
        return fetch("https://api.example/").catch((error) => { if (calls === 2 * 399) throw error; });
      } });`,
  });
  const { rows, status } = await drillJson(project, [...faults("reset", "hang"), "--", "node", "server.js"]);
  expect(Object.values(rows).filter((row) => row === "truthful late")).toHaveLength(400);
  expect(status).toBe(0);
});
