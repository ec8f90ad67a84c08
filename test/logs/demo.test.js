import fs from "node:fs";
import { expect, test } from "vitest";
import { makeProject, readFiles, ROOT, runNode } from "../support/project.js";

test("the demo shows the diff, each fault before and after, and the report, and leaves nothing behind", () => {
  const fixture = readFiles(`${ROOT}/fixtures/demo`);
  const temp = makeProject();
  const env = { TZ: "America/St_Johns", TMPDIR: temp, TEMP: temp };
  const { status, stdout, stderr } = runNode(ROOT, ["demo/run.js"], { env });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });

  expect(stdout).toContain('+server.registerTool("find_order", readById, harden("find_order", async');
  const verdicts = (label) =>
    Array.from(stdout.matchAll(new RegExp(`^ {2}${label} +(\\w+)`, "gm")), (match) => match[1]);
  expect(verdicts("before")).toEqual(["success", "success", "success", "error", "silence", "success"]);
  expect(verdicts("after")).toEqual(["success", "error", "error", "success", "error", "success"]);
  expect(stdout.match(/^ {2}log /gm)).toHaveLength(6);
  expect(stdout.match(/^.*(s3cr3t|crashed).*$/gm)).toEqual([
    expect.stringMatching(/^ {2}before .*s3cr3t/),
    expect.stringMatching(/^ {2}before .*crashed/),
  ]);
  expect(stdout.split("Findings\n")[1].trim().split("\n")).toEqual([
    expect.stringContaining("ship_order times out from 17:00 to 18:00 on 7 of 7 days (America/St_Johns)"),
    expect.stringMatching(/order_total hit one internal error 4 times \(id \w+\)/),
    expect.stringContaining('list_orders was sent the invented parameter "stauts" in 10 of 168 calls'),
  ]);

  expect(fs.readdirSync(temp)).toEqual([]);
  expect(readFiles(`${ROOT}/fixtures/demo`)).toEqual(fixture);
});
