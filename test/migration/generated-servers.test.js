import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { migrateFile } from "../../codemods/migrate-file.ts";
import { parseAs } from "../support/parse.js";
import { MODULE_PACKAGE } from "../support/bare-server.js";
import { unknownChange } from "../support/oracle.js";
import { makeProject } from "../support/project.js";

const project = makeProject({ "package.json": MODULE_PACKAGE });
const reply = (text) => `{ content: [{ type: "text", text: ${text} }] }`;

const BODIES = [
  `\treturn ${reply("`two\n\t\tlines ü 👋`")};`,
  `\ttry {\n\t\treturn ${reply("run()")};\n\t} catch (error) {\n\t\treturn ${reply("`Failed: ${error}`")}; // why\n\t}`,
  `\ttry {\n\t\treturn run();\n\t} catch {\n\t\treturn {\n\t\t\tcontent: [{ type: "text", text: "Error: no" }], // why\n\t\t};\n\t}`,
  `\ttry {\n\t\treturn run();\n\t} catch (e) {\n\t\tthrow new Error("Failed: " + e);\n\t}`,
  `\tif (!args.id) return (${reply('"Error: no id"')});\n\treturn run();`,
  `\tconst harden = 1, failure = 2;\n\tconsole.log(harden);\n\treturn run(failure);`,
];

/** Each gives a declaration, and the expression to register. */
const HANDLERS = [
  (body) => ["", `async (args) => {\n${body}\n}`],
  (body) => ["", `/* ours */ function (args) {\n${body}\n} /* end */`],
  (body) => ["", `(async args => {\n${body}\n})`],
  (body, name) => [`async function ${name}(args) {\n${body}\n}`, name],
  (body, name) => [`const ${name} = { run(args) {\n${body}\n} };`, `${name}.run.bind(${name})`],
  () => ["", `() => (${reply('"ok"')})`],
];

const REGISTRATIONS = [
  (name, handler) => `server.tool("${name}", ${handler});`,
  (name, handler) =>
    `server.registerTool(\n\t"${name}",\n\t{},\n\t// @ts-expect-error -- ours\n\t${handler},\n);`,
  (_, handler) => `server.server.setRequestHandler(CallToolRequestSchema, ${handler});`,
];

const STARTS = [
  "main();",
  "main().catch(console.error);",
  'main().catch((error) => console.error("No start", error));',
  'main().catch((error) => {\n\tconsole.error("No start", error); // why\n});',
  "main().catch(() => {});",
];

const HEADS = [
  "",
  "#!/usr/bin/env node\n",
  '"use strict";\n',
  "/** @license MIT */\n\n",
  "#!/usr/bin/env node\n// @ts-nocheck\n'use strict';\n",
];

const IMPORTS = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js"; // why`;

const oneOf = (items) => fc.constantFrom(...items);

const servers = fc.record({
  extension: oneOf([".ts", ".js", ".cjs"]),
  head: oneOf(HEADS),
  tools: fc.array(fc.tuple(oneOf(BODIES), oneOf(HANDLERS), oneOf(REGISTRATIONS)), {
    minLength: 1,
    maxLength: 4,
  }),
  start: oneOf(STARTS),
  indent: oneOf(["\t", "  ", ""]),
  quote: oneOf(['"', "'"]),
  semicolon: oneOf([";", ""]),
  newline: oneOf(["\n", "\r\n"]),
  end: oneOf(["\n", ""]),
});

function sourceOf({ extension, head, tools, start, indent, quote, semicolon, newline, end }) {
  const statements = [
    extension === ".cjs" ? IMPORTS.replace(/import (.*) from (.*);/g, "const $1 = require($2);") : IMPORTS,
    'const server = new McpServer({ name: "generated", version: "1.0.0" });',
    ...tools.flatMap(([body, handler, register], index) => {
      const [declaration, expression] = handler(body, `handler${index}`);
      return [declaration, register(`tool${index}`, expression)];
    }),
    "async function main() {\n\tawait server.connect(new StdioServerTransport());\n}",
    start,
  ];
  const styled = (head + statements.join("\n") + end).replaceAll("\t", indent).replaceAll('"', quote);
  return styled.replace(/;(?=$| \/\/)/gm, semicolon).replaceAll("\n", newline);
}

function migrated(name, text) {
  return migrateFile(parseAs(path.join(project, name), text), { runtime: "file", wrappers: [] });
}

test("any generated server is wrapped in full, passes the oracle, and is then left alone", () => {
  const property = fc.property(servers, (server) => {
    const name = `server${server.extension}`;
    const before = sourceOf(server);
    const { text, fixed, left } = migrated(name, before);

    expect(fixed.filter((rule) => rule === "require-recovery")).toHaveLength(server.tools.length + 1);
    expect(unknownChange(name, before, text)).toBeUndefined();
    expect(text.startsWith(before.slice(0, before.search(/^(?:import|const) /m)))).toBe(true);
    expect(migrated(name, text)).toMatchObject({ text, fixed: [], left });
  });
  fc.assert(property, { seed: 20270102, numRuns: 300 });
});
