// Clients that the channels do not show, or that keep a request open: their errors' own fields give the kind.
import { promisify } from "node:util";
import * as grpc from "@grpc/grpc-js";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { thrown } from "./authors.js";
import { outcomeOf } from "./outcome.js";

const same = (bytes) => bytes;
const METHOD = "/shop.Orders/Save";

test.each([
  ["its deadline passes", () => {}, 100, "timeout"],
  ["its server shuts down", (server) => server.forceShutdown(), 60_000, "connection"],
  ["it is exhausted", (_, fail) => fail({ code: grpc.status.RESOURCE_EXHAUSTED }), 60_000, "rate_limit"],
  ["it is unauthenticated", (_, fail) => fail({ code: grpc.status.UNAUTHENTICATED }), 60_000, "auth"],
  ["it finds nothing", (_, fail) => fail({ code: grpc.status.NOT_FOUND }), 60_000, "rejected"],
])("grpc-js, when %s", async (_case, respond, ms, kind) => {
  const server = new grpc.Server();
  server.register(METHOD, (_call, fail) => respond(server, fail), same, same, "unary");
  const port = await promisify(server.bindAsync).call(
    server,
    "127.0.0.1:0",
    grpc.ServerCredentials.createInsecure(),
  );
  const client = new grpc.Client(`ipv4:127.0.0.1:${port}`, grpc.credentials.createInsecure());
  onTestFinished(() => (client.close(), server.forceShutdown()));

  const request = promisify(client.makeUnaryRequest).bind(client, METHOD, same, same, Buffer.from("1"));
  expect(await outcomeOf(thrown(() => request({ deadline: Date.now() + ms })))).toMatchObject({
    kind,
    warns: kind === "timeout" || kind === "connection",
  });
});

test.each([
  ["times out", () => {}, 50, "timeout"],
  ["closes", (server) => server.close(), 60_000, "connection"],
])("the client of MCP SDK 2, when the other server %s", async (_case, respond, timeout, kind) => {
  const info = { name: "other", version: "1.0.0" };
  const server = new McpServer(info);
  server.registerTool("save", {}, () => new Promise(() => respond(server)));
  const client = new Client(info);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());

  const handler = thrown(() => client.callTool({ name: "save" }, { timeout }));
  expect(await outcomeOf(handler)).toMatchObject({ kind, warns: true });
});
