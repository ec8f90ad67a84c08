import { expect, test } from "vitest";
import { isRuntimeFile } from "../../project/file-kinds.ts";
import { runtimeText } from "../../project/runtime-file.ts";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, readFiles } from "../support/project.js";
import { attempt, migrated } from "./in-process.js";

const tsconfig = (compilerOptions, rest) => ({ "tsconfig.json": { compilerOptions, ...rest } });
const NEXT = {
  "package.json": { dependencies: { next: "*" } },
  ...tsconfig({ noEmit: true }, { include: ["**/*.ts"] }),
};

// prettier-ignore
test.each([
  ["a Next.js app", ["app/api/mcp/route.ts", "lib/tools.ts"], NEXT, ["lib/mcp-harden.ts"]],
  ["a Next.js app with two routers", ["app/mcp/route.ts", "pages/api/mcp.ts"], NEXT, ["app/mcp/mcp-harden.ts"]],
  ["src beside lib", ["lib/a.ts", "src/b.ts"], NEXT, ["src/mcp-harden.ts"]],
  ["a script outside the build", ["scripts/a.ts", "src/b.ts"], tsconfig({ rootDir: "src", outDir: "dist" }, { include: ["src"] }), ["src/mcp-harden.ts"]],
  ["three trees", ["bin/a.js", "scripts/b.js", "server/c.js"], {}, ["bin/mcp-harden.mjs"]],
  ["a server beside a web app that needs none", ["server/a.js"], { "src/app.js": "" }, ["server/mcp-harden.mjs"]],
  ["a copy that was moved", ["src/a.js"], { "src/own/mcp-harden.mjs": runtimeText("a.mjs") }, ["src/own/mcp-harden.mjs"]],
  ["an example", ["examples/a.js", "src/b.js"], {}, ["src/mcp-harden.mjs"]],

  ["two packages", ["a/src/a.js", "src/b.js"], { "a/package.json": MODULE_PACKAGE }, ["a/src/mcp-harden.mjs", "src/mcp-harden.mjs"]],
  ["a build of its own", ["worker/a.ts", "src/b.ts"], { "worker/tsconfig.json": { compilerOptions: { outDir: "out" } } }, ["src/mcp-harden.ts", "worker/mcp-harden.ts"]],
  ["a folder that is published alone", ["bin/a.js", "src/b.js"], { "package.json": { ...MODULE_PACKAGE, files: ["bin"] } }, ["bin/mcp-harden.mjs", "src/mcp-harden.mjs"]],
  ["a src that npm ignores", ["bin/a.js", "src/b.js"], { ".npmignore": "src\n" }, ["bin/mcp-harden.mjs", "src/mcp-harden.mjs"]],
  ["an image of one folder", ["server/a.js", "src/b.js"], { Dockerfile: "COPY server server\n" }, ["server/mcp-harden.mjs", "src/mcp-harden.mjs"]],
])("%s gets the copies that it needs, in whichever order it is migrated", (_, servers, others, expected) => {
  const files = { "package.json": MODULE_PACKAGE, ...Object.fromEntries(servers.map((name) => [name, BARE_SERVER])), ...others };
  const whole = migrated(makeProject(files));
  expect(Object.keys(readFiles(whole)).filter(isRuntimeFile).sort()).toEqual(expected);
  expect(attempt(whole)).toMatchObject({ sources: [], setup: [] });

  const taken = servers.filter((name) => !name.startsWith("examples/"));
  for (const order of [taken, taken.toReversed()]) expect(readFiles(order.reduce((project, name) => migrated(project, name), makeProject(files)))).toEqual(readFiles(whole));
});
