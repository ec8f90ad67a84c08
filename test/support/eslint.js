import path from "node:path";
import { ESLint } from "eslint";
import plugin from "../../eslint-plugin/index.ts";
import { runtimeText } from "../../project/runtime-file.ts";
import { makeProject } from "./project.js";

/** A package that has been migrated once, so that it has the runtime in `src`. */
export function projectWithRuntime(files = {}) {
  return makeProject({
    "package.json": { type: "module", dependencies: { "@modelcontextprotocol/sdk": "^1.32.0" } },
    "tsconfig.json": {
      compilerOptions: { module: "NodeNext", rootDir: "src", outDir: "lib" },
      include: ["src"],
    },
    "src/mcp-harden.ts": runtimeText("mcp-harden.ts"),
    ...files,
  });
}

/** Real ESLint in a project, with the strict config unless given others. It writes nothing. */
export function eslintIn(project, { configs = [plugin.configs.strict], ...options } = {}) {
  return new ESLint({ cwd: project, overrideConfigFile: true, overrideConfig: configs, ...options });
}

/** The result for one file of a project. */
export async function lintFile(project, name, options) {
  const [result] = await eslintIn(project, options).lintFiles([path.join(project, name)]);
  return result;
}

/** Each message as "line rule". */
export function linesOf({ messages }) {
  return messages.map(
    ({ line, ruleId, message }) => `${line} ${ruleId?.replace("mcp-harden/", "") ?? message}`,
  );
}
