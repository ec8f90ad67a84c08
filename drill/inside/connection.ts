// One fake connection: a real net.Socket with no system socket behind it, and the peer at its other end.
import type net from "node:net";
import { constants } from "node:os";
import type { Frame } from "../protocol.ts";
import { Timer } from "./clock.ts";
import { conditions, reportFailure } from "./conditions.ts";
import { report } from "./control.ts";
import { currentFrames } from "./frames.ts";
import { failedResponse, healthyResponse, readRequest, tokenResponse, type Request } from "./http-peer.ts";
import { isMongoMessage, mongoAnswer } from "./mongodb-peer.ts";
import { MYSQL_GREETING, mysqlAnswer } from "./mysql-peer.ts";
import { isPostgresStart, postgresAnswer } from "./postgres-peer.ts";
import { redisAnswer } from "./redis-peer.ts";

/** Reserved for documentation, so no real host has it. */
export const FAKE_ADDRESS = "192.0.2.1";
const LATENCY_MS = 5;

export interface Target {
  readonly host?: string;
  readonly port?: number;
  readonly path?: string | null;
  readonly timeout?: number;
  /** An open socket on which to start TLS. */
  readonly socket?: net.Socket;
  readonly isSecure?: boolean;
  readonly isFetch?: boolean;
}

const hanging = new Set<Connection>();
const connections = new WeakMap<net.Socket, Connection>();

export let hasUsedDatabase = false;
export const isAnyHanging = (): boolean => hanging.size > 0;

export function breakHangingConnections(): void {
  for (const connection of hanging) connection.fail("ECONNRESET");
}

export class Connection {
  readonly #socket: net.Socket;
  readonly #target: Target;
  #frames: readonly Frame[];
  #received: Buffer[] = [];
  #isMute = false;
  /** Answers the protocol that the first bytes showed, where that is not HTTP. */
  #answer?: (bytes: Buffer) => Buffer;
  #hasSpoken = false;
  #turn?: Timer;
  #idleTimer?: Timer;

  static open(socket: net.Socket, target: Target, frames: readonly Frame[]): void {
    connections.set(socket, new Connection(socket, target, frames));
  }

  private constructor(socket: net.Socket, target: Target, frames: readonly Frame[]) {
    this.#socket = socket;
    this.#target = target;
    this.#frames = frames;
    const plain = target.socket && connections.get(target.socket);
    if (plain) this.#answer = plain.#answer;
    this.#takeOverSocket();
    report({ kind: "touched" });
    this.#turn = new Timer(() => this.#connect(), LATENCY_MS);
  }

  fail(code: "ECONNREFUSED" | "ECONNRESET"): void {
    const { port, path } = this.#target;
    const [syscall, place] =
      code === "ECONNRESET" ? ["read", ""] : ["connect", ` ${path || `${FAKE_ADDRESS}:${port}`}`];
    const error = new Error(`${syscall} ${code}${place}`);
    error.stack = String(error);
    this.#socket.destroy(Object.assign(error, { errno: -constants.errno[code], code, syscall }));
  }

