import type { Edit, Finding } from "../check.ts";

/** The findings whose fixes can be made together. One that meets an earlier one waits for the next pass. */
export function independent<Each extends { readonly finding: Finding }>(
  findings: readonly Each[],
  length: number,
): Each[] {
  const touched = new Uint8Array(length + 1);
  const taken = new Set<Edit>();
  return findings.filter(({ finding: { fix } }) => {
    if (!fix) return false;
    const edits = fix.edits.filter((edit) => !taken.has(edit));
    if (edits.some(({ range: [start, end] }) => touched.subarray(start, end + 1).includes(1))) return false;
    for (const edit of edits) {
      touched.fill(1, edit.range[0], edit.range[1] + 1);
      taken.add(edit);
    }
    return true;
  });
}
