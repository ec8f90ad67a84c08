import { expect, test } from "vitest";
import { unknownChange } from "../support/oracle.js";

const BEFORE = `import { server } from "./server.js";
// Finds an order.
server.tool("find", async (id: number) => {
  if (!id) return { isError: true, content: [] };
  return { content: [{ type: "text", text: \`Order
  \${id}\` }] };
});
`;
const AFTER = BEFORE.replace("\n", '\nimport { harden } from "./mcp-harden.js";\n')
  .replace("async", 'harden("find", async')
  .replace(/\}\);\n$/, "}));\n");

test("accepts a wrapped handler", () => {
  expect(unknownChange("a.ts", BEFORE, AFTER)).toBeUndefined();
});

test.each(["const createMcpServer = () => make();", "export function createMcpServer() { return make(); }"])(
  "accepts the project's own %s",
  (own) => {
    expect(unknownChange("a.ts", BEFORE + own, AFTER + own)).toBeUndefined();
  },
);

test.each([
  ["a changed operator", "!id", "-id"],
  ["a lost flag", "isError: true, ", ""],
  ["a lost statement", / +if.*\n/, ""],
  ["an added statement", "  if", "  id++;\n  if"],
  ["a lost type", ": number", ""],
  ["a lost async", "async ", ""],
  ["other quotes", '"text"', "'text'"],
  ["a re-indented template literal", "  ${id}", "    ${id}"],
  ["a lost comment", "// Finds an order.\n", ""],
  ["other line endings", /\n/g, "\r\n"],
  ["a wrapper that is not the runtime's", "./mcp-harden.js", "./other.js"],
])("rejects %s", (_, from, to) => {
  expect(unknownChange("a.ts", BEFORE, AFTER.replace(from, to))).toMatch(/changed/);
});
