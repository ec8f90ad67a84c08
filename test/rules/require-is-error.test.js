import { describe, expect, test } from "vitest";
import { outcomeOf as outcomeIn, runCheck } from "../support/run-check.js";

const run = (code, options) => runCheck("require-is-error", code, options);
const result = (text, more = "") => `{ content: [{ type: "text", text: ${text} }]${more} }`;
const inCatch = (returned, name = "lookup") =>
  `async function ${name}() { try { return await go(); } catch (e) { return ${returned}; } }`;
const inGuard = (returned, condition = "!row", name = "lookup") =>
  `async function ${name}(row) { if (${condition}) return ${returned}; return go(); }`;

const outcomeOf = (code, options) => outcomeIn("require-is-error", code, options);

describe("in a catch", () => {
  test.each([
    ["fix", "`Lookup failed: ${e.message}`"],
    ["fix", "String(e)"],
    ["fix", "`Error clearing the default cache: ${e.message}`"],
    ["suggestion", "`Failed to notify but saved the row: ${e.message}`"],
    ["fix", `"Something went wrong."`],
    ["fix", "`查詢失敗: ${e.message}`"],
    ["fix", "`Haku ei onnistunut: ${e.message}`"],
    ["fix", `"Не удалось получить данные"`],
    ["fix", "JSON.stringify({ success: false, error: e.message })"],
    ["fix", `""`],
    ["suggestion", "`Saved, but the notification failed: ${e.message}`"],
    ["suggestion", "`Error: ${e.message}. Using cached data.`"],
    ["suggestion", "`${rows}\\n${e.message}`"],
    ["suggestion", "JSON.stringify({ error: e.message, inserted })"],
    ["suggestion", `"ลองใหม่อีกครั้ง"`],
    ["nothing", "cached"],
    ["nothing", `"No notes found."`],
    ["nothing", `"[]"`],
    ["nothing", "JSON.stringify({ exists: false })"],
    ["nothing", "JSON.stringify({ success: true, error: e.message })"],
  ])("%s for %s", (outcome, text) => expect(outcomeOf(inCatch(result(text)))).toBe(outcome));

  test("routes the error through failure, or flags in place when it has no name", () => {
    const failed = result(`"Error: down"`);
    expect(run(inCatch(failed)).output).toContain(`return failure(e, ${failed});`);
    expect(run(`const f = () => go().catch((why) => (${failed}));`).output).toContain(
      `(failure(why, ${failed}))`,
    );
    expect(run(inCatch(failed).replace("(e)", "")).output).toContain(
      result(`"Error: down"`, ", isError: true"),
    );
  });

  test("follows the error through variables", () => {
    const code = `function f() { try { go(); } catch (e) { const { message } = e; const text = message; return ${result("text")}; } }`;
    expect(outcomeOf(code)).toBe("fix");
  });

  test("a validator's no is an answer", () => {
    const invalid = result("`Invalid JSON: ${e.message}`");
    expect(outcomeOf(inCatch(invalid, "validateJson"))).toBe("suggestion");
    expect(outcomeOf(inCatch(invalid, "importJson"))).toBe("fix");
    expect(outcomeOf(inCatch(result("JSON.stringify({ ok: false, error: e.message })"), "health"))).toBe(
      "suggestion",
    );
  });

  test("one item of a batch is not the whole call", () => {
    expect(outcomeOf(`ids.map((id) => go(id).catch((e) => (${result("`Error: ${e}`")})));`)).toBe(
      "suggestion",
    );
  });

  test.each([
    ["nothing", ", isError: true"],
    ["nothing", ", isError: isFatal(e)"],
    ["nothing", ", ...extras"],
    ["report", ", isError: false"],
    ["nothing", `, role: "assistant"`],
    ["nothing", `, type: "paragraph"`],
  ])("%s with %s", (outcome, more) =>
    expect(outcomeOf(inCatch(result("`Error: ${e}`", more)))).toBe(outcome),
  );

  test("a flag that is set afterwards counts", () => {
    const code = `function f() { try { go(); } catch (e) { const r = ${result("`Error: ${e}`")}; r.isError = true; return r; } }`;
    expect(outcomeOf(code)).toBe("nothing");
  });

  test("a blank result", () => {
    expect(run(inCatch("{ content: [] }")).findings).toEqual(["1 blank fix"]);
  });
});

