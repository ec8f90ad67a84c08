import { RULE_PREFIX } from "../../analysis/check.ts";
import { addTo } from "../../analysis/maps.ts";

export const RUNTIME_RULE = `${RULE_PREFIX}runtime-file`;

/** One thing that `check` has to say. */
export interface Message {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly endLine?: number;
  readonly endColumn?: number;
  /** Null where the file could not be checked, as in ESLint. */
  readonly ruleId: string | null;
  readonly messageId?: string;
  readonly level: "error" | "warning";
  readonly message: string;
  readonly fixable?: boolean;
}

export function byFile<T extends { readonly path: string }>(items: readonly T[]): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) addTo(groups, item.path, item);
  return [...groups];
}
