import { once } from "node:events";
import http from "node:http";
import net from "node:net";

/** How the upstream can answer a request, which it has recorded by then. */
const ANSWERS = {
  ok: (response, { body = "fine" }) => response.end(body),
  overloaded: (response) => response.writeHead(503).end("Overloaded"),
  "rate limit": (response) => response.writeHead(429, { "retry-after": "60" }).end("Slow down"),
  "its own upstream refused": (response) => response.writeHead(500).end("The mailer gave ECONNREFUSED"),
  "redirect to a closed port": (response, { closedPort }) =>
    response.writeHead(303, { location: `http://127.0.0.1:${closedPort}/` }).end(),
  reset: (response) => response.socket.resetAndDestroy(),
};

export const HTTP_FAULTS = Object.keys(ANSWERS).filter((name) => name !== "ok");

/** A loopback HTTP service that records each request by its path, and answers as it was told to. */
export async function startUpstream() {
  const requests = [];
  const orders = new Map();
  const server = http.createServer(async ({ method, url }, response) => {
    const name = url.slice(1);
    const earlier = requests.filter((request) => request.name === name).length;
    const { fault, times = Infinity, body, after, discards } = orders.get(name) ?? {};
    const isFaulty = fault !== undefined && earlier < times;
    requests.push({ name, isStored: method === "POST" && !(isFaulty && discards) });
    await after;
    ANSWERS[isFaulty ? fault : "ok"](response, { body, closedPort: holder.localPort });
  });
  // A connection that closed for being idle would be a fault that nobody planned.
  Object.assign(server, { keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  // The near end of a connection is a port that refuses others, and that no other program can take.
  const holder = net.connect({ port, host: "127.0.0.1", localAddress: "127.0.0.1" }).on("error", () => {});
  await once(holder, "connect");

  return {
    url: `http://127.0.0.1:${port}`,
    /** The first `times` requests for a name get `fault`, and are stored unless it `discards` them. */
    prepare: (name, order) => orders.set(name, order),
    stored: () => requests.filter(({ isStored }) => isStored).map(({ name }) => name),
    requestsFor: (name) => requests.filter((request) => request.name === name).length,
    close() {
      holder.destroy();
      server.close().closeAllConnections();
    },
  };
}