describe("in a guard", () => {
  test.each([
    ["fix", `"Error: no fields to edit."`, "!row"],
    ["fix", `"Subject is required."`, "!row"],
    ["fix", `"❌ Failed to create the folder"`, "!row"],
    ["fix", `"Fehler: Datei fehlt"`, "!row"],
    ["fix", `"✗ Failed to open the file"`, "!row"],
    ["fix", `"订单号不能为空，请先查询"`, "!row"],
    ["suggestion", `"该列不能为空"`, "!(await describe(row)).nullable"],
    ["fix", `JSON.stringify({ success: false, error: "No such story" })`, "!row"],
    ["suggestion", `"Build not found"`, "!row"],
    ["suggestion", `"A second factor is required for this account."`, "row.mfa"],
    ["suggestion", "`Error: ${row.reason}`", `row.status === "failed"`],
    ["suggestion", `"❌ 3 tests did not pass"`, "row.failures > 0"],
    ["suggestion", "JSON.stringify(row)", "!row.ok"],
    ["suggestion", `JSON.stringify({ success: false, message: "Set confirm=true to go on." })`, "!row"],
    ["report", `row ? "Dropped" : "Failed to drop"`, "ready"],
    ["nothing", `"No results found."`, "!row"],
    ["nothing", `"Could not find any orders."`, "!row"],
    ["nothing", `"No errors."`, "!row"],
    ["nothing", "`成功: ${row.good}, 总数: ${row.all}`", "row"],
    ["nothing", "JSON.stringify({ status: row.status, error: row.error })", "row"],
    ["nothing", "`Standard error: ${row}`", `mode === "se"`],
  ])("%s for %s", (outcome, text, condition) =>
    expect(outcomeOf(inGuard(result(text), condition))).toBe(outcome),
  );

  test.each([
    ["suggestion", "r.success", "`Part not found: ${id}`"],
    ["suggestion", "r.ok && r.part", "`Invalid part number: ${id}`"],
    ["nothing", "r.success", `"No parts found"`],
    ["nothing", "r.cached", "`Part not found: ${id}`"],
  ])("%s after a return under %s: %s", (outcome, condition, text) => {
    const code = `async function f(id) { const r = await go(); if (${condition}) return r.part; return ${result(text)}; }`;
    expect(outcomeOf(code)).toBe(outcome);
  });

  test("a text that is chosen by the outcome", () => {
    const code = (name) =>
      `async function ${name}() { const r = await go(); return ${result("r.success ? r.message : `Failed: ${r.message}`")}; }`;
    expect(run(code("move")).findings).toEqual(["1 mixed"]);
    expect(run(code("validate")).findings).toEqual([]);
  });

  test("text that a guard appends is only suggested", () => {
    const code = (end) =>
      `function f(row) { let out = "# Report"; if (!row) { out += ${end}; return ${result("out")}; } }`;
    expect(outcomeOf(code(`"**Error**: no such row"`))).toBe("suggestion");
    expect(outcomeOf(code(`"Nothing yet"`))).toBe("nothing");
  });

  test("a result inside Promise.resolve is flagged in place", () => {
    const code = (more) => `const f = () => Promise.resolve(${result(`"Error: x"`, more)});`;
    expect(run(code()).output).toBe(code(", isError: true"));
  });

  test("isError: false settles it", () => {
    expect(outcomeOf(inGuard(result(`"Build not found"`, ", isError: false")))).toBe("nothing");
  });

  test("each arm of a conditional is judged alone", () => {
    const { output } = run(`const f = (r) => r.ok ? ${result("r.body")} : ${result(`"Error: down"`)};`);
    expect(output).toBe(
      `const f = (r) => r.ok ? ${result("r.body")} : ${result(`"Error: down"`, ", isError: true")};`,
    );
  });

  test.each([
    [`{\n\tcontent, // why\n}`, `{\n\tcontent, // why\n\tisError: true,\n}`],
    [`{\r\n  content // why\r\n}`, `{\r\n  content, // why\r\n  isError: true\r\n}`],
    [`{ content, }`, `{ content, isError: true, }`],
  ])("the flag follows the layout of %j", (before, after) => {
    const code = (object) =>
      `function f() { const content = [{ type: "text", text: "Error: x" }]; return ${object}; }`;
    expect(run(code(before)).output).toBe(code(after));
  });

  test.each([
    ["fix", `import type { CallToolResult as R } from "@modelcontextprotocol/sdk/types.js";`],
    ["fix", `interface Base { isError?: boolean }\ninterface R extends Base { content: Item[] }`],
    ["fix", `type R = { content: Item[]; [key: string]: unknown };`],
    ["report", `interface R { content: Item[] }`],
  ])("%s where the declared type is %s", (outcome, type) => {
    expect(outcomeOf(`${type}\nasync function f(): Promise<R> { return ${result(`"Error: x"`)}; }`)).toBe(
      outcome,
    );
  });

  test("the type given to Promise.resolve counts as declared", () => {
    const code = `interface R { content: Item[] }\nconst f = () => Promise.resolve<R>(${result(`"Error: x"`)});`;
    expect(outcomeOf(code)).toBe("report");
  });

  test("an item whose type is an enum's member", () => {
    expect(outcomeOf(inGuard(`{ content: [{ type: Kind.Text, text: "Error: x" }] }`))).toBe("fix");
  });

  test("a flag inside the content item", () => {
    const { findings, output } = run(inGuard(`{ content: [{ type: "text", text: why, isError: true }] }`));
    expect(findings).toEqual(["1 misplaced fix"]);
    expect(output).toContain(`isError: true }], isError: true }`);
    expect(run(inGuard(`{ content: [{ type: "error", text: why }] }`)).findings).toEqual(["1 misplaced"]);
  });

  test("only suggests in a package that has nothing to do with MCP", () => {
    const files = { "package.json": { dependencies: { "other-agent": "1" } } };
    expect(outcomeOf(inGuard(result(`"Error: x"`)), { files })).toBe("suggestion");
  });
});

