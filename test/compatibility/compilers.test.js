import path from "node:path";
import { expect, test } from "vitest";
import { makeProject, readFile, ROOT, runNode } from "../support/project.js";
import { toolPath } from "./tools.js";

const COMPILERS = {
  "5.0": toolPath("typescript-5.0/bin/tsc"),
  6: path.join(ROOT, "node_modules/typescript/bin/tsc"),
  7: toolPath("typescript-7/bin/tsc"),
};
const STRICTEST = {
  strict: true,
  noUncheckedIndexedAccess: true,
  exactOptionalPropertyTypes: true,
  noPropertyAccessFromIndexSignature: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  noImplicitReturns: true,
  noImplicitOverride: true,
  noFallthroughCasesInSwitch: true,
  allowUnreachableCode: false,
  isolatedModules: true,
  declaration: true,
};
const SETTINGS = {
  "ES2020 alone": { ...STRICTEST, target: "es2020", lib: ["es2020"] },
  "ES2016 with the DOM": { ...STRICTEST, target: "es2016" },
  "ESNext with the DOM and Node": { ...STRICTEST, target: "esnext", types: ["node"] },
  "no strictness": { strict: false, target: "es2022", lib: ["es2022"] },
};
const CASES = Object.keys(COMPILERS).flatMap((version) =>
  Object.keys(SETTINGS).map((name) => [version, name]),
);

const USE = `
  import { harden, InvalidArgumentError } from "./mcp-harden.js";
  export const reply = harden("find", (_args: object) => { throw new InvalidArgumentError("id", "a number"); })({});`;

test.each(CASES)("TypeScript %s compiles the runtime for %s, and it runs", (version, name) => {
  const newer = version !== "5.0" && { erasableSyntaxOnly: true };
  const compilerOptions = {
    module: "nodenext",
    types: [],
    skipLibCheck: true,
    outDir: "out",
    ...newer,
    ...SETTINGS[name],
  };
  const project = makeProject({
    "mcp-harden.ts": readFile(ROOT, "dist/templates/mcp-harden.ts.txt"),
    "use.ts": USE,
    "tsconfig.json": { compilerOptions },
  });
  expect(runNode(project, [COMPILERS[version]])).toMatchObject({ status: 0, stdout: "" });
  const script = `require("./out/use.js").reply.then(({ content }) => console.log(content[0].text))`;
  expect(runNode(project, ["-e", script]).stdout).toContain("`id`: expected a number, got nothing.");
});
