import { UserError } from '@saltern/values';

/** psql would drop the rest of the line, and with it the closing quote. */
function withoutNull(text: string): string {
  if (text.includes('\0')) throw new UserError('PostgreSQL takes no text with a null byte');
  return text;
}

export const id = (name: string): string => `"${withoutNull(name).replaceAll('"', '""')}"`;

/** Means the same whatever `standard_conforming_strings` is. */
export function literal(text: string): string {
  return `${text.includes('\\') ? 'E' : ''}'${withoutNull(text).replace(/['\\]/g, '$&$&')}'`;
}

/** The parts of a statement that are there. */
export const clauses = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');

/** NULL is empty text, as in Salt. */
export type Row<Column extends string = string> = Record<Column, string>;

/** What `COPY ... CSV HEADER` prints. */
export function parseRows(csv: string): Row[] {
  const lines: string[][] = [];
  let [fields, field, isQuoted] = [[] as string[], '', false];
  let previous = '';
  for (const [piece] of csv.matchAll(/[",\n]|[^",\n]+/g)) {
    if (piece === '"') {
      if (!isQuoted && previous === '"') field += piece;
      isQuoted = !isQuoted;
    } else if (isQuoted || (piece !== ',' && piece !== '\n')) field += piece;
    else {
      fields.push(field);
      field = '';
      if (piece === '\n') {
        lines.push(fields);
        fields = [];
      }
    }
    previous = piece;
  }
  const [header = [], ...rows] = lines;
  return rows.map((row) => Object.fromEntries(header.map((column, at) => [column, row[at] ?? ''])));
}
