// Replies that mention a failure and are still answers. Flagging one would break a call that works.
import { describe, expect, test } from "vitest";
import { runCheck } from "../support/run-check.js";

const reply = (text, more = "") => `return { content: [{ type: "text", text: ${text} }]${more} };`;
const tool = (body, name = "lookup") => `server.tool("${name}", async (args) => { ${body} });`;
const caught = (body, before = "") => `${before} try { return await go(); } catch (e) { ${body} }`;
const isFixed = (code, options) => runCheck("require-is-error", code, options).output !== code;

describe("is not fixed without asking", () => {
  test.each([
    "`Created issue #${id}. Could not add labels: ${e.message}`",
    "`Order saved (email not sent: ${e.message})`",
    "`Bestellung gespeichert. E-Mail nicht gesendet: ${e.message}`",
    "`订单已保存，通知未发送: ${e.message}`",
    "`${output}\\n\\nError: ${e.message}`",
    "`Weather (live data unavailable): ${estimate}`",
    "`Failed to send the email: ${e.message}. The order was created.`",
    "`Row written, index refresh failed`",
  ])("partial success in a catch: %s", (text) => expect(isFixed(tool(caught(reply(text))))).toBe(false));

  test.each([
    reply("e.stdout"),
    reply("JSON.stringify(e.partialResults)"),
    reply('"The branch does not exist"'),
    reply('"Not connected"'),
    `if (e.status === 304) ${reply("`Up to date: ${e.message}`")} throw e;`,
    `if (e instanceof NeedsLogin) ${reply("`Open this link: ${e.url}`")} throw e;`,
  ])("an error that is expected: %s", (body) => expect(isFixed(tool(caught(body)))).toBe(false));

  test("the data of a tool that fetches errors", () => {
    const body = `if (last) ${reply("`Error: ${last}`")} return go();`;
    expect(isFixed(tool(body, "get_last_error"))).toBe(false);
    expect(isFixed(tool(body))).toBe(true);
  });

  test("a second attempt's answer", () => {
    const text = "`Primary failed: ${e.message}\\n${rows}`";
    expect(isFixed(tool(caught(`const rows = await replica(); ${reply(text)}`)))).toBe(false);
  });

  test.each([
    `try { ${reply('await readFile(notes, "utf8")')} } catch { ${reply('""')} }`,
    `try { await unlink(path); return { content: [] }; } catch (e) { return { content: [] }; }`,
    caught(`return { content: [], structuredContent: { items: [] } };`),
  ])("a blank fallback: %s", (body) => expect(isFixed(tool(body))).toBe(false));

  test.each([
    ["validate_json", "`Validation failed: ${e.message}`"],
    ["validate_json", "`Error: ${e.message}`"],
    ["lint_sql", "`❌ SQL error: ${e.message}`"],
    ["test_connection", "`Connection failed: ${e.message}`"],
    ["check_host", "`连接失败: ${e.message}`"],
    ["evaluate_policy", "`Access denied: ${e.message}`"],
  ])("the verdict of %s: %s", (name, text) => expect(isFixed(tool(caught(reply(text)), name))).toBe(false));

  test("the verdict of a validator that only its file names", () => {
    const code = `export default async function handler() { ${caught(reply("`Invalid: ${e.message}`"))} }`;
    expect(isFixed(code, { name: "tools/validate-json.ts" })).toBe(false);
    expect(isFixed(code, { name: "tools/import-json.ts" })).toBe(true);
  });

  test.each([
    ["failed.length > 0", "`Failed to delete ${failed.length} files: ${failed.join()}`"],
    ["bad.length > 0", "`${bad.length} of ${all.length} uploads failed: ${bad.join()}`"],
    ["run.failures > 0", "`${run.failures} jobs failed: ${run.names}`"],
    ["!run.diff", `"No changes are required."`],
    ["!run.visaFree", "`A visa is required for ${args.country}.`"],
    ["!run.rows.length", `"Error: no results found"`],
    ["!run.rows.length", `JSON.stringify({ error: "No matching orders found" })`],
    [`run.conclusion === "failure"`, "`Error: ${run.log}`"],
    ["!run.valid", "JSON.stringify({ ok: false, errors: run.errors })"],
    ["run.failed", "`Error: ${run.log}`"],
  ])("a report on work that was done: if (%s) %s", (condition, text) => {
    const body = `const run = await work(); if (${condition}) ${reply(text)} return go();`;
    expect(isFixed(tool(body))).toBe(false);
  });

  test.each([
    `const job = await find(); switch (job.status) { case "failed": ${reply("`Error: ${job.error}`")} }`,
    `const event = await latest(); ${reply("`Exception: ${event.title}`")}`,
    `const n = await count(); if (!n) ${reply('"All clear"')} ${reply("`Error: ${n.title}\\nSeen: ${n.times}`")}`,
    `if (known) return go(); const code = await login(); ${reply('JSON.stringify({ error: "code_required", message: code })')}`,
    reply("`最近的错误: ${log.at(-1)}`"),
    `if (free) ${reply('"Welcome"')} else ${reply('"A visa is required."')}`,
  ])("data about errors: %s", (body) => expect(isFixed(tool(body))).toBe(false));

  test("a helper that lays out an error report", () => {
    const text = "`Error: ${issue.title}\\nLevel: ${issue.level}\\nSeen: ${issue.count}`";
    expect(isFixed(`function show(issue) { ${reply(text)} }`)).toBe(false);
  });
});

