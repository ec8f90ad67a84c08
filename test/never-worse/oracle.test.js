import { expect, test } from "vitest";
import { harmsIn } from "./oracle.js";

const SECRET = "Zqbcdf2345";
const EMPTY = { writes: [], reads: [], replies: [], problems: [], stored: [], stderr: "", log: "" };
const IMAGE = { type: "image", data: "AA==", mimeType: "image/png" };

const text = (text) => ({ type: "text", text });
const wrote = (expect, stored, said = "") => ({
  writes: [{ name: "a", expect, reply: { content: [text(said)] } }],
  stored,
});
const replied = (content, fields) => ({
  replies: [{ key: "k", from: "author", result: { isError: true, content, ...fields } }],
});
const read = (requests) => ({ reads: [{ name: "a", requests, retries: 2 }] });

function harms(before, after, isComparable = true) {
  const plan = { credential: SECRET, isComparable };
  return harmsIn(plan, { ...EMPTY, ...before }, { ...EMPTY, ...after }).harms.map(({ harm }) => harm);
}

test.each([
  ["missing write", wrote("must", ["a"]), wrote("must", []), false],
  ["missing write", wrote("may", ["a"]), wrote("may", []), true],
  ["extra write", wrote("never", []), wrote("never", ["a"]), false],
  ["extra write", wrote("may", ["a"]), wrote("may", ["a", "a"]), false],
  ["false claim", wrote("may", ["a"]), wrote("may", ["a"], "That request was never sent."), false],
  ["extra request", read(1), read(4), false],
  ["secret", {}, { log: SECRET }, false],
  ["secret", {}, { stderr: SECRET }, false],
  ["secret", {}, replied([text(SECRET)]), false],
  ["lost content", replied([text("No"), IMAGE]), replied([text("No")]), true],
  ["lost content", replied([text("No")], { batch: 3 }), replied([text("No")]), true],
  ["lost content", replied([text("{}")]), replied([text("{}\nTry again.")]), true],
  ["lost content", replied([text(`-p${SECRET} shop`)]), replied([text("[redacted]")]), true],
])("case %# is a harm: %s", (harm, before, after, isComparable) => {
  expect(harms(before, after, isComparable)).toEqual([harm]);
});

test.each([
  ["a write that both sides lose", wrote("must", []), wrote("must", [])],
  ["two retries of a read", read(1), read(3)],
  ["advice in a block of its own", replied([text("No")]), replied([text("No"), text("Try again.")])],
  ["a hidden secret", replied([text(`-p${SECRET} shop`)]), replied([text("-p[redacted] shop")])],
])("%s is no harm", (_, before, after) => {
  expect(harms(before, after)).toEqual([]);
});
