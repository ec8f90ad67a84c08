import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { reconnecting } from "../../runtime/index.ts";
import { errorOf } from "./calls.js";
import { startProxy } from "../support/tcp-proxy.js";

vi.hoisted(() => (process.env.MCP_HARDEN_LOG = "off"));

const eventually = (read) => expect.poll(read, { timeout: 60_000 });

async function connectToEcho(options) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  const received = [];
  server.on("connection", (peer) =>
    peer
      .on("error", () => {})
      .on("message", (data) => {
        received.push(String(data));
        peer.send(String(data));
      }),
  );
  await once(server, "listening");
  const proxy = await startProxy(server.address().port);
  onTestFinished(() => proxy.close().then(() => server.close()));
  const socket = reconnecting(() => new WebSocket(`ws://127.0.0.1:${proxy.port}`), options);
  await once(socket, "open");
  async function cut(how = proxy.cut) {
    await Promise.all([new Promise((resolve) => socket.once("close", resolve)), how()]);
  }
  const send = (message) =>
    new Promise((resolve, reject) => socket.send(message, (error) => (error ? reject(error) : resolve())));
  return { socket, proxy, received, cut, send };
}

test("20 sends after a cut open one socket, and arrive in order after the greeting", async () => {
  const { socket, proxy, received, cut } = await connectToEcho();
  socket.on("open", () => socket.readyState === WebSocket.OPEN && socket.send("hello"));
  await cut();
  const messages = Array.from({ length: 20 }, (_, index) => String(index));
  for (const message of messages) socket.send(message);
  await eventually(() => received).toEqual(["hello", ...messages]);
  expect(proxy.opened).toBe(2);
});

test("every kind of listener hears the new socket", async () => {
  const { socket, cut, send } = await connectToEcho();
  const heard = [];
  socket.on("message", (data) => heard.push(`on ${data}`));
  socket.addEventListener("message", ({ data }) => heard.push(`addEventListener ${data}`));
  socket.onmessage = ({ data }) => heard.push(`onmessage ${data}`);
  await cut();
  socket.once("message", (data) => heard.push(`once ${data}`));
  await send("a");
  await eventually(() => heard).toEqual(["on a", "addEventListener a", "onmessage a", "once a"]);
  expect(socket).toBeInstanceOf(WebSocket);
  expect(socket.readyState).toBe(WebSocket.OPEN);
});

test("a send in an outage fails and is not delivered later", async () => {
  const { proxy, received, cut, send } = await connectToEcho();
  await cut(proxy.refuse);
  await expect(send("lost")).rejects.toThrow(/ECONNRESET|socket hang up/);
  proxy.restore();
  await send("found");
  await eventually(() => received).toEqual(["found"]);
});

test("a call hears of a message with no callback that could not be sent", async () => {
  const { socket, proxy, cut } = await connectToEcho();
  await cut(proxy.refuse);
  const work = () => (
    socket.send("lost"),
    socket.send("too", () => {}),
    new Promise((done) => socket.ping(done))
  );
  expect(await errorOf(work)).toContain("a message could not be sent");
});

test("a socket behind a test of its state comes back, and the loss is told first", async () => {
  const { socket, proxy, received, cut } = await connectToEcho();
  async function ask(question) {
    if (socket.readyState !== WebSocket.OPEN) throw new Error("No luck");
    socket.send(question);
    await once(socket, "message");
  }
  await errorOf(() => ask("first"));
  await cut(proxy.refuse);
  expect(await errorOf(() => ask("down"))).toMatch(/No luck[^]*may have been made/);
  proxy.restore();
  await eventually(() => socket.readyState).toBe(WebSocket.OPEN);
  expect(await errorOf(() => ask("refused"))).toContain("is gone");
  expect([await errorOf(() => ask("second")), received]).toEqual([undefined, ["first", "second"]]);
});

test("a heartbeat with no callback survives an outage, and reopens the socket after it", async () => {
  const { socket, proxy, cut, send } = await connectToEcho();
  const unhandled = vi.fn();
  process.on("unhandledRejection", unhandled);
  onTestFinished(() => process.off("unhandledRejection", unhandled));
  await cut(proxy.refuse);
  socket.ping();
  await expect(send("lost")).rejects.toThrow();
  proxy.restore();
  socket.ping();
  await eventually(() => socket.readyState).toBe(WebSocket.OPEN);
  expect(unhandled).not.toHaveBeenCalled();
});

test("a handshake that gets no answer is given up and closed", async () => {
  const { proxy, cut, send } = await connectToEcho({ timeoutMs: 200 });
  await cut();
  proxy.blackHole({ newOnesToo: true });
  await expect(send("lost")).rejects.toThrow("took more than 200 ms");
  await eventually(() => proxy.open).toBe(0);
});

test("stays closed once its author has closed it", async () => {
  const { socket, proxy, cut, send } = await connectToEcho();
  await cut(() => socket.close());
  await expect(send("late")).rejects.toThrow("WebSocket is not open");
  expect(proxy.opened).toBe(1);
});