describe("is still fixed", () => {
  test.each([
    tool(caught(reply("`Sorry, I could not read ${args.path}: ${e.message}`"))),
    tool(caught(reply("`${e.message}\\nCheck the path, then try again.`"))),
    tool(caught(reply("`The lookup of ${args.id} failed. ${e.message}`"))),
    tool(caught(reply("`HTTP error: ${await e.response.text()}`"))),
    tool(caught(reply("`Error checking the host: ${e.message}`")), "check_host"),
    tool(caught(reply("`Error: ${e.message}`")), "get_shipping_status"),
    tool(caught(`if (e instanceof ApiError) ${reply("e.message")} throw e;`)),
    tool(caught("console.error(e); return { content: [] };")),
    tool(`const errors = problemsIn(args); if (errors.length > 0) ${reply("`Invalid input: ${errors}`")}`),
    tool(`const db = await open(); if (!args.id?.trim()) ${reply('"An id is required."')}`),
    tool(`const res = await fetch(url); if (!res.ok) ${reply("`Error: ${res.status}`")} return go();`),
    tool(`const res = await fetch(url); if (res.ok) return go(); ${reply("`Error: ${res.status}`")}`),
    tool(`if (args.a) return await go(); ${reply("`Unknown tool: ${args.name}`")}`),
    `function fail(why) { ${reply("`Error: ${why}`")} }`,
  ])("%s", (code) => expect(isFixed(code)).toBe(true));

  test("after a return with no space", () => {
    const code = `function f(){try{go()}catch(e){return{content:[{type:"text",text:"Error: "+e}]}}}`;
    expect(runCheck("require-is-error", code).output).toContain("return failure(e, {content");
  });
});

describe("a failure is found behind", () => {
  const BUILD = `{ content: [{ type: "text", text }] }`;
  test.each([
    [`export const say = (text) => (${BUILD});`, "const out = say(`Error: ${e}`); return out;"],
    [`export const say = (text) => (${BUILD});`, "return (\n  say(`Error: ${e}`)\n);"],
    [`export let say = (text) => (${BUILD});`, "return say(`Error: ${e}`);"],
    [`const make = (text) => (${BUILD});\nexport { make as say };`, "return say(`Error: ${e}`);"],
    [
      `const TEXT = "text";\nexport const say = (text) => ({ content: [{ type: TEXT, text }] });`,
      "return say(`Error: ${e}`);",
    ],
  ])("%s called as %s", (helper, body) => {
    const code = `import { say } from "./say.js";\n${tool(caught(body))}`;
    expect(isFixed(code, { files: { "say.ts": helper } })).toBe(true);
  });

  test.each([
    ['import { withExtras as say } from "./say.cjs";'],
    ['const { withExtras: say } = require("./say.cjs");'],
    ['const say = require("./say.cjs").withExtras;'],
  ])("a helper that is renamed by %s", (line) => {
    const files = { "say.cjs": `exports.withExtras = (text) => (${BUILD});` };
    const code = `${line}\nasync function run() { ${caught("return say(`Error: ${e}`);")} }`;
    expect(isFixed(code, { files })).toBe(true);
  });

  test("the second callback of then", () => {
    const code = tool(`return go().then(show, (e) => { ${reply("e.message")} });`);
    expect(runCheck("require-is-error", code).output).toContain("failure(e, ");
  });
});

describe("a report on what was looked up", () => {
  const after = (condition, text) => tool(`const r = await go(); if (${condition}) ${reply(text)} return r;`);

  test.each([
    ["!r.length", '"未检测到异常。"'],
    ["!r.length", '"检查完成没有错误"'],
    ["!r.length", '"暂无异常"'],
    ["r.total", "`共发现 ${r.total} 个错误：${r.list}`"],
    ["r", "`最近的错误：${r}`"],
    ["r.length > 0", "`Invalid indexes:\\n${r}`"],
    ["r.length", "`Failed: ${r.length}, passed: ${passed}`"],
    ["r.exitCode !== 0", "`Tests failed:\\n${r.stdout}`"],
    ["args.on", '"Error tracking enabled"'],
    ["r", "`Error logging is now ${r}`"],
  ])("is not fixed: if (%s) %s", (condition, text) => expect(isFixed(after(condition, text))).toBe(false));

  test.each([
    ["!r", '"未知错误"'],
    ["!r", "`无法连接数据库错误：${args.url}`"],
    ["r.length > 0", '"Error: the name is taken"'],
    ["r.exitCode !== 0", "`Clone failed: ${r.stderr}`"],
    ["!r", "`Error tracking the parcel ${args.id}`"],
  ])("differs from a failure: if (%s) %s", (condition, text) =>
    expect(isFixed(after(condition, text))).toBe(true),
  );
});
