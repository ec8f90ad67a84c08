import path from "node:path";
import { expect, test } from "vitest";
import { resolveLaunch } from "../../drill/launcher.ts";
import { makeProject } from "../support/project.js";

const project = makeProject({
  "package.json": {
    scripts: {
      start: "cross-env MODE=live npm run -s serve -- --stdio",
      preserve: "migrate",
      serve: "node --env-file .env --enable-source-maps 'my server.js'",
      both: "tsc && node index.js",
      inner: "node `which server`",
      loop: "npm run loop",
    },
  },
  "index.js": "",
  "my server.js": "",
  "start.sh": "#!/bin/sh\nnode index.js",
  "shim/node": "#!/bin/sh",
  "node_modules/@acme/mcp/package.json": { bin: { "acme-mcp": "cli.js" } },
  "node_modules/@acme/mcp/cli.js": "#!/usr/bin/env node",
});
const resolve = (command, variables = {}) => resolveLaunch(command.split(" "), variables, project);

test("a package's scripts are followed to one Node command", () => {
  expect(resolve("npm start")).toMatchObject({
    node: process.execPath,
    flags: ["--enable-source-maps"],
    args: ["my server.js", "--stdio"],
    variables: { MODE: "live" },
    skippedScripts: ["preserve"],
  });
});

test("npx finds an installed package's program", () => {
  expect(resolve("npx -y @acme/mcp@latest").entry).toBe(path.join(project, "node_modules/@acme/mcp/cli.js"));
});

test("NODE_OPTIONS becomes flags, which load after the containment", () => {
  const { flags, variables } = resolve("node .", { NODE_OPTIONS: "-r ./index.js" });
  expect({ flags, variables }).toEqual({ flags: ["-r", "./index.js"], variables: {} });
});

test.each([
  ["./start.sh", "is not Node"],
  ["sh start.sh", "is not Node"],
  ["shim/node index.js", "is not Node itself"],
  ["npm run both", "needs a shell"],
  ["npm run inner", "needs a shell"],
  ["npm run loop", "does not lead to one script"],
  ["npm install", "does not lead to one script"],
  ["npm start --prefix other", "does not lead to one script"],
  ["npx -y @acme/absent", "is not installed"],
  ["node --inspect index.js", "under --inspect"],
  ["node --run start", "under --run"],
  ["node inspect index.js", "names no script"],
  ["node dist/index.js", "built first"],
])("%s is refused", (command, reason) => {
  expect(() => resolve(command)).toThrow(reason);
});
