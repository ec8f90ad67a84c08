import { Linter } from "eslint";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";
import plugin from "../../eslint-plugin/index.ts";
import { eslintIn, linesOf, lintFile, projectWithRuntime } from "../support/eslint.js";
import { HEAD, tool } from "./servers.js";

const FILE = "src/server.ts";

test.each(["first", "last"])("rules that need types still run with the config %s", async (place) => {
  const project = projectWithRuntime({ [FILE]: `${HEAD}${tool("list")}server.close();\n` });
  const typed = [
    tseslint.configs.base,
    {
      files: ["**/*.ts"],
      languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: project } },
      rules: { "@typescript-eslint/no-floating-promises": "error" },
    },
  ];
  const configs =
    place === "first" ? [plugin.configs.recommended, ...typed] : [...typed, plugin.configs.recommended];
  expect(linesOf(await lintFile(project, FILE, { configs }))).toEqual([
    "4 require-recovery",
    "5 @typescript-eslint/no-floating-promises",
  ]);
});

test("no file is linted that the project had left out", async () => {
  const project = projectWithRuntime({ [FILE]: HEAD, "scripts/seed.ts": "let id: string;" });
  const configs = [{ ...tseslint.configs.base, files: ["src/server.ts"] }, plugin.configs.strict];
  expect((await eslintIn(project, { configs }).lintFiles(".")).map(linesOf)).toEqual([
    ["3 require-recovery"],
  ]);
});

test("code with no file behind it is checked", async () => {
  const [result] = await eslintIn(projectWithRuntime()).lintText(HEAD);
  expect(linesOf(result)).toEqual(["3 require-recovery"]);
  expect(
    linesOf({ messages: new Linter().verify(HEAD, plugin.configs.strict, "no/such/folder/a.js") }),
  ).toEqual(["3 require-recovery"]);
});
