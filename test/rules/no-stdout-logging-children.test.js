import { expect, test } from "vitest";
import { unknownChange } from "../support/oracle.js";
import { makeProject, migrate, runTool } from "../support/project.js";
import { outcomeOf, runCheck } from "../support/run-check.js";
import { connect, textOf } from "../support/stdio-server.js";

const HEAD = `
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { exec, execFileSync, execSync, fork, spawn, spawnSync } from "node:child_process";
const server = new McpServer({ name: "make", version: "1.0.0" });`;
const CONNECT = "await server.connect(new StdioServerTransport());\n";
const inTool = (code) => `${HEAD}
server.registerTool("make", {}, async () => {
  ${code};
  return { content: [{ type: "text", text: "made" }] };
});
${CONNECT}`;
const FORKED = `stdio: ["inherit", 2, "inherit", "ipc"]`;

test.each([
  [`execSync("make", { stdio: "inherit" })`, `execSync("make", { stdio: ["inherit", 2, "inherit"] })`],
  [`spawn("a", [], { stdio: "inherit" as const })`, `spawn("a", [], { stdio: ["inherit", 2, "inherit"] })`],
  [`spawn("a", { stdio: ["pipe", "inherit"] })`, `spawn("a", { stdio: ["pipe", process.stderr] })`],
  [`spawn("a", { stdio: [0, process.stdout, 1] })`, `spawn("a", { stdio: [0, process.stderr, 2] })`],
  [`spawnSync("a", { ...rest, stdio: [0, 1, 2] })`, `spawnSync("a", { ...rest, stdio: [0, 2, 2] })`],
  [`const process = spawn("a", { stdio: [0, "inherit"] })`, `const process = spawn("a", { stdio: [0, 2] })`],
  [
    `spawn("a", { stdio: b ? "inherit" : "pipe" })`,
    `spawn("a", { stdio: b ? ["inherit", 2, "inherit"] : "pipe" })`,
  ],
  [`fork(script)`, `fork(script, { ${FORKED} })`],
  [`fork("a.js", ["b"])`, `fork("a.js", ["b"], { ${FORKED} })`],
  [`fork("a.js", [], {})`, `fork("a.js", [], { ${FORKED} })`],
  [`fork("a.js", { cwd })`, `fork("a.js", { cwd, ${FORKED} })`],
  [`fork("a.js", { stdio: "inherit" })`, `fork("a.js", { ${FORKED} })`],
])("%s is fixed", (before, after) => {
  const { output } = runCheck("no-stdout-logging", inTool(before));
  expect(output).toBe(inTool(after));
  expect(unknownChange("server.ts", inTool(before), output)).toBeUndefined();
});

test.each([
  [inTool(`const options = { stdio: "inherit" }; spawn("a", [], options)`), "report"],
  [inTool(`const stdio = "inherit"; spawn("a", [], { stdio })`), "report"],
  [`import { execa } from "execa"; ${inTool(`await execa("a", { stdout: "inherit" })`)}`, "fix"],
  [`import run from "cross-spawn"; ${inTool(`run.sync("a", { stdio: "inherit" })`)}`, "fix"],
  [`${HEAD} execSync("a", { stdio: "inherit" }); ${CONNECT}`, "fix"],
  [`${HEAD} if (stale) execSync("a", { stdio: "inherit" }); ${CONNECT}`, "suggestion"],
  [`${HEAD} if (args.includes("--setup")) execSync("a", { stdio: "inherit" }); else ${CONNECT}`, "nothing"],
  [`${HEAD} if (old) spawn("node", process.argv.slice(1), { stdio: "inherit" }); else ${CONNECT}`, "nothing"],
  [`import { execSync } from "node:child_process"; execSync("a", { stdio: "inherit" });`, "nothing"],
  ...[
    `spawn("a", { stdio: ["inherit", "pipe", "inherit"] })`,
    `spawn("a", { stdio: [...first, "inherit"] })`,
    `spawn("a", { stdio: "inherit", ...rest })`,
    `exec("a", { stdio: "inherit" })`,
    `fork("a.js", { silent: true })`,
    `fork("a.js", { ...rest })`,
    `fork("a.js", unknown)`,
    `fork(...all)`,
    `repository.fork("a")`,
  ].map((code) => [inTool(code), "nothing"]),
])("case %# gives what it should", (code, outcome) => {
  expect(outcomeOf("no-stdout-logging", code)).toBe(outcome);
});

test("the client gets its reply, and what the children print goes to stderr", async () => {
  const code = inTool(`
    execFileSync(process.execPath, ["print.js", "one"], { stdio: ["ignore", "inherit", "inherit"] });
    spawnSync(process.execPath, ["print.js", "two"], { stdio: "inherit" });
    await new Promise((resolve) => fork("print.js", ["three"]).on("message", resolve))`);
  const print = `process.stdout.write(process.argv[2], () => process.send?.("done"));`;
  const project = migrate(
    makeProject({ "package.json": { type: "module" }, "index.js": code, "print.js": print }),
  );
  const server = await connect(project, ["index.js"]);
  expect(textOf(await server.call("make"))).toBe("made");
  await server.stop();
  expect(server.stderr()).toContain("onetwothree");
});

test("a fix leaves the types of a child's streams as they were", () => {
  const { output } = runCheck(
    "no-stdout-logging",
    inTool(`spawn("a", [], { stdio: ["pipe", "inherit", "pipe"] }).stdin.end();
      spawn("a", [], { stdio: "inherit" }).stdout?.resume()`),
  );
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    types: ["node"],
    noEmit: true,
    skipLibCheck: true,
  };
  const calls = output.match(/^.*spawn\(.*/gm).join("\n");
  const project = makeProject({
    "tsconfig.json": { compilerOptions },
    "index.ts": `import { spawn } from "node:child_process";\n${calls}`,
  });
  expect(calls).not.toContain(`stdio: "inherit"`);
  expect(runTool(project, "tsc")).toMatchObject({ status: 0, stdout: "" });
});
