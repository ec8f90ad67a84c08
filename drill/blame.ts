// Finds the line to change, from the request's stack and the blocks that ran after it failed.
import type { SourceFile } from "../analysis/source-file.ts";
import { enclosingFunctionOf, isFunction } from "../analysis/syntax/functions.ts";
import { positionOf } from "../analysis/syntax/positions.ts";
import { nodesOf, walk, type Node } from "../analysis/syntax/tree.ts";
import { createHost } from "../project/host.ts";
import { parse, ParseError } from "../project/parse.ts";
import type { Blocks, Coverage, Frame } from "./protocol.ts";
import { offsetOf, type Place, type Script, type Sources } from "./sources.ts";

/** Code that runs only when something has gone wrong. */
interface Branch {
  readonly kind: "catch" | "guard" | "throw";
  /** Its line is the one to name. */
  readonly node: Node;
  readonly body: Node;
  /** A request that is made inside this is likely to be what it handles. */
  readonly scope: Node;
}

export class Blame {
  readonly #sources: Sources;
  readonly #branches = new Map<Script, readonly Branch[]>();
  readonly #host = createHost();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** The catch block or the early return that turned the failure into an answer. */
  hidingPlace(frames: readonly Frame[], coverage: Coverage): Place | undefined {
    return this.#find(["catch", "guard"], frames, coverage);
  }

  /** Where the text of the failure was most likely put together. */
  wordingPlace(frames: readonly Frame[], coverage: Coverage): Place | undefined {
    return this.#find(["throw", "catch", "guard"], frames, coverage);
  }

  #find(kinds: readonly Branch["kind"][], frames: readonly Frame[], coverage: Coverage): Place | undefined {
    const candidates = Object.entries(coverage).flatMap(([file, blocks]) => {
      const script = this.#sources.scriptAt(file);
      if (!script) return [];
      return this.#branchesOf(script).flatMap((branch) => {
        if (!kinds.includes(branch.kind) || !hasRun(branch.body, blocks)) return [];
        if (branch.kind !== "throw" && passesOn(branch.body, blocks)) return [];
        const place = this.#sources.placeOf({ file, ...positionOf(script, branch.node.start) });
        const { start, end } = branch.scope;
        const depth = frames.findIndex(
          (frame) => frame.file === file && offsetOf(script, frame) >= start && offsetOf(script, frame) < end,
        );
        // A branch away from the request's stack counts only if it is a catch: others are ordinary logic.
        if (!place || (depth < 0 && branch.kind !== "catch")) return [];
        const isFar = depth < 0;
        return [
          {
            place,
            rank: [Number(isFar && frames.length > 0), kinds.indexOf(branch.kind), depth, end - start],
          },
        ];
      });
    });
    candidates.sort((a, b) => a.rank.map((value, at) => value - (b.rank[at] ?? 0)).find(Boolean) ?? 0);
    return candidates[0]?.place;
  }

  #branchesOf(script: Script): readonly Branch[] {
    let branches = this.#branches.get(script);
    if (branches) return branches;
    try {
      branches = branchesIn(parse({ path: script.path, text: script.text, host: this.#host }));
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      branches = [];
    }
    this.#branches.set(script, branches);
    return branches;
  }
}

function branchesIn(file: SourceFile): Branch[] {
  const around = (node: Node): Node => enclosingFunctionOf(node) ?? file.program;
  const branches: Branch[] = [];
  for (const { block, handler } of nodesOf(file, "TryStatement")) {
    if (handler) branches.push({ kind: "catch", node: handler, body: handler.body, scope: block });
  }
  for (const call of nodesOf(file, "CallExpression")) {
    const handler = failureCallbackOf(call);
    if (!handler || !isFunction(handler) || !handler.body) continue;
    branches.push({ kind: "catch", node: handler, body: handler.body, scope: around(call) });
  }
  for (const node of nodesOf(file, "ReturnStatement")) {
    const branch = node.parent?.type === "BlockStatement" ? node.parent : node;
    if (branch.parent?.type !== "IfStatement") continue;
    // In `exec(command, (error) => …)`, the request is the call that is given the function.
    const owner = around(node);
    const scope = owner.parent?.type === "CallExpression" ? owner.parent : owner;
    branches.push({ kind: "guard", node, body: branch, scope });
  }
  for (const node of nodesOf(file, "ThrowStatement")) {
    if (node.argument.type !== "Identifier")
      branches.push({ kind: "throw", node, body: node, scope: around(node) });
  }
  return branches;
}

/** The callback in `.catch(callback)`, `.then(…, callback)` or `.on("error", callback)`. */
function failureCallbackOf(call: Node): Node | undefined {
  if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  const { property } = call.callee;
  const method = property.type === "Identifier" ? property.name : "";
  const [first, second] = call.arguments;
  if (method === "catch") return first;
  const listens =
    (method === "on" || method === "once") && first?.type === "Literal" && first.value === "error";
  return listens || method === "then" ? second : undefined;
}

function hasRun({ start }: Node, blocks: Blocks): boolean {
  let innermost: Blocks[number] | undefined;
  for (const block of blocks) {
    if (block[0] > start || block[1] <= start) continue;
    if (!innermost || block[1] - block[0] <= innermost[1] - innermost[0]) innermost = block;
  }
  return innermost !== undefined && innermost[2] > 0;
}

/** A block that throws or rejects hides nothing. */
function passesOn(body: Node, blocks: Blocks): boolean {
  let found = false;
  walk(body, (node) => {
    const rejects = node.type === "Identifier" && node.name === "reject";
    found ||= (node.type === "ThrowStatement" || rejects) && hasRun(node, blocks);
  });
  return found;
}
