// Failures that are told by their place and by where their values come from, more than by their words.
import { describe, expect, test } from "vitest";
import { requireIsError } from "../../analysis/checks/require-is-error.ts";
import { parseAs } from "../support/parse.js";
import { outcomeOf as outcomeIn, runCheck } from "../support/run-check.js";

const run = (code, options) => runCheck("require-is-error", code, options);
const outcomeOf = (code) => outcomeIn("require-is-error", code);
const result = (text) => `{ content: [{ type: "text", text: ${text} }] }`;
const inCatch = (returned) => tool(`try { return await go(); } catch (e) { return ${returned}; }`);
const tool = (body, name = "lookup") => `server.tool("${name}", async ({ id, ids }) => { ${body} });`;
const SAY = `const say = (text) => (${result("text")});\n`;

describe("a catch that repeats what was asked", () => {
  const caught = (text, before = "") =>
    tool(`${before} try { return await go(id); } catch (e) { return ${result(text)}; }`);

  test.each([
    ["fix", "`${id}: ${e.message}`"],
    ["fix", "`Haku ${id} ei onnistunut: ${e.message}`"],
    ["fix", "`# Order ${id}\\n\\nIt failed: ${e.message}`"],
    ["fix", "`Looking up ${id}.\\nError: ${e.message}`"],
    ["fix", "JSON.stringify({ success: false, id, error: e.message })"],
    ["fix", `JSON.stringify({ ok: false, step: "fetch", data: null, error: e.message })`],
    ["suggestion", "JSON.stringify({ valid: false, id, error: e.message })"],
    ["suggestion", "JSON.stringify({ success: false, done: e.result.count, error: e.message })"],
    ["suggestion", "`${cache[id]}: ${e.message}`"],
    ["suggestion", "`${id}\\n\\nError: ${e.message}`"],
  ])("%s for %s", (outcome, text) => expect(outcomeOf(`const cache = {};\n${caught(text)}`)).toBe(outcome));

  test.each([
    "`${row.name}: ${e.message}`",
    "`Order ${id} placed.\\nError: ${e.message}`",
    "JSON.stringify({ success: false, row, error: e.message })",
  ])("after other work, %s may carry a result", (text) =>
    expect(outcomeOf(caught(text, "const row = await place(id);"))).toBe("suggestion"),
  );
});

test.each([
  ["fix", `{ type: "text", text: "Plug it in first." }`],
  ["suggestion", `{ type: "text", text: r.rows }`],
  ["suggestion", `{ type: "image", data: r.shot }`],
])("%s for a failure that is followed by %s", (outcome, item) => {
  const failed = `{ content: [{ type: "text", text: "Failed to print" }, ${item}] }`;
  expect(outcomeOf(tool(`const r = await go(); if (!r.ok) return ${failed}; return r;`))).toBe(outcome);
});

describe("a helper that words an error", () => {
  const helper = (body, type = "") =>
    `function explain(error)${type} { ${body} return ${result("text")}; }\n`;

  test("is flagged though it appends details", () => {
    const body = "let text = `Error: ${error.message}`; if (error.url) text += `\\nURL: ${error.url}`;";
    expect(run(helper(body) + inCatch("explain(e)")).findings).toEqual(["1 failure fix", "2 failure fix"]);
  });

  test("is not listed when the catch that calls it is fixed", () => {
    const code = helper("const text = `Error: ${error}`;", ": { content: Item[] }") + inCatch("explain(e)");
    expect(run(code).findings).toEqual(["2 failure fix"]);
  });
});

describe("a refusal in words that are not known", () => {
  test.each([
    `if (!id) return say("Anna tunnus."); return say(await go(id));`,
    `if (id === undefined) return say("Which one?"); return go(id);`,
    `if (ids.length === 0) return say("Give me some ids"); await go(ids);`,
    `if (ids.length > 50) return say(\`\${ids.length} is too many\`); await go(ids);`,
    `if (!/^\\d+$/.test(id)) return say("Digits only"); await go(id);`,
    `if (id) { return say(await go(id)); } else { return say("Which one?"); }`,
    `if (ids) { if (!id) return say("Both, please"); } await go(id);`,
    `const db = await open(); if (!id) return say("Which one?"); await db.drop(id);`,
    `if (!session) return say("Log in first"); await go(id);`,
    `const user = await find(id); if (!user) return say("Wer ist das?"); await mail(user);`,
    `const user = users.get(id); if (!user) return say(\`No user with id \${id}\`); return say(user.name);`,
    `const user = await find(id); if (user) return say(user.name); return say(\`Nobody is \${id}\`);`,
    `const at = list.indexOf(id); if (at === -1) return say("Never heard of it"); list.splice(at, 1);`,
    `const r = await go(id); if (r.ok) { return say("Done"); } else { return say(r.body); }`,
  ])("is a suggestion: %s", (body) => expect(outcomeOf(SAY + tool(body))).toBe("suggestion"));

  test.each([
    `const rows = await find(id); if (!rows || rows.length === 0) return say(\`Zilch for \${id}\`); await go();`,
    `const page = await find(id); if (!page) return say(\`No pages found for \${id}\`); await go();`,
    `if (!id) return say(await listAll()); await go(id);`,
    `if (!id) { stop(); return say("Off"); } await go(id);`,
    `await start(ids); if (!id) return say("It runs in the background"); await wait(id);`,
    `if (!id) return say("Call again with confirm set"); await go(ids);`,
    `if (open.size === 0) return say("All quiet"); await go();`,
    `switch (id) { case "a": if (!ids) return say("Just a"); break; case "b": await go(); }`,
  ])("is not found in: %s", (body) => expect(outcomeOf(SAY + tool(body))).toBe("nothing"));
});

describe("a failure that a promise resolves to", () => {
  const sent = (service, body = "return say(JSON.stringify(await ask(id)));") =>
    run(`import { ask } from "./link.js";\n${SAY}${tool(body)}`, {
      files: { "link.ts": `export const ask = (id) => ${service};` },
    }).findings;
  const RESOLVED = `new Promise((done) => (peer ? peer.ask(id, done) : done({ ok: false, message: "Offline" })))`;

  test.each([RESOLVED, "go(id).catch((e) => ({ error: e.message }))"])("is reported: %s", (service) =>
    expect(sent(service)).toEqual(["3 forwarded"]),
  );

  test("is reported where only its message is sent, unless it is tested", () => {
    expect(sent(RESOLVED, "const r = await ask(id); return say(r.message);")).toEqual(["3 forwarded"]);
    expect(sent(RESOLVED, "const r = await ask(id); assertOk(r); return say(r.message);")).toEqual([]);
  });
});

test("a failure that is written to a response is reported", () => {
  const files = { "package.json": { dependencies: { "@modelcontextprotocol/sdk": "1" } } };
  const code = (call) => `export default { schema, handler(args, out) { if (busy) { ${call}; return; } } };`;
  expect(run(code(`out.addLine("Error: busy")`), { files }).findings).toEqual(["1 appended"]);
  expect(run(code(`out.setError("Error: busy")`), { files }).findings).toEqual([]);
  expect(run(code(`out.addLine("Busy, so it was queued")`), { files }).findings).toEqual([]);
});

test("a finding that is left holds its text and the reason", () => {
  const file = parseAs("/project/server.js", SAY + tool("if (!id) return say(`Which ${ids}?`); await go();"));
  expect(requireIsError.run(file).map(({ data }) => data)).toEqual([
    { text: "Which …?", why: "only its place, in front of the tool's work, says that it is a refusal" },
  ]);
});
