import { expect, test } from "vitest";
import { unknownChange } from "../support/oracle.js";
import { runCheck } from "../support/run-check.js";

const SERVER = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js"; const make = () => new McpServer({});\n`;
const route = (body) =>
  `async function route(req, res) { const id = req.headers["mcp-session-id"]; ${body} }`;
const run = (code) => runCheck("require-session-404", SERVER + code, { name: "server.js" });

test.each([
  [`if (!id || !all[id]) return res.status(400).end();`, "id ? 404 : 400"],
  [`if (!id) return res.status(400); if (!all.has(id)) return res.writeHead(400);`, "404"],
  [
    `if (id && id in all) use(); else if (!id && isInitializeRequest(req.body)) open(); else res.statusCode = 400;`,
    "id ? 404 : 400",
  ],
  [
    `let t = all.get(id); if (!t && !id && isInitializeRequest(body)) t = open(); if (!t) return res.status(400);`,
    "id ? 404 : 400",
  ],
  [
    `const t = id ? all.get(id) : undefined; if (t) return use(t); return new Response("", { status: 400 });`,
    "id ? 404 : 400",
  ],
  [
    `if (req.method === "GET") { if (all.get(id)?.transport === undefined) return c.json({}, 400); }`,
    "id ? 404 : 400",
  ],
  [
    `if (!all.has(id)) { if (req.body.method !== "initialize") return res.sendStatus(400); }`,
    "id ? 404 : 400",
  ],
])("fixes %s", (body, status) => {
  const at = body.lastIndexOf("400");
  const { output } = run(route(body));
  expect(output).toBe(SERVER + route(body.slice(0, at) + status + body.slice(at + 3)));
  expect(unknownChange("server.js", SERVER + route(body), output)).toBeUndefined();
});

test("once fixed, only a request with an unknown id gets another status", async () => {
  const code = route("if (!id || !all[id]) return res.status(400); return res.status(200);");
  const statusesOf = (text) => {
    const answer = new Function("all", `return ${text}`)({ known: {} });
    return Promise.all(
      [undefined, "lost", "known"].map((id) =>
        answer({ headers: { "mcp-session-id": id } }, { status: Number }),
      ),
    );
  };
  expect(await statusesOf(code)).toEqual([400, 400, 200]);
  expect(await statusesOf(run(code).output.slice(SERVER.length))).toEqual([400, 404, 200]);
});

test("follows the id through a constant and a helper, and suggests the edit for a helper's status", () => {
  const code = `const HEADER = "Mcp-Session-Id"; const idOf = (req) => req.get(HEADER) ?? undefined;
function route(req, res) { const key = idOf(req); if (!all.get(key)) return refuse(res, 400); }`;
  expect(run(code).findings).toEqual(["3 lost suggestion"]);
});

test.each([
  ["fix", "function send(res, code) { res.writeHead(code).end(); }"],
  ["fix", "function send(res, code: number) { res.statusCode = code; }"],
  ["suggestion", "function send(res, code: 400 | 500) { res.writeHead(code).end(); }"],
  ["suggestion", "function send(res, code) { res.writeHead(code).end(REASONS[code]); }"],
])("a %s for a status that goes to %s", (outcome, helper) => {
  const code = SERVER + helper + route("if (!all[id]) return send(res, 400);");
  expect(runCheck("require-session-404", code).findings).toEqual([`2 lost ${outcome}`]);
});

test.each([
  `if (!id) return res.status(400); if (!all[id]) return res.status(404);`,
  `if (id && !all[id]) return res.status(404); if (!all[id]) return res.status(400);`,
  `if (!all[id]) return res.status(id ? 404 : 400);`,
  `if (!all[id]) { if (!req.query.key) return res.status(400); open(); }`,
  `if (all[id]) return use(); try { open(); } catch { res.status(400); }`,
  `const t = all[id]; if (t && !(t instanceof Streamable)) return res.status(400);`,
  `let t = all[id]; if (!t) t = await restore(id); if (!t) return res.status(400);`,
  `if (!all[req.query.sessionId]) return res.status(400);`,
])("accepts %s", (body) => expect(run(route(body)).findings).toEqual([]));
