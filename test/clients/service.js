// A service on loopback, and the ways in which it fails.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { onTestFinished } from "vitest";

const JSON_TYPE = { "content-type": "application/json", "x-elastic-product": "Elasticsearch" };

export const answer =
  (status, headers = {}, body = { error: { message: "Not now" }, message: "Not now" }) =>
  (response) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(body));
export const ok = answer(200, {}, { ok: true });
export const hang = () => {};
export const reset = (response) => response.socket.destroy();
/** The request succeeds, and the connection closes halfway through the body. */
export const loseAnswer = (response) =>
  response.writeHead(200, JSON_TYPE).write('{"id":', () => response.socket.end());

/**
 * Serves until the test ends. Each request is read to its end, and then goes to `respond`, which is a
 * function or has one for each path. `requests` lists them as "POST /orders".
 */
export async function startService(respond) {
  const requests = [];
  const server = http.createServer((request, response) => {
    const [path] = request.url.split("?");
    request.resume().on("end", () => {
      requests.push(`${request.method} ${path}`);
      (respond[path] ?? respond)(response, request);
    });
  });
  // An idle connection must not close just as a client picks it up.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

/** The near end of a connection refuses others, and unlike a closed server's port cannot be taken meanwhile. */
export async function refusingUrl() {
  const { port } = new URL((await startService(hang)).url);
  const holder = net.connect({ port, host: "127.0.0.1", localAddress: "127.0.0.1" });
  onTestFinished(() => void holder.destroy());
  await once(holder, "connect");
  return `http://127.0.0.1:${holder.localPort}`;
}
