import path from "node:path";
import fc from "fast-check";
import { minifySync } from "rolldown/utils";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { exportsOf, runtimeState, runtimeText } from "../../project/runtime-file.ts";
import { possibleExports } from "../../project/runtime-template.ts";
import { parseAs } from "../support/parse.js";
import { makeProject, readFile, ROOT, runNode, runTool } from "../support/project.js";

const ALL = possibleExports("a.ts");
const WITHOUT_CLIENT = ALL.filter((name) => !/^reconnect/i.test(name));
const linesOf = (text) => text.split("\n").length - 1;

// The aim is 2,500 lines, 35 KB and 3,400 lines. The file is above it, and these limits keep it from growing.
// docs/runtime-file.md says what the lines buy.
describe("the size", () => {
  const text = runtimeText("a.ts", WITHOUT_CLIENT);

  test("with no client, the file has at most 3,800 lines", () => {
    expect(linesOf(text)).toBeLessThanOrEqual(3800);
  });

  test("with no client, it minifies to at most 56 KB", () => {
    const { code, errors } = minifySync("a.mjs", runtimeText("a.mjs", WITHOUT_CLIENT), { module: true });
    expect(errors).toEqual([]);
    expect(Buffer.byteLength(code)).toBeLessThanOrEqual(56_000);
  });

  test("with `reconnecting`, it has at most 5,150 lines", () => {
    expect(linesOf(runtimeText("a.ts"))).toBeLessThanOrEqual(5150);
  });
});

test("only `reconnecting` brings anything from runtime/reconnect", () => {
  const sectionsFor = (names) => runtimeText("a.ts", names).match(/(?<=^\/\/ ---- )reconnect\/\S+/gm) ?? [];
  expect(sectionsFor(WITHOUT_CLIENT)).toEqual([]);
  expect(sectionsFor(["reconnecting"])).not.toEqual([]);
});

test.each(["a.ts", "a.mjs", "a.cjs"])("%s opens with the overview and the public functions", (name) => {
  const text = runtimeText(name, ["fatal", "hardenServer", "failure", "harden"]);
  const index = readFile(ROOT, "runtime/index.ts");
  const functions = new Set(Array.from(text.matchAll(/^(?:async )?function (\w+)/gm), ([, each]) => each));
  expect([...functions].slice(0, 4)).toEqual(["harden", "hardenServer", "failure", "fatal"]);
  expect(text.slice(0, text.indexOf("// ---- "))).toContain(index.slice(0, index.search(/^export/m)).trim());
  expect(text).toContain("{ failure, fatal, harden, hardenServer };");
});

test("any choice of names gives a file that exports just those, and lacks nothing that it uses", () => {
  const globalsOf = (name, text) =>
    new Set(parseAs(`/${name}`, text).names.references.flatMap((use) => (use.binding ? [] : use.name)));
  const forms = ["a.ts", "a.mjs", "a.cjs"];
  const allowed = new Map(forms.map((name) => [name, globalsOf(name, runtimeText(name))]));
  const property = fc.property(fc.constantFrom(...forms), fc.subarray(ALL), (name, picked) => {
    const names = possibleExports(name).filter((each) => picked.includes(each) || each === "fatal");
    const text = runtimeText(name, names);
    expect(exportsOf(name, text).sort()).toEqual(names.sort());
    expect([...globalsOf(name, text)].filter((each) => !allowed.get(name).has(each))).toEqual([]);
    expect(runtimeState(name, text)).toBe("current");
    expect(text).not.toMatch(/\n\n\n|\n\n$/);
  });
  fc.assert(property, { seed: 12, numRuns: 40 });
});

test("the compiler finds nothing missing and nothing unused in the file for each export", () => {
  const files = Object.fromEntries(
    ALL.map((name, index) => [`${index}.ts`, runtimeText("a.ts", [name]).replace("// @ts-nocheck\n", "")]),
  );
  const compilerOptions = {
    strict: true,
    noUnusedLocals: true,
    noEmit: true,
    target: "ES2022",
    types: [],
    skipLibCheck: true,
  };
  const project = makeProject({ ...files, "tsconfig.json": { compilerOptions } });
  expect(runTool(project, "tsc")).toMatchObject({ status: 0, stdout: "" });
});

test("the file for each export loads, in each form", () => {
  const names = possibleExports("a.mjs");
  const compiled = (name) =>
    ts.transpile(runtimeText("a.ts", [name]), { target: "ES2022", module: "ES2022" });
  const files = names.flatMap((name) => [
    [`${name}/a.mjs`, runtimeText("a.mjs", [name])],
    [`${name}/a.cjs`, runtimeText("a.cjs", [name])],
    [`${name}/compiled.mjs`, compiled(name)],
  ]);
  // A process for each would be slow, so the state that copies share is cleared between them.
  const script = `for (const file of ${JSON.stringify(files.map(([file]) => file))}) {
    for (const key of Object.getOwnPropertySymbols(globalThis)) if (key.description.startsWith("mcp-harden")) delete globalThis[key];
    console.log(typeof (await import("./" + file))[file.split("/")[0]]);
  }`;
  const project = makeProject({ ...Object.fromEntries(files), "load.mjs": script });
  expect(runNode(project, [path.join(project, "load.mjs")])).toEqual({
    status: 0,
    stdout: "function\n".repeat(files.length),
    stderr: "",
  });
});
