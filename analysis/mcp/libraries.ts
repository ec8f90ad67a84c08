import { specifiersIn } from "../imports.ts";
import { memoized } from "../maps.ts";
import type { SourceText } from "../source-file.ts";

/** Where a registering call takes its handler. `index` and `name` count arguments. */
export type HandlerPlace =
  /** An argument, with no `index` where overloads move it. With `inOptions`, `name` is an object that has one. */
  | { readonly at: "argument"; readonly index?: number; readonly name: number; readonly inOptions?: true }
  /** An argument, when the first one names the `tools/call` request. */
  | { readonly at: "request"; readonly index?: undefined }
  /** A property of an object, or of each object in an array. `nameKey` is the property with the tool's name. */
  | {
      readonly at: "property";
      readonly index: number;
      readonly key: string;
      readonly name?: number;
      readonly nameKey?: string;
    };

export interface RegisteringCall {
  /** The method or function's own name. */
  readonly callee: string;
  /** The `External` path of the object that it is a method of. Absent for a function. */
  readonly on?: RegExp;
  readonly handler: HandlerPlace;
  /** The wrapper must throw, because the library cannot take a failure as a returned value here. */
  readonly rethrow?: true;
  /**
   * Only this key of the second argument rules out an earlier overload. TypeScript notices too late for a
   * handler inside a call, and gives its parameters that overload's types.
   */
  readonly overloadKey?: string;
  /** Inside a call, the handler's second parameter loses its type, unless this key holds a schema such as zod's. */
  readonly schemaKey?: string;
  /** Inside a call, a handler's second parameter gets no type. The tool's own handler can be replaced later. */
  readonly losesContextType?: true;
  /** The library accepts `undefined` for the handler. */
  readonly isOptional?: true;
  /** The call makes a tool, which counts only if an MCP server offers it. */
  readonly onlyIfServed?: true;
}

/** A handler is the default export of a file in one folder of a package that has this dependency. */
interface ToolFile {
  readonly dependency: string;
  readonly extension: RegExp;
  /** The folder, unless the first of the `configs` that exists names another as `tools`. */
  readonly folder: string;
  readonly configs: readonly string[];
}

export interface Library {
  readonly module: RegExp;
  /** A string or plain data that a handler returns is sent as a success. */
  readonly plainResults?: boolean;
  readonly calls?: readonly RegisteringCall[];
  /** A tool is a class that extends the export at this path, and its handler is this method. */
  readonly toolClass?: { readonly base: string; readonly method: string };
  /** A handler is a method under a decorator with one of these paths. */
  readonly decorator?: RegExp;
  readonly toolFile?: ToolFile;
  /** These functions build an SDK server and pass it to the callback that is their first argument. */
  readonly givesServer?: RegExp;
  /** The methods by which a program asks to see what its handlers throw. */
  readonly errorHook?: RegExp;
}

export const SDK = /^@modelcontextprotocol\/(?:sdk|server|core)(?:\/|$)/;
export const SDK_SERVER_CLASS = /^(?:McpServer|Server)$/;
const LOW_LEVEL_SERVER = /^(?:Server\.new|McpServer\.new\.server)$/;
const HIGH_LEVEL_SERVER = /^McpServer\.new$/;
const MCP_USE_SERVER = /^(?:M(?:CP|cp)Server\.new|createMCPServer\.\(\))(?:\.\w+\.\(\))*$/;
const AFTER_OPTIONS = { at: "argument", index: 1, name: 0, inOptions: true } as const;
const EXECUTE = { at: "property", index: 0, key: "execute", nameKey: "name" } as const;

