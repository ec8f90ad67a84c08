import fs from "node:fs";
import { expect, test } from "vitest";
import { makeProject, readFile, readFiles, ROOT, runNode } from "../support/project.js";

test("the demo shows every failing verdict, cures them all, and leaves nothing behind", () => {
  const fixture = readFiles(`${ROOT}/fixtures/demo`);
  const temp = makeProject();
  const { status, stdout, stderr } = runNode(ROOT, ["demo/run.js"], { env: { TMPDIR: temp, TEMP: temp } });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });

  const [before, after] = stdout.match(/^Reached .*/gm);
  expect(before).toMatch(/^Reached 5 of 5 tools: \d+ crash, \d+ leak, 1 no_reply, 12 silent,/);
  expect(after).toMatch(/^Reached 5 of 5 tools: 1 late, 6 noted, \d+ truthful/);
  expect(stdout).toContain("22 cured, 0 worse, 0 accepted, 0 no longer reached");
  expect(fs.readdirSync(temp)).toEqual([]);
  expect(readFiles(`${ROOT}/fixtures/demo`)).toEqual(fixture);
});

test("the picture in the manual is what the drill prints today", () => {
  const folder = makeProject();
  expect(runNode(ROOT, ["demo/picture.js", `${folder}/drill.svg`])).toMatchObject({ status: 0, stderr: "" });
  expect(readFile(folder, "drill.svg"), "Run npm run demo:picture").toBe(readFile(ROOT, "docs/drill.svg"));
});
