// Calls that make several requests, or that fail for a reason of their own.
import { once } from "node:events";
import fs from "node:fs/promises";
import http from "node:http";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { InvalidArgumentError } from "../../runtime/index.ts";
import { serveTool, text } from "../runtime/in-memory.js";
import { reworded, swallowed } from "./authors.js";
import { send } from "./clients.js";
import { outcomeOf } from "./outcome.js";
import { answer, hang, ok, refusingUrl, reset, startService } from "./service.js";

const ROUTES = {
  "/ok": ok,
  "/oauth/token": ok,
  "/down": answer(503),
  "/missing": answer(404),
  "/reset": reset,
  "/hang": hang,
  "/moved": answer(307, { location: "/down" }),
  "/page": (response) => response.writeHead(502).end("<html>"),
};

/** Requests each of `paths` in turn, heeds no failure, and ends with `finish`. */
async function outcomeAfter(paths, finish, settings) {
  const { url } = await startService(ROUTES);
  return outcomeOf(async () => {
    for (const path of paths)
      await fetch(url + path, { method: "POST" }).then((response) => response.text(), String);
    return finish(url);
  }, settings);
}

const refusal = () => ({ ...text("The order is locked."), isError: true });
const success = () => text("[]");

describe.each(["/down", "/reset"])("a handled failure of %s", (path) => {
  test.each([
    ["a bug", () => undefined.total, "internal"],
    [
      "a wrong argument",
      () => Promise.reject(new InvalidArgumentError("id", "an order")),
      "invalid_argument",
    ],
    ["a missing file", () => fs.readFile("absent.csv"), "rejected"],
    ["a later 404", (url) => fetch(`${url}/missing`).then(refusal), "rejected"],
    ["a refusal after a later success", (url) => fetch(`${url}/ok`).then(refusal), "rejected"],
  ])("does not explain %s", async (_case, finish, kind) => {
    expect(await outcomeAfter([path], finish)).toMatchObject({ kind, line: { upstream: { failed: 1 } } });
  });
});

test("an error page that is parsed as JSON is no bug", async () => {
  const outcome = await outcomeAfter([], async (url) => (await fetch(`${url}/page`)).json());
  expect(outcome).toMatchObject({ kind: "connection", line: { error: { status: 502 } } });
});

test.each([
  [["/ok", "/missing"], true],
  [["/oauth/token", "/missing"], false],
])("a refusal after writes to %j warns: %s", async (paths, warns) => {
  expect(await outcomeAfter(paths, refusal)).toMatchObject({ kind: "rejected", warns });
});

test.each([
  [
    "an unchecked status",
    ["/down"],
    "the only request that this call made to another service failed (HTTP 503)",
  ],
  ["a token, then a failure", ["/oauth/token", "/down"], "the only request"],
  ["a redirect to a failure", ["/moved"], "the only request"],
  ["two failures", ["/reset", "/down"], "every request"],
  ["more failures than are kept", Array(120).fill("/down"), "every request"],
])("%s gets the note", async (_case, paths, words) => {
  expect((await outcomeAfter(paths, success)).text).toContain(words);
});

test.each([
  ["a working mirror", ["/down", "/ok"]],
  ["a failed extra", ["/ok", "/down"]],
  ["a 404", ["/missing"]],
  ["a token alone", ["/oauth/token"]],
  ["one success among many failures", ["/ok", ...Array(120).fill("/down")]],
  ["notes: false on the tool", ["/down"], { options: { notes: false } }],
  ["notes: false on the server", ["/down"], { serverOptions: { notes: false } }],
])("%s gets no note", async (_case, paths, settings) => {
  const { reply, line } = await outcomeAfter(paths, success, settings);
  expect(reply).toEqual(success());
  expect(line.upstream.sent).toBe(paths.length);
  // The log tells a note that was held back from one that was never due.
  expect(line.upstream.noted).toBe(settings && false);
});

test.each([
  ["fetch", async (url) => (await fetch(url)).body.cancel()],
  ["a destroyed response", (url) => dropBody(url, (_request, response) => response.destroy())],
  ["a destroyed request", (url) => dropBody(url, (request) => request.destroy())],
])("a body that the handler drops, as with %s, is no failure", async (_case, drop) => {
  const { url } = await startService((response) => response.write("endless"));
  expect(await outcomeOf(swallowed(() => drop(url)))).toMatchObject({
    text: "saved",
    line: { upstream: { sent: 1, failed: 0 } },
  });
});

function dropBody(url, destroy) {
  const request = http.get(url, (response) => destroy(request, response));
  return once(request, "close");
}

test("a timeout stays one when the handler has more to do before it fails", async () => {
  const { url } = await startService(hang);
  const work = () => send("node-fetch 2", url, { timeout: 50 }).finally(() => setTimeout(50));
  expect(await outcomeOf(reworded(work))).toMatchObject({ kind: "timeout" });
});

describe.each(["fetch", "axios", "node-fetch 2"])("with %s", (client) => {
  test("a request that is left to run is no failure", async () => {
    const { url, requests } = await startService(hang);
    const leaving = (finish) => async () => {
      const sent = requests.length;
      send(client, url).catch(String);
      await vi.waitUntil(() => requests.length > sent, { timeout: 60_000, interval: 5 });
      return finish();
    };
    expect(await outcomeOf(leaving(success))).toMatchObject({ noted: false });
    expect(await outcomeOf(leaving(refusal))).toMatchObject({ kind: "rejected" });
  });

  test("a mirror that works after a refused connection or a timeout gets no note", async () => {
    const mirror = await startService(ok);
    for (const url of [await refusingUrl(), (await startService(hang)).url]) {
      const work = () => send(client, url, { timeout: 50 }).catch(() => send(client, mirror.url));
      expect(await outcomeOf(swallowed(work))).toMatchObject({ text: "saved" });
      const refused = reworded(() => work().then(() => Promise.reject(new Error("Locked"))));
      expect(await outcomeOf(refused)).toMatchObject({ kind: "rejected" });
    }
  });

  test("slow and cancelled calls say what they wait for", async () => {
    const arrival = {};
    const arrived = new Promise((resolve) => (arrival.resolve = resolve));
    const { url } = await startService(arrival.resolve);
    const { call, events } = await serveTool(() => send(client, url, { timeout: 600_000 }));
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());

    const controller = new AbortController();
    const calling = call({}, { signal: controller.signal }).catch(String);
    await arrived;
    vi.advanceTimersByTime(31_000);
    vi.useRealTimers();
    controller.abort();
    await calling;
    await vi.waitUntil(() => events.length === 2, { timeout: 60_000, interval: 5 });
    const upstream = { sent: 1, failed: 0, waitingFor: { method: "POST", host: "127.0.0.1" } };
    expect(events).toMatchObject([
      { event: "slow_call", upstream },
      { outcome: "cancelled", upstream },
    ]);
  });
});