export const LIBRARIES: readonly Library[] = [
  {
    module: SDK,
    calls: [
      { callee: "tool", on: HIGH_LEVEL_SERVER, handler: { at: "argument", name: 0 } },
      { callee: "registerTool", on: HIGH_LEVEL_SERVER, handler: { at: "argument", index: 2, name: 0 } },
      { callee: "setRequestHandler", on: LOW_LEVEL_SERVER, handler: { at: "request" } },
      {
        callee: "update",
        on: /^(?:McpServer\.new\.(?:tool|registerTool)\.\(\)|RegisteredTool\.new)$/,
        handler: { at: "property", index: 0, key: "callback" },
        isOptional: true,
      },
      {
        callee: "registerToolTask",
        on: /^McpServer\.new\.experimental\.tasks$/,
        handler: { at: "property", index: 2, key: "createTask", name: 0 },
        rethrow: true,
        overloadKey: "inputSchema",
      },
    ],
  },
  {
    module: /^@modelcontextprotocol\/ext-apps(?:\/|$)/,
    calls: [{ callee: "registerAppTool", handler: { at: "argument", index: 3, name: 1 } }],
  },
  { module: /^(?:mcp-handler|@vercel\/mcp-adapter)$/, givesServer: /^createMcpHandler$/ },
  {
    module: /^fastmcp(?:\/|$)/,
    plainResults: true,
    calls: [
      { callee: "addTool", on: /^FastMCP\.new$/, handler: EXECUTE },
      { callee: "addTools", on: /^FastMCP\.new$/, handler: EXECUTE },
      // The edge server sends a result's content and drops its `isError`.
      { callee: "addTool", on: /^EdgeFastMCP\.new$/, handler: EXECUTE, rethrow: true },
    ],
  },
  {
    module: /^tmcp(?:\/|$)/,
    calls: [
      { callee: "tool", on: HIGH_LEVEL_SERVER, handler: AFTER_OPTIONS },
      { callee: "defineTool", handler: AFTER_OPTIONS },
    ],
  },
  {
    module: /^mcp-use(?:\/server)?$/,
    calls: [
      { callee: "tool", on: MCP_USE_SERVER, handler: AFTER_OPTIONS },
      // Version 1 also takes the handler among the options.
      { callee: "tool", on: MCP_USE_SERVER, handler: { ...EXECUTE, key: "cb" }, isOptional: true },
    ],
    errorHook: /^use$/,
  },
  {
    module: /^mcp-lite$/,
    calls: [
      {
        callee: "tool",
        // Its methods return the server, so that calls can be chained.
        on: /^McpServer\.new(?:\.\w+\.\(\))*$/,
        handler: { at: "property", index: 1, key: "handler", name: 0 },
        schemaKey: "inputSchema",
      },
    ],
    errorHook: /^(?:use|onError)$/,
  },
  {
    module: /^@mastra\/core(?:\/tools)?$/,
    plainResults: true,
    // Mastra sends whatever is returned as the JSON of a success.
    calls: [
      {
        callee: "createTool",
        handler: { ...EXECUTE, nameKey: "id" },
        rethrow: true,
        isOptional: true,
        onlyIfServed: true,
        losesContextType: true,
      },
    ],
  },
  {
    module: /^@anthropic-ai\/claude-(?:agent-sdk|code)(?:\/|$)/,
    calls: [{ callee: "tool", handler: { at: "argument", index: 3, name: 0 } }],
  },
  { module: /^mcp-framework$/, plainResults: true, toolClass: { base: "MCPTool", method: "execute" } },
  { module: /^@rekog\/mcp-nest$/, plainResults: true, decorator: /^Tool$/ },
  {
    module: /^xmcp$/,
    plainResults: true,
    toolFile: {
      dependency: "xmcp",
      // A .tsx tool is a React widget, which is rendered and not called.
      extension: /\.ts$/,
      folder: "src/tools",
      configs: ["xmcp.config.json", "xmcp.config.ts"],
    },
  },
];

const librariesNamed = (names: readonly string[]): Library[] =>
  LIBRARIES.filter(({ module }) => names.some((name) => module.test(name)));

const librariesAmong = memoized((dependencies: object) => librariesNamed(Object.keys(dependencies)));

export const librariesImportedBy = memoized((file: SourceText) => librariesNamed(specifiersIn(file)));

const librariesOf = memoized((file: SourceText) => [
  ...librariesAmong(file.host.dependenciesOf(file.path)),
  ...librariesImportedBy(file),
]);

export function dependsOn(file: SourceText, library: Library): boolean {
  return librariesOf(file).includes(library);
}

/** Whether a file, or its package, uses any SDK or framework. */
export function dependsOnMcp(file: SourceText): boolean {
  return librariesOf(file).length > 0;
}
