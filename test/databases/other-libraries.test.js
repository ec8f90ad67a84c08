// Browsers, IMAP and SSH: the real libraries, against Chromium and servers on loopback.
import { ImapFlow } from "imapflow";
import { once } from "node:events";
import net from "node:net";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";
import ssh2 from "ssh2";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { reconnecting } from "../../runtime/index.ts";
import { errorOf, inCall, next } from "../reconnect/calls.js";
import { startProxy } from "../support/tcp-proxy.js";

vi.hoisted(() => (process.env.MCP_HARDEN_LOG = "off"));

async function behindProxy(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy = await startProxy(server.address().port);
  onTestFinished(() => proxy.close().then(() => server.close()));
  return proxy;
}

// No name resolves, so the browser reaches nothing outside this machine.
const LAUNCH = {
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  args: ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"],
};

describe.each([
  ["Playwright", () => chromium.launch(LAUNCH)],
  ["Puppeteer", () => puppeteer.launch(LAUNCH)],
])("%s", (_, launch) => {
  test("a closed browser is told of once, to the call that was using it or the next, and then replaced", async () => {
    const made = [];
    const browser = await reconnecting(async () => made[made.push(await launch()) - 1]);
    onTestFinished(() => browser.close());
    const add = async () => (await browser.newPage()).evaluate("1 + 1");
    const crash = () => Promise.all([next(browser, "disconnected"), made.at(-1).close()]);

    expect(await inCall(add)).toBe(2);
    await crash();
    expect(await errorOf(() => add().catch(() => "ignored"))).toContain("is gone");
    expect(await inCall(add)).toBe(2);

    expect(
      await errorOf(() =>
        add()
          .then(crash)
          .then(() => "partial"),
      ),
    ).toContain("is gone");
    expect([await inCall(add), made.length]).toEqual([2, 3]);
  });
});

describe("imapflow", () => {
  function answer(socket, line) {
    const [tag, command] = line.split(" ");
    const data = {
      CAPABILITY: "* CAPABILITY IMAP4rev1\r\n",
      LIST: '* LIST () "/" "INBOX"\r\n',
      STATUS: '* STATUS "INBOX" (MESSAGES 3)\r\n',
      SELECT: "* 3 EXISTS\r\n",
    };
    socket.write(`${data[command] ?? ""}${tag} OK done\r\n`);
  }

  async function connect() {
    const server = net.createServer((socket) => {
      socket.on("error", () => {}).write("* OK ready\r\n");
      socket.on("data", (data) =>
        String(data)
          .trim()
          .split("\r\n")
          .forEach((line) => answer(socket, line)),
      );
    });
    const proxy = await behindProxy(server);
    const auth = { user: "fake-user", pass: "fake-password" };
    const mail = reconnecting(
      () => new ImapFlow({ host: "127.0.0.1", port: proxy.port, secure: false, logger: false, auth }),
    );
    await mail.connect();
    onTestFinished(() => mail.close());
    const count = async () => (await mail.status("INBOX", { messages: true })).messages;
    return {
      mail,
      proxy,
      count,
      reset: () => Promise.all([next(mail, "close"), proxy.cut({ reset: true })]),
    };
  }

  test("an idle reset costs nothing", async () => {
    const { mail, count, reset } = await connect();
    await inCall(count);
    await reset();
    expect([mail.usable, await inCall(count), mail.usable]).toEqual([false, 3, true]);
  });

  test("the loss of a selected mailbox is told", async () => {
    const { mail, count, reset } = await connect();
    await inCall(async () => (await mail.getMailboxLock("INBOX")).release());
    await reset();
    expect([await errorOf(count), await errorOf(count)]).toEqual([
      expect.stringContaining("is gone"),
      undefined,
    ]);
  });

  test("a command that is cut off is no success, though the library gives no error", async () => {
    const { proxy, count } = await connect();
    void proxy.cutAfter("STATUS");
    expect(await errorOf(count)).toContain("was lost");
  });
});

describe("ssh2", () => {
  async function connect() {
    const commands = [];
    const hostKeys = [ssh2.utils.generateKeyPairSync("ecdsa", { bits: 256 }).private];
    function serve(accept, _reject, { command }) {
      const stream = accept();
      commands.push(command);
      stream.write("one");
      if (command !== "hang") stream.end("two");
    }
    const server = new ssh2.Server({ hostKeys }, (peer) =>
      peer
        .on("error", () => {})
        .on("authentication", (request) => request.accept())
        .on("session", (accept) => accept().on("exec", serve)),
    );
    const proxy = await behindProxy(server);
    const link = reconnecting(() => new ssh2.Client());
    await next(link.connect({ host: "127.0.0.1", port: proxy.port, username: "fake-user" }), "ready");
    onTestFinished(() => link.end());
    const run = (command) =>
      new Promise((resolve, reject) =>
        link.exec(command, (error, stream) => {
          let output = "";
          if (error) reject(error);
          else stream.on("data", (data) => (output += data)).on("close", () => resolve(output));
        }),
      );
    return { link, proxy, commands, run };
  }

  test("a command fails in an outage, and runs once after it", async () => {
    const { link, proxy, commands, run } = await connect();
    await inCall(() => run("first"));
    await Promise.all([next(link, "close"), proxy.refuse()]);
    expect(await errorOf(() => run("lost"))).toMatch(/connect/i);
    proxy.restore();
    expect([await inCall(() => run("second")), commands]).toEqual(["onetwo", ["first", "second"]]);
  });

  test("output that is cut short is no success", async () => {
    const { proxy, commands, run } = await connect();
    const reply = errorOf(() => run("hang"));
    await expect.poll(() => commands).toEqual(["hang"]);
    await proxy.cut({ reset: true });
    expect(await reply).toContain("was lost");
  });
});
