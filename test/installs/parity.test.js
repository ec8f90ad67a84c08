import { readdirSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { isCode, isRuntimeFile } from "../../project/file-kinds.ts";
import { installTools } from "../support/installs.js";
import { copyProject, migrate, readFiles, ROOT, runNode, runTool, writeFiles } from "../support/project.js";

const PLUGIN = path.join(ROOT, "dist/eslint-plugin.js");
const IMPORT = `import mcpHarden from "${pathToFileURL(PLUGIN)}";`;
const CONFIGS = {
  alone: `${IMPORT} export default [mcpHarden.configs.strict];`,
  "beside typescript-eslint": `${IMPORT} import tseslint from "typescript-eslint";
    export default [{ files: ["**/*.ts"] }, tseslint.configs.base, mcpHarden.configs.strict];`,
};

let tools;
beforeAll(async () => {
  tools = await installTools("eslint-8@npm:eslint@8.57.1", "eslint-9@npm:eslint@9.39.5", "oxlint@1.100.0");
});

describe.each(readdirSync(path.join(ROOT, "fixtures/projects")))("%s", (name) => {
  const copy = () => copyProject(`fixtures/projects/${name}/before`);
  let expected;
  beforeAll(() => void (expected = readFiles(migrate(copy()))));

  /** A linter changes only the file that it lints, so it starts from the runtime and what goes with that. */
  function copyWithRuntime() {
    const project = copy();
    const setup = Object.entries(expected).filter(([file]) => isRuntimeFile(file) || !isCode(file));
    writeFiles(project, Object.fromEntries(setup));
    return project;
  }

  describe.each(Object.keys(CONFIGS))("%s", (config) => {
    test.each([8, 9, 10])("ESLint %i --fix writes what the CLI writes", (version) => {
      const project = copyWithRuntime();
      writeFiles(project, { "../eslint.config.mjs": CONFIGS[config] });
      const eslint =
        version === 10 ? path.join(ROOT, "node_modules/eslint") : path.join(tools, `eslint-${version}`);
      const args = [path.join(eslint, "bin/eslint.js"), "--fix", "."];
      expect(runNode(project, args)).toEqual({ status: 0, stdout: "", stderr: "" });
      expect(readFiles(project)).toEqual(expected);
    });
  });

  test("jscodeshift writes what the CLI writes", () => {
    const project = copy();
    const transform = path.join(ROOT, "dist/codemod.js");
    expect(
      runTool(project, "jscodeshift", "-t", transform, "--no-babel", "--fail-on-error", ".").status,
    ).toBe(0);
    expect(readFiles(project)).toEqual(expected);
  });

  test("oxlint reports with the same rules, and --fix writes what the CLI writes", async () => {
    const project = copyWithRuntime();
    const { rules } = (await import(PLUGIN)).default.configs.strict;
    writeFiles(project, {
      "../oxlint.json": { categories: { correctness: "off" }, jsPlugins: [PLUGIN], rules },
    });
    const oxlint = (...args) =>
      runNode(project, [
        path.join(tools, "oxlint/bin/oxlint"),
        "-c",
        path.join(project, "../oxlint.json"),
        ...args,
      ]);
    expect(oxlint()).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("mcp-harden(require-recovery)"),
    });
    oxlint("--fix");
    expect(oxlint().status).toBe(0);
    expect(readFiles(project)).toEqual(expected);
  });
});
