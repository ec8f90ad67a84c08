import { describe, expect, test } from "vitest";
import { outcomeOf as outcomeIn, runCheck } from "../support/run-check.js";

const RULE = "no-error-as-contents";
const run = (code, options) => runCheck(RULE, code, options);
const outcomeOf = (code) => outcomeIn(RULE, code);
const contents = (text) => `{ contents: [{ uri: uri.href, text: ${text} }] }`;
const resource = (body, name = "notes") =>
  `server.registerResource("${name}", at, {}, async (uri) => { ${body} });`;
const caught = (returned) => `try { return await read(uri); } catch (e) { return ${returned}; }`;

describe("a resource", () => {
  test.each([
    ["fix", "e.message"],
    ["fix", "`Could not read ${uri}: ${e.message}`"],
    ["fix", "JSON.stringify({ error: e.message })"],
    ["suggestion", "`Error: ${e.message}. Showing the cached copy.`"],
    ["suggestion", "JSON.stringify({ error: e.message, rows })"],
    ["suggestion", "`Error: ${e.message}\\n\\n${GUIDE}`"],
    ["suggestion", `"Failed to load the guide.\\n\\nCall search first, and then read with its id."`],
    ["nothing", "cached"],
    ["nothing", `"[]"`],
    ["nothing", `"No notes yet."`],
  ])("%s for %s in a catch", (outcome, text) =>
    expect(outcomeOf(resource(caught(contents(text))))).toBe(outcome),
  );

  test("throws the author's text, and no more of the error than that", () => {
    expect(run(resource(caught(contents(`"Failed to load"`)))).output).toContain(
      `catch (e) { throw failure(e, new Error("Failed to load")); }`,
    );
    expect(
      run(resource(`if (!db) return ${contents(`"Error: no database"`)}; return read(uri);`)).output,
    ).toContain(`if (!db) throw new Error("Error: no database");`);
  });

  test("keeps the comments around the text", () =>
    expect(run(resource(caught(contents("e.message // for the user\n")))).output).toContain(
      "new Error(e.message // for the user\n)",
    ));

  test("is followed through a helper in another file", () => {
    const files = { "json.ts": `export const json = (uri, data) => (${contents("JSON.stringify(data)")});` };
    const code = `import { json } from "./json.js";\n${resource(`try { return json(uri, await read()); } catch (e) { return json(uri, { error: e.message }); }`)}`;
    expect(run(code, { files }).output).toContain(
      "throw failure(e, new Error(JSON.stringify({ error: e.message })));",
    );
  });

  test.each([
    [
      "a parameter would be left unused",
      `try { return await read(); } catch (e) { return ${contents("e.message")}; }`,
    ],
    [
      "the note may just be missing",
      `const note = await read(uri); if (!note) return ${contents(`"Note not found"`)};`,
    ],
  ])("is only suggested where %s", (_, body) => expect(outcomeOf(resource(body))).toBe("suggestion"));

  test("a caller that gathers several results would lose them all", () => {
    const one = `async function one(uri) { ${caught(contents("`Error: ${e.message}`"))} }\n`;
    expect(outcomeOf(one + resource("return await one(uri);"))).toBe("fix");
    expect(outcomeOf(one + resource("return merge(await Promise.all(uris.map((u) => one(u))));"))).toBe(
      "suggestion",
    );
  });

  test("a health report may hold an error", () =>
    expect(
      outcomeOf(resource(caught(contents("JSON.stringify({ ok: false, error: e.message })")), "health")),
    ).toBe("suggestion"));

  test("a text that a catch assigns is reported", () => {
    const body = `let text; try { text = await read(); } catch (e) { text = \`Error: \${e}\`; } return ${contents("text")};`;
    expect(run(resource(body)).findings).toEqual(["1 mixed"]);
  });

  test("a log of errors is data", () =>
    expect(outcomeOf(resource(`return ${contents("`Error: ${await last()}`")};`))).toBe("nothing"));
});

describe("a prompt", () => {
  const messages = (text) => `{ messages: [{ role: "user", content: { type: "text", text: ${text} } }] }`;
  const handler = `async (uri) => { ${caught(messages("`Error: ${e.message}`"))} }`;

  test.each([
    `server.registerPrompt("a", {}, ${handler});`,
    `server.setRequestHandler(GetPromptRequestSchema, ${handler});`,
  ])("is fixed in %s", (code) =>
    expect(run(code).output).toContain("throw failure(e, new Error(`Error: ${e.message}`));"),
  );

  test.each([
    ["fix", "`Error: ${e.message}. Please try again.`"],
    ["suggestion", "`Failed to load the diff: ${e.message}. Ask me to paste it, and then review it.`"],
  ])("%s for %s", (outcome, text) =>
    expect(outcomeOf(`server.prompt("review", async (uri) => { ${caught(messages(text))} });`)).toBe(outcome),
  );

  test("a chat request is no prompt", () =>
    expect(outcomeOf(`server.prompt("a", other); chat(${handler});`)).toBe("nothing"));

  test("a prompt about an error is no failure", () => {
    const body = `if (args.trace) return ${messages("`Error: ${args.trace}. Explain it.`")}; return go();`;
    expect(outcomeOf(`server.prompt("debug", async (args) => { ${body} });`)).toBe("nothing");
  });
});
