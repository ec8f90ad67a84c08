import { describe, expect, test } from "vitest";
import { outcomeOf as outcomeIn, runCheck } from "../support/run-check.js";

const RULE = "no-swallowed-failure";
const SAY = `const say = (text) => ({ content: [{ type: "text", text }] });\n`;
const tool = (body, name = "notes") => `${SAY}server.tool("${name}", async ({ note }) => { ${body} });`;
const run = (code, options) => runCheck(RULE, code, options);
const outcomeOf = (code, options) => outcomeIn(RULE, code, options);

describe("a write that is confirmed", () => {
  const logged = (code) => `try { ${code} } catch (e) { console.error("Oops", e); }`;
  const STORE = logged("await db.insert(note);");

  test.each([
    `${STORE} return say("Note saved.");`,
    `${STORE} return say("Merkitty.");`,
    `${STORE} return say(\`Added "\${note.title}" to the list\`);`,
    `${STORE} return say(JSON.stringify({ success: true }));`,
    `if (!note) return say("Which?"); const row = { ...note, at: Date.now() }; ${logged("await db.insert(row);")} return say("OK");`,
    `${logged("await mkdir(dir); await writeFile(file, note);")} return say("OK");`,
    `${logged("appendFileSync(file, note);")} return say("OK");`,
    `${logged("await cache.flushAll();")} return say("Cache flushed successfully");`,
    `await db.insert(note).catch(console.error); return say("OK");`,
    `switch (note.kind) { case "a": await other(); break; case "b": ${STORE} return say("Saved"); }`,
    `await mkdir(dir); ${logged("await writeFile(file, note);")} return say("Saved");`,
    `${logged("db.prepare(sql).run(note);")} return say("Saved");`,
    `const show = (n) => n.title; const line = show(note); ${logged("await appendFile(file, line);")} return say("Saved");`,
    `const id = randomUUID(); ${logged("await db.table(name).insert(toRow(id, note));")} return say(\`Saved \${id}\`);`,
    `${logged("const all = JSON.parse(await readFile(file)); all.push(note); await writeFile(file, JSON.stringify(all));")} return say("Saved");`,
    `${logged("const res = await post(note); if (!res.ok) throw new Error(await res.text());")} return say("Sent");`,
    `${STORE} return say(\`Recorded \${note.title}\`);`,
    `${logged("writeFileSync(file, note);")} return say("Wrote " + note.length + " characters");`,
  ])("is fixed: %s", (body) => expect(outcomeOf(tool(body))).toBe("fix"));

  test.each([
    `try { await db.insert(note); } catch {} return say("Saved");`,
    `${logged("await db.insert(note); await notify(note);")} return say("Saved");`,
    `${logged("await Promise.all([db.insert(note), notify(note)]);")} return say("Saved");`,
    `${logged("for (const each of note) await db.insert(each);")} return say("Saved");`,
    `${logged("await unlink(note);")} return say("Deleted");`,
    `notes.push(note); ${logged("await writeFile(file, JSON.stringify(notes));")} return say("Saved");`,
    `const all = await load(); all.push(note); ${logged("await writeFile(file, JSON.stringify(all));")} return say("Saved");`,
    `for (const each of note) { ${logged("await db.insert(each);")} } return say("All saved");`,
    `${logged("notes.push(note); await notify(note);")} return say("Saved");`,
    `${logged("const row = insert.run(note); await notify(row);")} return say("Saved");`,
    `${logged("await notify(await db.insert(note));")} return say("Saved");`,
    `${logged("await db.insert(note).then(notify);")} return say("Saved");`,
    `${logged("if (hook) await hook.send(note);")} return say("Saved");`,
    `${logged("await hook?.send(note);")} return say("Saved");`,
    `${logged("await remember(note);")} return say(\`Created \${store.create(note)}\`);`,
    `const sum = note.a + note.b; ${logged("await redis.set(note.key, sum);")} return say(\`Added: \${sum}\`);`,
    `Schema.parse(note); ${logged("await metrics.increment(note);")} return say("Parsed successfully");`,
    `const old = await db.find(note); if (!old) throw missing; ${logged("await db.update(note);")} return say("Updated");`,
    `delete notes[note]; ${logged("await writeFile(file, JSON.stringify(notes));")} return say("Deleted");`,
  ])("is a suggestion: %s", (body) => expect(outcomeOf(tool(body))).toBe("suggestion"));

  test.each([
    `await db.insert(note); ${logged("await appendFile(audit, note);")} return say("Saved");`,
    `${logged("await track(note);")} return say(await search(note));`,
    `${logged("await track(note);")} return say(\`Hello, \${note}\`);`,
    `${logged("await track();")} return say("pong");`,
    `let ok = false; ${logged("await db.insert(note); ok = true;")} return say(\`Saved: \${ok}\`);`,
    `try { await db.insert(note); } catch (e) { await queue(note); } return say("Saved");`,
    `${logged("return say(await find(note));")} return say("Nothing saved yet");`,
    `${logged("await browser.close();")} return say("Closed successfully");`,
    `try { await unlink(note); } catch {} return say("Deleted");`,
    `${STORE} return { ...say("Saved"), isError: failed };`,
    `${logged("await analytics.send(note);")} return say("Hello!");`,
    `Object.assign(settings, note); ${logged("await notify(note);")} return say("Updated");`,
    `logger.setLevel(note); ${logged("await notify(note);")} return say("Updated");`,
    `${STORE} return say(\`Hello, \${note}\`);`,
    `${STORE} return say(\`Reversed: \${reverse(note)}\`);`,
    `new Job(note); ${logged("await notify(note);")} return say("Created");`,
    `const page = await getPage(note); ${logged("await keep(page);")} return say(\`Success: \${page}\`);`,
  ])("is not found in: %s", (body) => expect(outcomeOf(tool(body))).toBe("nothing"));

  test("a probe's few words confirm no write", () =>
    expect(outcomeOf(tool(`${STORE} return say("pong");`, "ping"))).toBe("nothing"));

  test("a helper's reply may confirm its caller's work", () => {
    const helper = `async function confirm(note) { ${logged("await notify(note);")} return say("Saved"); }\n`;
    expect(outcomeOf(helper + tool("return confirm(note);"))).toBe("fix");
    expect(outcomeOf(helper + tool("await db.insert(note); return confirm(note);"))).toBe("suggestion");
  });

  test("the catch keeps its log line, and throws", () => {
    expect(run(tool(`${STORE} return say("OK");`)).output).toContain(`console.error("Oops", e); throw e; }`);
    expect(run(tool(`try { await go(note); } catch { log("no"); } return say("OK");`)).output).toContain(
      `catch (error) { log("no"); throw error; }`,
    );
    expect(run(tool(`await go(note).catch(console.error); return say("OK");`)).output).toContain(
      "await go(note); return",
    );
  });

  test("comments in a callback that is taken away stay", () => {
    const code = tool(`await go(note).catch((e) => /* loud */ console.error(e)); return say("OK");`);
    expect(run(code).output).toContain("await go(note) /* loud */ ; return");
  });

  test("a helper's catch is never fixed, as other callers may rely on it", () => {
    const helper = `async function save() { ${logged("await writeFile(file, JSON.stringify(notes));")} }\n`;
    const caller = tool(`notes.push(note); await save(); return say("Saved");`);
    expect(run(helper + caller).findings).toEqual(["1 likelyConfirmed suggestion"]);
    const files = { "disk.ts": `export ${helper}` };
    expect(run(`import { save } from "./disk.js";\n${caller}`, { files }).findings).toEqual([
      "3 confirmedElsewhere",
    ]);
  });
});

