import { readdirSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { isRuntimeFile } from "../../project/file-kinds.ts";
import { expectOnlyKnownEdits } from "../support/oracle.js";
import { copyProject, migrate, readFiles, ROOT, runCli, runTool } from "../support/project.js";
import { connect, textOf } from "../support/stdio-server.js";

const FIXTURES = path.join(ROOT, "fixtures/projects");
const copyOf = (name) => copyProject(path.join(FIXTURES, name, "before"));

/** In an `after` folder, an empty file marks the runtime's place. */
function withEmptyRuntimes(files) {
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, isRuntimeFile(name) ? "" : text]),
  );
}

describe.each(readdirSync(FIXTURES))("%s", (name) => {
  test("becomes its `after` folder, and then stays as it is", () => {
    const project = migrate(copyOf(name));
    const files = readFiles(project);
    expect(withEmptyRuntimes(files)).toEqual(readFiles(path.join(FIXTURES, name, "after")));
    expectOnlyKnownEdits(readFiles(path.join(FIXTURES, name, "before")), files);

    expect(runCli(project).stdout).toContain("Already hardened");
    expect(readFiles(project)).toEqual(files);
    expect(runCli(project, "check", "--strict")).toEqual({ status: 0, stdout: "", stderr: "" });
  });
});

test("a migrated TypeScript server passes strict tsc, keeps its inference, and runs from the same entry point", async () => {
  const project = migrate(copyOf("typescript-esm"));
  expect(runTool(project, "tsc")).toMatchObject({ status: 0, stdout: "" });

  const server = await connect(project, ["dist/index.js"]);
  expect(await server.call("order_total", { id: 7 })).toEqual({ content: [{ type: "text", text: "19.50" }] });
  const failed = await server.call("order_total", { id: 8 });
  expect([failed.isError, textOf(failed)]).toEqual([true, "Lookup failed: There is no order 8."]);
});

test("a migrated CommonJS server runs", async () => {
  const server = await connect(migrate(copyOf("commonjs")), ["server.js"]);
  expect(await server.call("read_note", { file: "absent.txt" })).toMatchObject({ isError: true });
  expect(textOf(await server.call("read_note", { file: "package.json" }))).toContain("notes");
});

test("a migrated server with a BOM and CRLF runs, and its template literal is intact", async () => {
  const server = await connect(migrate(copyOf("windows")), ["my server/grüße.js"]);
  expect(textOf(await server.call("greet"))).toBe("Grüße,\n    Welt 👋");
});