describe("through a helper", () => {
  const files = {
    "results/index.ts": `export * from "./build.js";`,
    "results/build.ts": `export const text = (text: string) => (${result("text")});
export const json = (data: unknown) => text(typeof data === "string" ? data : JSON.stringify(data));
export const later = async (value: string) => text(value);
export const reply = (value: string, isError = false) => (${result("value", ", isError")});
export const success = (value: string) => (${result("value", ", isError: true")});
export const errorResult = (why: string) => json({ success: false, error: why });`,
  };
  const IMPORT = `import { text, json, later, reply, success, errorResult } from "./results/index.js";\n`;
  const outputOf = (code) => run(IMPORT + code, { files }).output;

  test.each([
    ["text(`Error: ${e}`)", "failure(e, text(`Error: ${e}`))"],
    ["json({ error: e.message })", "failure(e, json({ error: e.message }))"],
    ["later(e.message)", "failure(e, await later(e.message))"],
    ["reply(e.message)", "failure(e, reply(e.message))"],
    ["errorResult(e.message)", "failure(e, errorResult(e.message))"],
  ])("%s in a catch", (call, expected) => expect(outputOf(inCatch(call))).toContain(`return ${expected};`));

  test.each(["reply(e.message, true)", "success(e.message)", "text(cached)", "fetchAgain(e)"])(
    "not %s, whatever its name says",
    (call) => expect(outcomeOf(IMPORT + inCatch(call), { files })).toBe("nothing"),
  );

  test("a guard flags the helper's result", () => {
    expect(outputOf(inGuard(`text("Error: x")`))).toContain(`return { ...text("Error: x"), isError: true };`);
  });

  test("a helper that always fails is flagged once, not at each guard", () => {
    expect(outcomeOf(IMPORT + inGuard(`errorResult("No such row")`), { files })).toBe("nothing");
    expect(run(files["results/build.ts"]).findings).toEqual(["6 failure fix"]);
  });

  test("CommonJS helpers and methods", () => {
    const helper = { "out.js": `module.exports = { say(text) { return ${result("text")}; } };` };
    const code = `const out = require("./out");\n${inCatch("out.say(e.message)")}`;
    expect(outcomeOf(code, { files: helper, name: "tool.js" })).toBe("fix");
  });

  test("data that may be a failure is reported where it is sent", () => {
    const code = `async function save() { if (bad) return { success: false, error: "Disk full" }; return { success: true }; }
async function tool() { return ${result("JSON.stringify(await save())")}; }`;
    expect(run(code).findings).toEqual(["2 mixed"]);
  });

  test("helpers that call each other end", () => {
    const code = `function a(x) { return x ? b(x) : b(b(x)); }\nfunction b(x) { return x ? a(a(x)) : ${result("x + x")}; }\n`;
    expect(run(code + inCatch("a(e)")).output).toContain("function a(x)");
  });
});

