import { expect, test } from "vitest";
import { runCheck } from "../support/run-check.js";

const FAULTY = `function f() { try { go() } catch (e) { return { content: [{ type: 'text', text: e.message }] } } }`;

/** What stands before the faulty function, before and after its fix. */
const headAfterFix = (head, name = "tool.ts") =>
  runCheck("require-is-error", head + FAULTY, { name }).output.split("function f")[0];

test.each([
  [
    `import a from "a"; // why\n\n`,
    `import a from "a"; // why\nimport { failure } from "./mcp-harden.js";\n\n`,
  ],
  [`import {a} from 'a'\r\n`, `import {a} from 'a'\r\nimport {failure} from './mcp-harden.js'\r\n`],
  [`import a from "a"; `, `import a from "a"; import { failure } from "./mcp-harden.js"; `],
  [`#!/usr/bin/env node\n`, `#!/usr/bin/env node\nimport { failure } from './mcp-harden.js'\n\n`],
  [`"use server"\n`, `"use server"\nimport { failure } from './mcp-harden.js'\n`],
  [
    `// @ts-nocheck\n/** Docs. */\n`,
    `// @ts-nocheck\nimport { failure } from './mcp-harden.js'\n\n/** Docs. */\n`,
  ],
  [
    `// A header.\n\n// @ts-expect-error\n`,
    `// A header.\n\nimport { failure } from './mcp-harden.js'\n\n// @ts-expect-error\n`,
  ],
  [`import { harden } from "../mcp-harden.js";\n`, `import { failure, harden } from "../mcp-harden.js";\n`],
  [
    `import {\n  FatalError,\n} from "mcp-harden/runtime";\n`,
    `import {\n  FatalError,\n  failure,\n} from "mcp-harden/runtime";\n`,
  ],
  [
    `const failure = 1;\n`,
    `import { failure as mcpFailure } from './mcp-harden.js';\n\nconst failure = 1;\n`,
  ],
  [
    `failure(mcpFailure)\n`,
    `import { failure as mcpFailure2 } from './mcp-harden.js'\n\nfailure(mcpFailure)\n`,
  ],
])("after %j", (head, expected) => expect(headAfterFix(head)).toBe(expected));

test("CommonJS loads the runtime before the first statement that could need it", () => {
  const head = (added) =>
    `const a = require("a");\n${added}const b = new (require("b"))();\nconst c = require("c");\n`;
  expect(headAfterFix(head(""), "tool.cjs")).toBe(head(`const { failure } = require("./mcp-harden.cjs");\n`));
});

test("an import that the file shadows is imported again under another name", () => {
  const head = `import { failure } from "./mcp-harden.js";\nconst g = (failure) => failure;\n`;
  expect(headAfterFix(head)).toBe(head.replace("{ failure }", "{ failure, failure as mcpFailure }"));
});
