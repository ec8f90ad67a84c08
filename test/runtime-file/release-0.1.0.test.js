import { readFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { runtimeText } from "../../project/runtime-file.ts";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, readFile, ROOT, writeFiles } from "../support/project.js";
import { attempt, checked, migrated } from "./in-process.js";

const RUNTIME = "src/mcp-harden.ts";
/** The file as release 0.1.0 wrote it. */
const OLD = gunzipSync(readFileSync(path.join(ROOT, "fixtures/runtime-0.1.0/mcp-harden.ts.gz"))).toString();
const crlf = (text) => text.replaceAll("\n", "\r\n");

function projectWith(runtime) {
  const project = migrated(makeProject({ "package.json": MODULE_PACKAGE, "src/index.ts": BARE_SERVER }));
  writeFiles(project, {
    [RUNTIME]: runtime,
    "test/a.ts": 'import { FatalError } from "../src/mcp-harden.ts";',
  });
  return project;
}

test.each([
  ["untouched", OLD, String],
  ["with CRLF", crlf(OLD), crlf],
  ["with a BOM", `\uFEFF${OLD}`, (text) => `\uFEFF${text}`],
  ["without its last line break", OLD.trimEnd(), String],
])("the file %s is reported, then replaced by one with the exports in use", (_, old, convert) => {
  const project = projectWith(old);
  expect(checked(project)).toMatchObject({ reports: [], runtimes: [{ state: "outdated" }] });
  expect(readFile(migrated(project), RUNTIME)).toBe(
    convert(runtimeText(RUNTIME, ["FatalError", "harden", "hardenServer"])),
  );
  expect(checked(project).runtimes).toEqual([]);
});

test.each([String, crlf])("an edited file is reported and kept, and still serves new edits", (convert) => {
  const edited = convert(`${OLD}// ours\n`);
  const project = projectWith(edited);
  writeFiles(project, { "src/second.ts": BARE_SERVER });
  expect(checked(project).runtimes).toMatchObject([{ state: "edited-and-outdated" }]);
  expect(attempt(project)).toMatchObject({
    problems: [],
    setup: [],
    sources: [{}],
    editedRuntimes: [path.join(project, RUNTIME)],
  });
  expect(readFile(project, RUNTIME)).toBe(edited);
});