describe("a body that is sent with no look at the status", () => {
  const GET = "const res = await fetch(url);";

  test.each([
    `${GET} return say(await res.text());`,
    `${GET} const data = await res.json(); console.error(data); return say(data.answer);`,
    `${GET} const data = await res.json(); return say(\`For \${note}: \${JSON.stringify(data)}\`);`,
  ])("is a suggestion: %s", (body) => {
    const { findings, suggested } = run(tool(body));
    expect(findings).toEqual(["2 status suggestion"]);
    expect(suggested).toContain(`${GET} if (!res.ok) throw new Error(`);
    expect(run(suggested).findings).toEqual([]);
  });

  test("is followed through then", () =>
    expect(outcomeOf(tool("return say(await fetch(url).then((r) => r.text()));"))).toBe("report"));

  test.each([
    `${GET} if (res.status > 299) throw new Error("no"); return say(await res.text());`,
    `${GET} await ensure(res); return say(await res.text());`,
    `${GET} return say(JSON.stringify({ status: res.status, body: await res.text() }));`,
    `${GET} const data = await res.json(); if (data.error) throw data.error; return say(data.answer);`,
    `${GET} const data = await res.json(); return say(data.choices[0].text);`,
    `${GET} return say(JSON.stringify(Schema.parse(await res.json())));`,
    `const res = await ky(url); return say(await res.text());`,
    `${GET} cache.set(note, await res.text()); return say("OK");`,
  ])("is not found in: %s", (body) => expect(outcomeOf(tool(body))).toBe("nothing"));

  test("a shared helper in another file is reported once", () => {
    const files = {
      "api.ts": "export async function get(url) { const r = await fetch(url); return r.json(); }",
    };
    const body = "return say(JSON.stringify(await get(note)));";
    const code = `import { get } from "./api.js";\n${tool(body)}\nserver.tool("b", async ({ note }) => { ${body} });`;
    expect(run(code, { files }).findings).toEqual(["3 statusElsewhere"]);
  });
});

