import { once } from "node:events";
import { createServer } from "node:http";

const ORDERS = [
  { id: 1, status: "open", cents: "4200", email: "buyer@example.com" },
  { id: 2, status: "shipped", cents: "90071992547409930", email: "buyer@example.com" },
  { id: 3, status: "cancelled", cents: "150", email: "buyer@example.com" },
  { id: 4, status: "open", cents: "999" },
];

/** The HTTP API behind the example server, on loopback. Set its `trouble` to make it misbehave. */
export async function startShopApi() {
  const shop = { trouble: undefined, url: "", close: () => server.close() };
  const server = createServer((request, response) => {
    if (shop.trouble === "drops one connection") {
      shop.trouble = undefined;
      return request.socket.destroy();
    }
    if (shop.trouble === "shipping times out" && request.method === "POST")
      return response.writeHead(504).end();
    const id = Number(/^\/orders\/(\d+)/.exec(request.url)?.[1]);
    response.end(JSON.stringify(ORDERS.find((order) => order.id === id) ?? ORDERS));
  });
  // On a slow machine, closing an idle connection can cross a request, which would add a fault to the show.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  shop.url = `http://127.0.0.1:${server.address().port}`;
  return shop;
}
