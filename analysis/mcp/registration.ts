import type * as Ast from "yuku";
import type { Node } from "../syntax/tree.ts";
import type { Library } from "./libraries.ts";

/** A place where a tool handler is handed to an SDK or framework. */
export interface Registration {
  readonly library: Library;
  /** What a finding points at. */
  readonly at: Node;
  /**
   * What holds the handler: an expression, a `Property`, a class member or an `ExportDefaultDeclaration`.
   * With `key`, an expression for an object that has the handler under that key.
   */
  readonly holder: Node;
  readonly key?: string;
  /** The expression for the tool's name. A dispatcher has none. */
  readonly name?: Node | undefined;
  /** In place of that, the expression for an object whose `name` is the tool's. */
  readonly namedBy?: Node | undefined;
  /** The wrapper must throw every failure, or those that the handler threw. */
  readonly rethrow?: boolean | "thrown" | undefined;
  /** Inside `harden`, TypeScript would infer the wrong types for the handler's parameters from this one on. */
  readonly mistypedFrom?: number | undefined;
  /** The constant that holds the finished tool, whose handler can be wrapped there instead. */
  readonly tool?: Ast.VariableDeclarator | undefined;
  /** The receiver has no type and no visible origin, and only looks like a server. */
  readonly isGuess?: boolean;
  /** The handler may also go to something that is no MCP server. */
  readonly isShared?: boolean;
  /** Another argument may be the handler. */
  readonly isUnsure?: boolean;
  /** The library accepts `undefined` for the handler. */
  readonly isOptional?: boolean;
}
