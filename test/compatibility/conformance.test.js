import { execFile } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { startHttpServer } from "../support/http-server.js";
import { copyProject, migrate } from "../support/project.js";
import { logLines } from "../support/stdio-server.js";
import { toolPath } from "./tools.js";

async function runSuite(project) {
  const server = await startHttpServer(project, ["index.js"]);
  onTestFinished(server.stop);
  const args = [
    toolPath("@modelcontextprotocol/conformance/dist/index.js"),
    "server",
    "--url",
    server.url.href,
  ];
  // It exits 1, because the fixture has only some of the resources and prompts.
  const output = await new Promise((resolve) =>
    execFile(process.execPath, args, { cwd: project }, (_error, stdout) => resolve(stdout)),
  );
  return { results: output.match(/^[✓✗] .*/gm), events: logLines(server.stderr()) };
}

test("the conformance suite gives the same results after a migration", async () => {
  const before = await runSuite(copyProject("fixtures/conformance"));
  const after = await runSuite(migrate(copyProject("fixtures/conformance")));
  expect(after.results).toEqual(before.results);

  const toolCalls = after.results.filter((result) => result.includes("tools-call-"));
  expect(toolCalls).toEqual(Array(10).fill(expect.stringMatching(/^✓/)));
  expect(after.events.length).toBeGreaterThanOrEqual(toolCalls.length);
});