  #takeOverSocket(): void {
    const socket = this.#socket;
    // A destroyed socket may be connected again.
    if (socket.destroyed) (socket as unknown as { _undestroy(): void })._undestroy();
    const overrides = {
      connecting: true,
      pending: false,
      remoteAddress: FAKE_ADDRESS,
      remotePort: this.#target.port,
      ref: () => socket,
      unref: () => socket,
      _read() {},
      _writev: null,
      _write: (chunk: string | Buffer, encoding: BufferEncoding, done: () => void) => {
        this.#receive(typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk);
        done();
      },
      _final: (done: () => void) => {
        done();
        new Timer(() => hanging.has(this) || socket.push(null), 3 * LATENCY_MS);
      },
      setTimeout: (timeout: number, callback?: () => void) => {
        this.#idleTimer?.close();
        if (timeout) this.#idleTimer = new Timer(() => socket.emit("timeout"), timeout);
        if (callback) socket[timeout ? "once" : "off"]("timeout", callback);
        return Object.assign(socket, { timeout });
      },
      ...(this.#target.isSecure && {
        encrypted: true,
        authorized: true,
        alpnProtocol: false,
        getPeerCertificate: () => ({}),
        getSession() {},
        isSessionReused: () => false,
      }),
    };
    Object.defineProperties(socket, Object.getOwnPropertyDescriptors(overrides));
    socket.setTimeout(this.#target.timeout ?? socket.timeout ?? 0);
    socket.once("close", () => {
      hanging.delete(this);
      this.#turn?.close();
      this.#idleTimer?.close();
    });
  }

  #connect(): void {
    const socket = this.#socket;
    // An HTTP request is refused only once it has been read, because a token request is let through.
    const isHttp = this.#target.isFetch || "_httpMessage" in socket;
    if (conditions.fault === "refused" && !isHttp) {
      reportFailure(this.#frames);
      return this.fail("ECONNREFUSED");
    }
    Object.assign(socket, { connecting: false });
    this.#turn = new Timer(() => this.#respond(isHttp), LATENCY_MS);
    for (const event of ["connect", "ready"]) socket.emit(event);
    if (this.#target.isSecure) for (const event of ["secure", "secureConnect"]) socket.emit(event);
    socket.read(0);
  }

  #receive(bytes: Buffer): void {
    this.#received.push(bytes);
    this.#idleTimer?.refresh();
    if (this.#turn) return;
    // On a connection that was already open, this write is the request.
    this.#frames = [...currentFrames(), ...this.#frames].slice(0, 200);
    report({ kind: "touched" });
    this.#turn = new Timer(() => this.#respond(false), LATENCY_MS);
  }

  /** The clock moves only when the server is idle, so by now it has written all that it is going to. */
  #respond(isHttp: boolean): void {
    this.#turn = undefined;
    const bytes = Buffer.concat(this.#received.splice(0));
    if (this.#isMute || (isHttp && bytes.length === 0)) return;
    const request = this.#hasSpoken ? undefined : readRequest(bytes);
    const token = request && !conditions.failTokens && tokenResponse(request);
    const { fault } = conditions;
    const isLogin = !request && this.#isLogin(bytes);
    this.#hasSpoken = true;
    if (token) {
      report({ kind: "answered", isToken: true });
      this.#finish(token);
    } else if (isLogin && conditions.allowLogins) this.#respondAsDatabase(bytes);
    else if (fault === "refused" || fault === "reset" || fault === "hang") {
      reportFailure(this.#frames, isLogin);
      this.#isMute = true;
      if (fault === "hang") hanging.add(this);
      else this.fail(fault === "refused" && request ? "ECONNREFUSED" : "ECONNRESET");
    } else if (request) this.#respondToHttp(request);
    else this.#respondAsDatabase(bytes);
  }

  /** A MySQL client waits for a greeting, and numbers its login packets from 1. A query's number is 0. */
  #isLogin(bytes: Buffer): boolean {
    if (this.#answer === mysqlAnswer) return Boolean(bytes[3]);
    return (!this.#answer && bytes.length === 0) || isPostgresStart(bytes);
  }

  #respondToHttp(request: Request): void {
    const failure = failedResponse(request, conditions.fault);
    if (failure) reportFailure(this.#frames);
    else report({ kind: "answered" });
    const response = failure ?? healthyResponse(request);
    if (response.startsWith("HTTP/1.1 101")) this.#socket.push(response);
    else this.#finish(response);
  }

  #finish(response: string): void {
    this.#isMute = true;
    this.#socket.push(Buffer.from(response));
    this.#socket.push(null);
  }

  #respondAsDatabase(bytes: Buffer): void {
    hasUsedDatabase = true;
    report({ kind: "answered" });
    // MySQL's clients are the ones that wait for the server to speak first.
    const isWaiting = !this.#answer && bytes.length === 0;
    this.#answer ??= isWaiting ? mysqlAnswer : peerFor(bytes);
    const answer = isWaiting ? MYSQL_GREETING : this.#answer(bytes);
    this.#idleTimer?.refresh();
    if (answer.length > 0) this.#socket.push(answer);
  }
}

function peerFor(firstBytes: Buffer): (bytes: Buffer) => Buffer {
  if (isPostgresStart(firstBytes)) return postgresAnswer();
  return isMongoMessage(firstBytes) ? mongoAnswer : redisAnswer;
}
