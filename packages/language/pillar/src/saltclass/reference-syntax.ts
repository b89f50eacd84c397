/** `${...}`, whose path may itself hold references. */
export interface Reference {
  readonly written: string;
  readonly path: readonly Piece[];
}

export type Piece = string | Reference;

export const mayHoldReference = (value: unknown): value is string => typeof value === 'string' && value.includes('${');

/** Splits text into references and what lies between them. `\${`, and a `${` that is never closed, are text. */
export function parseReferences(text: string): Piece[] {
  const pieces: Piece[] = [];
  const open: { readonly offset: number; readonly index: number }[] = [];
  let end = 0;
  for (const { 0: mark, index: offset } of text.matchAll(/\\?\$\{|\}/g)) {
    if (offset > end) pieces.push(text.slice(end, offset));
    end = offset + mark.length;
    if (mark === '${') open.push({ offset, index: pieces.length });
    const start = mark === '}' ? open.pop() : undefined;
    if (start) pieces.push({ written: text.slice(start.offset, end), path: pieces.splice(start.index).slice(1) });
    else pieces.push(mark === '}' ? mark : '${');
  }
  if (end < text.length) pieces.push(text.slice(end));
  return pieces;
}
