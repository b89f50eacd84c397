import { type Place, UserError } from '@saltern/values';

/** Everything that is wrong with a tree. No state runs. */
export class CompileError extends UserError {
  constructor(readonly faults: readonly string[]) {
    super(faults.join('\n'));
  }
}

export function refuseIfAny(faults: readonly string[]): void {
  if (faults.length > 0) throw new CompileError(faults);
}

/** `file:line: source`, or nothing where the file is not known. */
function pointAt(place: Place | undefined): string | undefined {
  if (place?.file === undefined) return undefined;
  const where = place.line === undefined ? place.file : `${place.file}:${place.line}`;
  return place.source?.trim() ? `${where}: ${place.source.trim()}` : where;
}

/** Salt's words first and whole, since scripts match them; then the place and the hint, each on its own line. */
export function located(words: string, place: Place | undefined, hint?: string): string {
  const additions = [pointAt(place), hint].filter(Boolean);
  if (additions.length === 0) return words;
  return `${words}${words.endsWith('\n') ? '' : '\n'}${additions.join('\n')}`;
}

/** Each suggestion looks at every name, so a run with thousands of faults gets them for the first few only. */
export const MOST_SUGGESTIONS = 50;
