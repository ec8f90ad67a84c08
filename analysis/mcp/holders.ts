// Where in a registering call the handler and the tool's name stand.
import type * as Ast from "yuku";
import { importersOf } from "../importers.ts";
import { keyOf, propertyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { contains, fileOf, type Node } from "../syntax/tree.ts";
import { valuesOf } from "../values/expressions.ts";
import { onlyNodeOf } from "../values/value.ts";
import { handlerArgumentOf } from "./handler-argument.ts";
import type { HandlerPlace } from "./libraries.ts";
import type { Registration } from "./registration.ts";

type Holder = Pick<Registration, "holder" | "key" | "name" | "namedBy" | "isUnsure">;
type PropertyPlace = Extract<HandlerPlace, { at: "property" }>;

export function holdersIn(call: Ast.CallExpression, place: HandlerPlace): Holder[] {
  const named = "name" in place && place.name !== undefined ? call.arguments[place.name] : undefined;
  if (place.at === "property") {
    const object = call.arguments[place.index];
    return object && object.type !== "SpreadElement" ? holdersOfProperty(object, call, place, named) : [];
  }
  const found = handlerArgumentOf(call, place.index);
  if (!found) return [];
  const name = place.at === "argument" && place.inOptions && named ? nameInOptions(named) : { name: named };
  return [{ holder: found.node, isUnsure: found.isUnsure, ...name }];
}

function nameInOptions(options: Node): Pick<Holder, "name" | "namedBy"> {
  const found = onlyNodeOf(valuesOf(options));
  const name = found?.type === "ObjectExpression" ? propertyOf(found, "name")?.value : undefined;
  return found === unwrap(options) && name ? { name } : stringOf(name) ? { name } : { namedBy: options };
}

function holdersOfProperty(node: Node, call: Node, place: PropertyPlace, name: Node | undefined): Holder[] {
  const { key, nameKey } = place;
  const found = onlyNodeOf(valuesOf(node));
  const literal = found && fileOf(found) === fileOf(node) ? found : undefined;
  if (literal?.type === "ArrayExpression") {
    return literal.elements.flatMap((each) => (each ? holdersOfProperty(each, call, place, name) : []));
  }
  const inCopy = { holder: node, key, name, namedBy: nameKey === "name" ? node : undefined };
  if (literal?.type !== "ObjectExpression") return [inCopy];
  const property = propertyOf(literal, key);
  if (!property) return literal.properties.every(keyOf) ? [] : [inCopy];
  // The name's variables may not be in scope where the object is written.
  if (!contains(call, literal) && (name || isCalledDirectly(node, key))) return [inCopy];
  return [{ holder: property, name: nameKey ? propertyOf(literal, nameKey)?.value : name }];
}

/** Code that calls `tool.execute` itself must still see it throw, so the object stays as it is. */
function isCalledDirectly(object: Node, key: string): boolean {
  const file = fileOf(object);
  if (object.type !== "Identifier") return false;
  return [file, ...importersOf(file)].some(({ text }) => text.includes(`${object.name}.${key}`));
}
