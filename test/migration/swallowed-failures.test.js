// What a real client gets, before and after the migration, from a server that hides its failures.
import { expect, test } from "vitest";
import { expectOnlyKnownEdits } from "../support/oracle.js";
import { makeProject, migrate, readFiles } from "../support/project.js";
import { connect, textOf } from "../support/stdio-server.js";

const SERVER = `import { readFile, writeFile } from "node:fs/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "memo", version: "1.0.0" });
const inputSchema = { file: z.string() };

server.registerTool("keep", { inputSchema }, async ({ file }) => {
  try {
    await writeFile(file, "milk");
  } catch {
    console.error("The memo was not written");
  }
  return { content: [{ type: "text", text: "Got it." }] };
});

server.registerTool("jot", { inputSchema }, async ({ file }) => {
  await writeFile(file, "milk").catch(console.error);
  return { content: [{ type: "text", text: "Got it." }] };
});

server.registerResource("memo", "memo://last", {}, async (uri) => {
  try {
    return { contents: [{ uri: uri.href, text: await readFile("memo.txt", "utf8") }] };
  } catch {
    return { contents: [{ uri: uri.href, text: "Failed to read the memo" }] };
  }
});

server.registerPrompt("recall", {}, async () => {
  try {
    return { messages: [{ role: "user", content: { type: "text", text: await readFile("memo.txt", "utf8") } }] };
  } catch (error) {
    return { messages: [{ role: "user", content: { type: "text", text: \`Error: \${error.code}\` } }] };
  }
});

await server.connect(new StdioServerTransport());
`;

test("a lost write and a failed read become failures, and the calls that work are unchanged", async () => {
  const project = makeProject({
    "package.json": { type: "module", dependencies: { "@modelcontextprotocol/sdk": "^1" } },
    "server.js": SERVER,
  });
  const unmigrated = await connect(project, ["server.js"]);
  expect(textOf(await unmigrated.call("keep", { file: "no/memo.txt" }))).toBe("Got it.");

  const before = readFiles(project);
  migrate(project);
  const after = readFiles(project);
  expectOnlyKnownEdits(before, after);
  migrate(project);
  expect(readFiles(project)).toEqual(after);

  const { call, client } = await connect(project, ["server.js"]);
  await expect(client.readResource({ uri: "memo://last" })).rejects.toThrow(/: Failed to read the memo$/);
  await expect(client.getPrompt({ name: "recall" })).rejects.toThrow(/: Error: ENOENT$/);
  for (const tool of ["keep", "jot"]) {
    expect(await call(tool, { file: "no/memo.txt" })).toMatchObject({ isError: true });
    expect(await call(tool, { file: "memo.txt" })).toEqual({ content: [{ type: "text", text: "Got it." }] });
  }
  expect((await client.readResource({ uri: "memo://last" })).contents[0].text).toBe("milk");
});
