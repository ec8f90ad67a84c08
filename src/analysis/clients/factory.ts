// Moves the expression that makes a client into a function, which runs later and may run again.
import type { Edit, Fix } from "../check.ts";
import { indentOf, insertAt, styleOf, surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { variableOf } from "../syntax/bindings.ts";
import { calleeNameOf, isPlainReference, keyOf, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import type { ClientShape } from "./shapes.ts";
import { assignmentTo, holderOf } from "./usage.ts";

/** Nothing when the arguments would not mean the same inside a function. */
export function wrapInFactory(site: Node, shape: ClientShape): Fix | undefined {
  const parts = ownNodesOf(site);
  if (parts.some(cannotRepeat)) return undefined;
  const unstable = parts.filter(
    (node) => isValueReference(node, site) && (mayChange(node, site, shape) || isNarrowed(node, site, shape)),
  );
  const snapshot = unstable.length > 0 ? snapshotOf(unstable, site) : [];
  if (!snapshot) return undefined;
  const name = runtimeName(fileOf(site), "reconnecting");
  return { edits: [...snapshot, ...surround(site, `${name}(() => `, ")")], imports: ["reconnecting"] };
}

function cannotRepeat(node: Node): boolean {
  if (node.type === "CallExpression") return /^(?:shift|pop|splice|next)$/.test(calleeNameOf(node) ?? "");
  return /^(?:Await|Yield|Update|Assignment)Expression$/.test(node.type);
}

/** A variable or a chain of properties that is read in the arguments. */
function isValueReference(node: Node, site: Node): boolean {
  const { parent } = node;
  if (!isPlainReference(node) || node.type === "ThisExpression" || !parent) return false;
  if ("arguments" in site && !site.arguments.some((argument) => contains(argument, node))) return false;
  if (parent.type === "MemberExpression" && parent.property === node) return parent.computed;
  if (parent.type === "Property" && parent.value !== node) return parent.computed;
  return !(parent.type === "CallExpression" && parent.callee === node) && !parent.type.startsWith("TSType");
}

/** Whether it may hold something else by the time of a reconnect, which would then reach another server. */
function mayChange(node: Node, site: Node, { heals }: ClientShape): boolean {
  if (heals !== "never") return false;
  const home = enclosingFunctionOf(site);
  const holder = holderOf(node);
  return !!holder?.writes.some((write) => {
    if (!assignmentTo(write)) return false;
    const fn = enclosingFunctionOf(write);
    if (fn?.parent.type === "MethodDefinition" && fn.parent.kind === "constructor") return false;
    // A function's own variable is new at each call, and a module's top level runs once.
    const runsOnce = !fn || (fn === home && !holder.isShared);
    return !runsOnce || (fn === home && write.range[0] > site.range[0]);
  });
}

/** TypeScript forgets inside a function what a test or an assignment had shown about a property or a `let`. */
function isNarrowed(node: Node, site: Node, shape: ClientShape): boolean {
  const file = fileOf(site);
  if (!/\.[cm]?tsx?$/.test(file.path) || toleratesUndefined(node, site, shape)) return false;
  const text = textOf(node);
  const home = enclosingFunctionOf(site);
  if (node.type === "Identifier") {
    const variable = variableOf(node);
    const isFixed = variable?.defs.every((def) => def.type !== "Variable" || def.parent.kind === "const");
    if (!variable || (isFixed && !variable.references.some((use) => assignmentTo(use.identifier))))
      return false;
    // A declared type is narrowed by the initial value too.
    if (
      variable.defs.some(
        ({ name }) => "typeAnnotation" in name && name.typeAnnotation?.typeAnnotation.type === "TSUnionType",
      )
    )
      return true;
  }
  return [...nodesOf(file, "Identifier"), ...nodesOf(file, "MemberExpression")].some(
    (other) =>
      other.type === node.type &&
      other.range[1] <= site.range[0] &&
      textOf(other).replaceAll("?.", ".") === text &&
      enclosingFunctionOf(other) === home &&
      (isTested(other) || isAssignedOverUnion(other)),
  );
}

/** A missing variable is as good as an absent option, and pg's types say so. */
function toleratesUndefined(node: Node, site: Node, { label }: ClientShape): boolean {
  const holder = node.parent?.type === "Property" ? node.parent.parent.parent : node.parent;
  return label.startsWith("pg.") && holder === site && /^process\.env\.\w+$/.test(textOf(node));
}

function isTested(reference: Node): boolean {
  const node = withWrappers(reference);
  const parent = node.parent as Node;
  switch (parent.type) {
    case "MemberExpression":
      return (
        parent.object === node &&
        (parent.optional || parent.parent.type === "BinaryExpression") &&
        isTested(parent)
      );
    case "UnaryExpression":
    case "BinaryExpression":
      // A condition narrows also from a constant that holds it.
      return parent.parent.type === "VariableDeclarator" || isTested(parent);
    case "LogicalExpression":
      return isTested(parent);
    case "CallExpression":
      // An assertion such as `assert(url)`, or a type guard.
      return parent.parent.type === "ExpressionStatement"
        ? !/^(?:log|error|warn|info|debug)$/.test(calleeNameOf(parent) ?? "")
        : isTested(parent);
    case "SwitchStatement":
      return true;
    default:
      return "test" in parent && parent.test === node;
  }
}

/** `this.url = url` narrows nothing where the field is declared with one plain type. */
function isAssignedOverUnion(node: Node): boolean {
  if (!assignmentTo(node)) return false;
  const field = nodesOf(fileOf(node), "PropertyDefinition").find(
    (each) => textOf(node) === `this.${keyOf(each)}`,
  );
  return !field || field.optional || field.typeAnnotation?.typeAnnotation.type === "TSUnionType";
}

/** Copies the one unstable value to a constant on the line above, which keeps both its value and its type. */
function snapshotOf(unstable: readonly Node[], site: Node): Edit[] | undefined {
  const [first] = unstable;
  if (!first || unstable.some((node) => textOf(node) !== textOf(first))) return undefined;
  const path = [...ancestorsOf(site)];
  const at = path.findIndex(
    ({ type }) =>
      !/^(?:AwaitExpression|AssignmentExpression|VariableDeclarator|MemberExpression|CallExpression)$/.test(
        type,
      ),
  );
  const declaration = path[at] as Node;
  const statement = declaration.parent?.type === "ExportNamedDeclaration" ? declaration.parent : declaration;
  const isSimple =
    /^(?:Expression|Return)Statement$/.test(declaration.type) ||
    (declaration.type === "VariableDeclaration" && declaration.declarations.length === 1);
  const indent = indentOf(statement);
  const block = statement.parent as Node;
  if (!isSimple || indent === undefined || !/^(?:BlockStatement|Program)$/.test(block.type)) return undefined;
  if (unstable.some((node) => ownNodesOf(site).some((part) => isBranch(part) && contains(part, node))))
    return undefined;

  const file = fileOf(site);
  const name = freeName(keyOf(first) ?? textOf(first), block);
  if (
    !name ||
    file.comments.some(
      ({ range, value }) =>
        /^\s*(?:@ts-|eslint-)/.test(value) &&
        file.text.slice(range[1], statement.range[0]).trim() === "" &&
        range[1] <= statement.range[0],
    )
  )
    return undefined;
  const { newline } = styleOf(file);
  const semicolon = /^[([`]/.test(textOf(statement)) ? ";" : styleOf(file).semicolon;
  return [
    insertAt(statement.range[0], `const ${name} = ${textOf(first)}${semicolon}${newline}${indent}`),
    ...unstable.map((node) => {
      const isShorthand = node.parent?.type === "Property" && node.parent.shorthand;
      return { range: node.range, text: isShorthand ? `${textOf(node)}: ${name}` : name };
    }),
  ];
}

const isBranch = ({ type }: Node): boolean => type === "ConditionalExpression" || type === "ChainExpression";

/** `config` gives `currentConfig`, and `DATABASE_URL` gives `currentDatabaseUrl`. */
function freeName(key: string, block: Node): string | undefined {
  const words = (/[a-z]/.test(key) ? key : key.toLowerCase()).split(/[\W_]+/);
  const name = `current${words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("")}`;
  const scope = enclosingFunctionOf(block) ?? fileOf(block).program;
  return textOf(scope).includes(name) ? undefined : name;
}