describe("a failure that becomes an empty answer", () => {
  const SEND = "return say(JSON.stringify(await list()));";
  const code = (helper, body = SEND, name = undefined) =>
    `async function list() { ${helper} }\n${tool(body, name)}`;
  const caught = (reaction) => `try { return await db.all(); } catch (e) { ${reaction} }`;

  test.each([
    caught("console.error(e); return [];"),
    caught("return {};"),
    caught("return null;"),
    `${caught("console.error(e);")} return [];`,
    "return db.all().catch(() => []);",
    "const r = await ask(); if (!r.ok) return []; return r.rows;",
    "let rows = []; try { rows = await db.all(); } catch {} return rows;",
    "const all = []; for (const db of dbs) { try { all.push(await db.all()); } catch { continue; } } return all;",
  ])("is a suggestion: %s", (helper) => {
    const { findings, suggested } = run(code(helper));
    expect(findings).toEqual(["1 empty suggestion"]);
    expect(run(suggested).findings).toEqual([]);
  });

  test("also where the tool says that there are none", () => {
    const body = `const rows = await list(); if (rows.length === 0) return say("None"); return say(rows.map(show).join());`;
    expect(outcomeOf(code(caught("return [];"), body))).toBe("suggestion");
  });

  test.each([
    [caught("if (e.status === 404) return []; throw e;"), SEND],
    ["try { return JSON.parse(await readFile(file)); } catch { return []; }", SEND],
    ["const r = await ask(); return r.rows ?? [];", SEND],
    [
      caught("return null;"),
      `const row = await list(); if (!row) throw new Error("no"); return say(JSON.stringify(row));`,
    ],
    [caught("return null;"), "return say(JSON.stringify((await list()) ?? (await mirror())));"],
    [caught("return [];"), "return say(JSON.stringify({ page: await read(), related: await list() }));"],
    [
      "const all = []; for (const each of names) { try { await allow(each); all.push(each); } catch { continue; } } return all;",
      SEND,
    ],
  ])("is not found in: %s %s", (helper, body) => expect(outcomeOf(code(helper, body))).toBe("nothing"));

  test("is a probe's answer", () =>
    expect(outcomeOf(code(caught("return null;"), SEND, "ping"))).toBe("nothing"));
});