describe("an error that another file returns as data", () => {
  const service = (name, fallback) =>
    `export async function ${name}() { try { return await go(); } catch (e) { return ${fallback}; } }`;
  const files = {
    "store.ts": [
      service("save", "{ success: false, error: e.message }"),
      service("read", "`Error reading: ${e.message}`"),
      service("list", "{ rows: [], error: e.message }"),
      `export async function find() { try { return await go(); } catch (e) { throw e; } }`,
    ].join("\n"),
  };
  const json = result("JSON.stringify(r)");
  const findingsIn = (body, name = "tool") =>
    run(
      `import { save, read, list, find } from "./store.js"; const send = (r) => (${json});
async function ${name}() { ${body} }
const dispatch = async () => await ${name}();`,
      { files },
    ).findings;

  test.each([
    `const r = await save(); return ${json};`,
    `return send(await save());`,
    `const text = await read(); return ${result("text")};`,
  ])("is reported once, where it is sent: %s", (body) => expect(findingsIn(body)).toEqual(["2 forwarded"]));

  test.each([
    `const r = await save(); if (!r.success) throw new Error(r.error); return ${json};`,
    `const r = await save(); return ${result("JSON.stringify(r)", ", isError: !r.success")};`,
    `const r = await save(); return ${result("r.id")};`,
    `return send({ saved: await save() });`,
    `return send(await list());`,
    `return send(await find());`,
  ])("is not reported in: %s", (body) => expect(findingsIn(body)).toEqual([]));

  test("is a probe's answer", () => expect(findingsIn(`return send(await save());`, "ping")).toEqual([]));
});

describe("plain values", () => {
  const tool = (body) =>
    `import { FastMCP } from "fastmcp";\nnew FastMCP().addTool({ name: "a", execute: async (args) => { ${body} } });`;

  test("a fastmcp string in a catch is routed, and in a guard reported", () => {
    expect(run(tool("try { return await go(); } catch (e) { return `Error: ${e}`; }")).output).toContain(
      "return failure(e, `Error: ${e}`);",
    );
    expect(run(tool(`if (!args.id) return "Error: no id"; return go();`)).findings).toEqual(["2 plain"]);
    expect(run(tool(`if (!args.id) return "No rows found"; return go();`)).findings).toEqual([]);
  });

  test("a home-made tool definition is reported, and another library's is not", () => {
    const files = { "package.json": { dependencies: { "@modelcontextprotocol/sdk": "1", ai: "5" } } };
    const definition = `{ inputSchema, handler: (a) => { if (!a) return "Failed to save"; return go(); } }`;
    expect(outcomeOf(`export default ${definition};`, { files })).toBe("report");
    expect(outcomeOf(`import { tool } from "ai";\nexport default tool(${definition});`, { files })).toBe(
      "nothing",
    );
  });
});
