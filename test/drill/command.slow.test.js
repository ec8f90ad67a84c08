import { expect, test } from "vitest";
import { readFile, writeFiles } from "../support/project.js";
import { drillJson, drillProject, faults, runDrill } from "./run-drill.js";

const COMMAND = ["--", "node", "server.js"];
const serving = (tools, start = "") => `import { serve } from "./serve.js";
const get = async (url = "https://api.example/") => (await fetch(url)).json();
const hide = () => get().catch(() => "down");
${start}
serve({ ${tools} });`;
const projectWith = (...args) => drillProject({ "server.js": serving(...args) });

test("the report has the table, the findings by line, and the tools that were not reached", async () => {
  const project = projectWith(`sound: () => get(), one: hide, "::two\\x1b[2J": hide, sum: () => 2`);
  const { status, stdout, stderr } = await runDrill(project, [...faults("refused", "garbage"), ...COMMAND]);
  expect([status, stderr]).toEqual([1, ""]);
  expect(stdout).toMatchInlineSnapshot(`
    "tool      refused   garbage
    sound     truthful  truthful
    one       silent    silent
    \\::two[2J  silent    silent
    sum       -         -

    server.js:3  silent  The failure reaches the model as a success. Set isError, or throw.
      one, ::two[2J under refused, garbage
      > down

    Not reached, and so not tested (--args and --env can help)
      sum: It used no connection or program, and replied: 2

    Reached 3 of 4 tools: 2 silent, 2 truthful, 2 warnings.
    "
  `);
});

test("a baseline accepts its own failures, and shows what was cured and what got worse", async () => {
  const project = projectWith("health: hide, list: hide, find: () => get()");
  const args = [...faults("reset"), ...COMMAND];
  expect((await runDrill(project, ["--save", "drill.json", ...args])).status).toBe(1);
  const saved = readFile(project, "drill.json");
  expect(JSON.parse(saved)).toEqual({
    cells: [
      { tool: "health", fault: "reset", verdict: "silent", file: "server.js", line: 3 },
      { tool: "list", fault: "reset", verdict: "silent", file: "server.js", line: 3 },
      { tool: "find", fault: "reset", verdict: "truthful", file: null, line: null },
    ],
    schemas: [],
  });

  writeFiles(project, { "drill.json": `\ufeff${saved.replaceAll("\n", "\r\n")}` });
  const compareWith = (tools) => {
    writeFiles(project, { "server.js": serving(tools) });
    return runDrill(project, ["--baseline", "drill.json", ...args]);
  };
  const better = await compareWith("health: hide, list: () => get(), find: () => get()");
  expect(better).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("1 cured, 0 worse, 1 accepted"),
  });
  const worse = await compareWith("health: hide, list: hide, find: hide");
  expect(worse).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("find under reset: truthful → silent"),
  });
});

test("garbage only warns, and GitHub gets one annotation for each line", async () => {
  const project = projectWith("one: hide, two: hide");
  const { status, stdout } = await runDrill(project, [
    "--format",
    "github",
    ...faults("garbage"),
    ...COMMAND,
  ]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^::warning file=server.js,line=3,.*::one, two under garbage: .*down\n$/);
});

test("a schema that hosts reject exits 1, even where no tool is reached", async () => {
  const project = projectWith("merge: Object.assign(() => 1, { inputSchema: {} }), status: () => 2");
  const { status, schemas } = await drillJson(project);
  expect(schemas).toEqual([{ tool: "merge", problem: 'inputSchema needs type: "object".' }]);
  expect(status).toBe(1);
});

test("--args and --env get a tool past its checks", async () => {
  const project = projectWith(`open: ({ word }) => word === "sesame" && process.env.DOOR === "a=b" && get()`);
  writeFiles(project, { "args.json": { open: { word: "sesame" } } });
  expect(await runDrill(project, COMMAND)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("No tool was reached"),
  });
  const { rows } = await drillJson(project, [
    "--args",
    "args.json",
    "--env",
    "DOOR=a=b",
    ...faults("reset"),
    ...COMMAND,
  ]);
  expect(rows).toEqual({ open: "truthful" });
});

test.each([
  [
    "checked one by one",
    `for (const name of ["ACME_KEY", "ACME_SPACE"]) if (!process.env[name]) throw new Error(name + " is required");`,
  ],
  [
    "checked by a schema",
    `import { z } from "zod"; z.object({ ACME_URL: z.url(), ACME_TOKEN: z.string() }).parse({ ...process.env });`,
  ],
  ["used unchecked", "new URL(process.env.BACKEND);"],
  [
    "exclusive",
    `if (process.env.A_TOKEN && process.env.B_TOKEN || process.env.B_TOKEN) throw new Error("B_TOKEN is retired");`,
  ],
  ["better left unset", `if (process.env.PUBLIC_URL) process.exit(1);`],
  ["switches", `if (process.env.PORT || process.env.USE_HTTP || process.env.TRANSPORT) process.exit(1);`],
  [
    "wanted by a start-up request that must fail or work",
    `await get().catch(() => ({ user: {} })).then(({ user }) => user.name);`,
  ],
])("a server starts whose variables are %s", async (_, start) => {
  const { rows } = await drillJson(projectWith("get: () => get()", start), [...faults("reset"), ...COMMAND]);
  expect(rows).toEqual({ get: "truthful" });
});

