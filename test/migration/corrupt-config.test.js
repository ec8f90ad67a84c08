import { describe, expect, test } from "vitest";
import { MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, migrate, runNode, writeFiles } from "../support/project.js";
import { connect, logLines, textOf } from "../support/stdio-server.js";

const SERVER = `import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

async function main() {
  const config = JSON.parse(readFileSync("config.json", "utf8"));
  const server = new McpServer({ name: "greeter", version: "1.0.0" });
  server.registerTool("greet", {}, async () => ({ content: [{ type: "text", text: config.greeting }] }));
  await server.connect(new StdioServerTransport());
}
`;

describe.each([
  [".catch(console.error)", "main().catch(console.error);", ""],
  [
    "a blanket try/catch",
    'try {\n  await main();\n} catch (error) {\n  console.error("No start");\n}',
    "No start",
  ],
  ["an empty catch", "try {\n  await main();\n} catch {}", ""],
])("a start guarded by %s", (_, start, ownMessage) => {
  test("exits 1 with the reason on a corrupt config, and still serves on a sound one", async () => {
    const project = makeProject({
      "package.json": MODULE_PACKAGE,
      "index.js": `${SERVER}\n${start}\n`,
      "config.json": "{oops",
    });
    expect(runNode(project, ["index.js"]).status).toBe(0);

    const { status, stdout, stderr } = runNode(migrate(project), ["index.js"]);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toContain(ownMessage);
    expect(logLines(stderr)).toMatchObject([
      { event: "fatal", error: { message: expect.stringContaining("JSON") } },
    ]);

    writeFiles(project, { "config.json": { greeting: "hello" } });
    const server = await connect(project, ["index.js"]);
    expect(textOf(await server.call("greet"))).toBe("hello");
  });
});
