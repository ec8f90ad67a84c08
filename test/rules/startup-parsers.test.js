import path from "node:path";
import { Linter } from "eslint";
import tseslint from "typescript-eslint";
import { describe, expect, test } from "vitest";
import { applyEdits } from "../../analysis/index.ts";
import plugin from "../../eslint-plugin/index.ts";
import { runtimeText } from "../../project/runtime-file.ts";
import { makeProject } from "../support/project.js";
import { runCheck } from "../support/run-check.js";

const HEAD = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { fatal } from "./mcp-harden.mjs";
const server = new McpServer({});
async function main() {
  await server.connect(new StdioServerTransport());
}
`;
const files = { "package.json": { type: "module", dependencies: { dotenv: "^17.0.0" } } };

const CASES = [
  ["no-swallowed-startup", "main().catch(console.error);"],
  ["no-swallowed-startup", "main?.().catch((e) =>\n  logger?.error(e),\n);"],
  ["no-swallowed-startup", "main().catch(report);\nasync function report() {\n  await log.flush();\n}"],
  ["no-swallowed-startup", "try {\n  await main();\n} catch {\n  // quiet\n}"],
  ["no-swallowed-startup", "main().catch(function () {\n  process.exit();\n});"],
  ["no-swallowed-startup", "let c;\ntry {\n  c = read();\n} catch {}\nuse(c.a);\nawait main();"],
  ["no-swallowed-startup", 'process.on("uncaughtException", (e) => {\n  log(e);\n});'],
  ["no-stdout-logging", 'console.log("a");\nawait main();'],
  ["no-stdout-logging", 'import dotenv from "dotenv";\ndotenv.config({\n  path,\n});\nawait main();'],
  ["no-fragile-entry-check", "if (import.meta.url === `file://${process.argv[1]}`) await main();"],
];

describe.each([
  ["espree", {}],
  ["typescript-eslint", { parser: tseslint.parser }],
])("ESLint on %s", (_, languageOptions) => {
  const project = makeProject({ ...files, "mcp-harden.mjs": runtimeText("mcp-harden.mjs") });

  test.each(CASES)("offers the edit that %s makes without ESLint: %s", (rule, code) => {
    const text = `${HEAD}${code}\n`;
    const config = {
      languageOptions,
      plugins: { "mcp-harden": plugin },
      rules: { [`mcp-harden/${rule}`]: 2 },
    };
    const messages = new Linter({ cwd: project }).verify(text, config, path.join(project, "server.js"));
    const edits = messages.map(({ fix, suggestions }) => fix ?? suggestions[0].fix);
    expect(edits).toHaveLength(1);
    expect(applyEdits(text, edits)).toBe(runCheck(rule, text, { name: "server.js", files }).suggested);
  });
});