test.each([
  [
    `console.error("No licence."); process.exit(3);`,
    /exited with code 3\.\nIts stderr:\n {2}\| No licence\./,
  ],
  [
    `await new Promise(() => process.getBuiltinModule("http").createServer().listen(0));`,
    /never answered initialize[^]*only stdio/,
  ],
  [
    `if (!/^x-/.test(process.env.ACME_KEY)) throw new Error("Bad key");`,
    /It reads ACME_KEY\. .* --env NAME=value/,
  ],
  [
    `await new Promise(() => process.getBuiltinModule("child_process").fork("real.js").on("exit", process.exit));`,
    /It starts another program/,
  ],
])("a server that does not start exits 2 with the reason: %s", async (start, reason) => {
  const run = await runDrill(projectWith("get", start), COMMAND);
  expect(run).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(reason) });
});

test.each([
  [[], "Name the command"],
  [["--fault", "flood", ...COMMAND], "--fault takes one of refused,"],
  [["--tool", "gte", ...COMMAND], 'no tool "gte". It has get.'],
  [["--baseline", "package.json", ...COMMAND], "was not written by --save"],
  [["--args", "none.json", ...COMMAND], "Cannot read none.json"],
])("bad usage exits 2: %j", async (args, message) => {
  const run = await runDrill(projectWith("get"), args);
  expect(run).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a guessed variable that keeps every tool from its request is taken back", async () => {
  const start = `if (!process.env.ACME_KEY) throw new Error("ACME_KEY is required");
    const title = process.env[["ACME", "TITLE", "ID"].join("_")] || "Acme";`;
  const project = projectWith(`[title]: () => process.env.OAUTH_SECRET ? "Log in first." : get()`, start);
  const { stdout } = await runDrill(project, [...faults("reset"), ...COMMAND]);
  expect(stdout).toMatch(/^Made up ACME_KEY\.\n\ntool +reset\nAcme +truthful\n/);
});

test("the output holds no secret from the command line or a file, and no command for a CI runner", async () => {
  const said = `process.argv.slice(2).join(" ") + " ghp_abcdefghijklmnopqrstuvwxyz012345 ##[error]x"`;
  const project = projectWith(`"##[a]": () => get().catch(() => ${said})`);
  const args = [...faults("reset"), ...COMMAND, "--api-key", "real-key", "postgres://app:hunter22@db/app"];
  const { stdout } = await runDrill(project, args);
  expect(stdout).toContain("> --api-key <api_key> postgres://app:[redacted]@db/app [redacted] ##\\[error]x");
  const json = await drillJson(project, args);
  expect(json.rows).toEqual({ "##[a]": "silent" });
  expect(stdout + json.stdout).not.toContain("##[");
});

test("tsx takes its path aliases from the tsconfig that the command names", async () => {
  const project = drillProject({
    "config/tsconfig.app.json": { compilerOptions: { paths: { "~/*": ["../*"] } } },
    "server.ts": `import { serve } from "~/serve.js"; serve({ get: (): unknown => fetch("https://api.example/") });`,
  });
  const command = [
    "tsx",
    "watch",
    "--clear-screen=false",
    "--tsconfig",
    "config/tsconfig.app.json",
    "server.ts",
  ];
  const { rows } = await drillJson(project, [...faults("reset"), "--", ...command]);
  expect(rows).toEqual({ get: "truthful" });
});

test("a hang is traced to its query, though the driver sends that from a later callback", async () => {
  const project = projectWith(
    `cached: () => redis.get("key"),\npooled: () => pool.query("select * from t")`,
    `import pg from "pg"; import { createClient } from "redis";
    const pool = new pg.Pool({ host: "db.example", user: "app", idleTimeoutMillis: 0 }).on("error", () => {});
    const redis = createClient({ url: "redis://cache.example" }).on("error", () => {});
    await redis.connect();
    await pool.query("select 1");`,
  );
  const { rows, placeOf } = await drillJson(project, [...faults("hang"), ...COMMAND]);
  expect(rows).toEqual({ cached: "no_reply", pooled: "no_reply" });
  expect(placeOf("cached", "hang")).toContain("redis.get(");
  expect(placeOf("pooled", "hang")).toContain("select * from t");
});

test("a time limit for connecting does not pass for one on the query", async () => {
  const project = projectWith(
    `pg: () => postgres().query("select * from t"), mysql: () => mysql.query("select * from t"),
    limited: () => postgres({ query_timeout: 5000 }).query("select * from t")`,
    `import pg from "pg"; import { createPool } from "mysql2/promise";
    const place = { host: "db.example", user: "app" };
    const postgres = (more) => new pg.Pool({ ...place, connectionTimeoutMillis: 5000, ...more }).on("error", () => {});
    const mysql = createPool(place);`,
  );
  const { rows } = await drillJson(project, [...faults("hang"), ...COMMAND]);
  expect(rows).toEqual({ pg: "no_reply", mysql: "no_reply", limited: "truthful" });
});

test("process.exit is a crash, also where a logger waits for its worker at exit", async () => {
  const project = projectWith(
    `quit: () => get().catch(() => process.exit(1))`,
    `import pino from "pino"; pino({ transport: { target: "pino/file" } }).info("started");`,
  );
  const { rows } = await drillJson(project, [...faults("refused", "reset"), ...COMMAND]);
  expect(rows).toEqual({ quit: "crash crash" });
});

test("a failure that a callback hides is traced to the callback's return", async () => {
  const project = projectWith(
    `status: () => new Promise((resolve) => exec("git status", (error, output) => {
      if (error) return resolve("clean");
      resolve(output);
    }))`,
    `import { exec } from "node:child_process";`,
  );
  const { placeOf } = await drillJson(project, [...faults("spawn"), ...COMMAND]);
  expect(placeOf("status", "spawn")).toContain('resolve("clean")');
});
