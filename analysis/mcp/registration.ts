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
  /** The wrapper must throw every failure, or those that the handler threw. */
  readonly rethrow?: boolean | "thrown" | undefined;
  /** Inside `harden`, TypeScript would infer the wrong types for the handler's parameters. */
  readonly misleadsInference?: boolean;
  /** The receiver has no type and no visible origin, and only looks like a server. */
  readonly isGuess?: boolean;
}
