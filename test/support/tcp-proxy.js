import { once } from "node:events";
import net from "node:net";

/** A loopback proxy to `targetPort` that can fail in the ways a network does. */
export async function startProxy(targetPort) {
  const links = new Set();
  let opened = 0;
  let mode = "open";
  let trap;
  let hold;

  const server = net.createServer({ noDelay: true }, (near) => {
    opened++;
    near.on("error", () => {});
    if (mode === "refuse") return near.resetAndDestroy();
    const far = net.connect({ port: targetPort, host: "127.0.0.1", noDelay: true });
    const link = { near, far, silent: mode === "silent" };
    links.add(link);
    near.on("data", (data) => {
      if (link.silent) return;
      far.write(data);
      if (hold && data.includes(hold.text)) hold.begin(far);
      if (trap && data.includes(trap.text)) {
        link.onAnswer = trap.resolve;
        trap = undefined;
      }
    });
    far.on("data", (data) => {
      if (link.onAnswer) {
        near.destroy();
        link.onAnswer();
      } else if (!link.silent) near.write(data);
    });
    far.on("error", () => {});
    far.on("close", () => link.silent || near.end());
    near.on("close", () => {
      links.delete(link);
      far.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const proxy = {
    port: server.address().port,
    /** Connections that are open now. */
    get open() {
      return links.size;
    },
    /** Connections ever made. */
    get opened() {
      return opened;
    },
    /** Ends every connection, with a reset or in good order. */
    async cut({ reset = false } = {}) {
      const closed = [...links].map(({ near }) => new Promise((resolve) => near.on("close", resolve)));
      for (const { near } of links) {
        if (reset && !near.writableEnded) near.resetAndDestroy();
        else near.destroy();
      }
      await Promise.all(closed);
    },
    /** Lets the next request that holds `text` through, and cuts its connection in place of the answer. */
    cutAfter(text) {
      return new Promise((resolve) => (trap = { text, resolve }));
    },
    /** Lets the next request that holds `text` through, and keeps its connection's answers until `release`. */
    holdAfter(text) {
      let paused;
      const reached = new Promise((resolve) => {
        hold = { text, begin: (far) => resolve((paused ??= far.pause())) };
      });
      return { reached, release: () => void ((hold = undefined), paused?.resume()) };
    },
    /** Open connections swallow everything from now on; with `newOnesToo`, later ones also do. */
    blackHole({ newOnesToo = false } = {}) {
      for (const link of links) link.silent = true;
      if (newOnesToo) mode = "silent";
    },
    /** Cuts every connection and turns new ones away. */
    refuse() {
      mode = "refuse";
      return proxy.cut();
    },
    /** New connections work again. */
    restore() {
      mode = "open";
    },
    /** Listens again after `close`, on the same port. */
    async listen() {
      proxy.restore();
      await once(server.listen(proxy.port, "127.0.0.1"), "listening");
    },
    async close() {
      proxy.refuse();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return proxy;
}

export async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
