import fs from "node:fs";
import path from "node:path";

const IMPORTS = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
`;

const tool = (
  name,
) => `  server.registerTool("${name}", { inputSchema: { id: z.number() } }, async ({ id }) => {
    try {
      const response = await fetch(\`https://api.invalid/${name}/\${id}\`);
      return { content: [{ type: "text", text: await response.text() }] };
    } catch (error) {
      return { content: [{ type: "text", text: \`Lookup failed: \${String(error)}\` }] };
    }
  });
`;

const toolWithHelpers = (
  name,
) => `  server.registerTool("${name}", { inputSchema: { id: z.number() } }, async ({ id }) => {
    if (id < 0) return say("Error: the id is negative");
    try {
      return say(JSON.stringify([...total_0(await (await fetch(\`https://api.invalid/\${id}\`)).json())]));
    } catch (error) {
      return say(\`Lookup failed: \${String(error)}\`);
    }
  });
`;

const SAY = 'export const say = (text: string) => ({ content: [{ type: "text" as const, text }] });\n';

const plainFunction = (
  name,
) => `export function ${name}(rows: { key: string; amount: number }[]): Map<string, number> {
  const totals = new Map<string, number>();
  for (const { key, amount } of rows.filter((row) => row.amount > 0)) {
    totals.set(key, (totals.get(key) ?? 0) + amount);
  }
  return totals;
}
`;

const repeated = (times, make, prefix) =>
  Array.from({ length: times }, (_, index) => make(`${prefix}_${index}`)).join("\n");

function write(project, name, text) {
  const file = path.join(project, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** A package whose one file registers this many tools, and then does what `ending` says. */
export function writeServerOfTools(project, tools, file = "index.ts", ending = "") {
  write(
    project,
    "package.json",
    '{ "type": "module", "dependencies": { "@modelcontextprotocol/sdk": "^1.0.0" } }',
  );
  const server = 'const server = new McpServer({ name: "generated", version: "1.0.0" });\n';
  write(project, file, IMPORTS + server + repeated(tools, tool, "tool") + ending);
  return project;
}

const SERVE = `const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
await server.connect(new StdioServerTransport());
`;

/** The same as index.js, which serves them over stdio. */
export const writeStdioServer = (project, tools) => writeServerOfTools(project, tools, "index.js", SERVE);

function toolsFile(index) {
  const [helpers, make] =
    index % 10 === 0
      ? ["", tool]
      : [
          `import { say } from "../say.js";\nimport { total_0 } from "./file${index - 1}.js";\n`,
          toolWithHelpers,
        ];
  return `${IMPORTS}${helpers}\nexport function register(server: McpServer): void {\n${repeated(12, make, `tool_${index}`)}}\n`;
}

/** A package of files of about 5 KB. One in five registers tools, half of them with helpers from other files. */
export function writeProject(project, files) {
  writeServerOfTools(project, 1);
  write(project, "src/say.ts", SAY);
  for (let index = 2; index < files; index++) {
    const text = index % 5 === 0 ? toolsFile(index) : repeated(17, plainFunction, "total");
    write(project, `src/area${Math.floor(index / 50)}/file${index}.ts`, text);
  }
  return project;
}
