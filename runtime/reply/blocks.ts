// The blocks of a result's `content`.
import { dig, textAt } from "../fields.ts";

export function textBlock(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

export function isMalformedBlock(block: unknown): boolean {
  const type = dig(block, "type");
  if (type === "text") return textAt(block, "text") === undefined;
  if (type === "image" || type === "audio") return textAt(block, "data") === undefined;
  if (type === "resource") return textAt(block, "resource", "uri") === undefined;
  // A later protocol may add types.
  return typeof type !== "string" || !/^[a-z_]+$/.test(type);
}

export function isBlankBlock(block: unknown): boolean {
  return dig(block, "text") === "";
}

/** Half of a surrogate pair, as cutting through an emoji leaves. A model's API may reject a text for one. */
export const HALF_PAIR = /[\ud800-\udfff]/gu;
