import {
  arg,
  type EditedLines,
  type ReadContext,
  readConfiguredFile,
  type TextFile,
  textOf,
  wordArg,
} from '@saltern/kit';
import * as z from 'zod';

export interface HostEntry {
  readonly ip: string;
  readonly aliases: readonly string[];
  readonly comment?: string;
}

/** A list of host names, or one text with blanks between them. */
export const hostnamesArg = z
  .preprocess((input) => (typeof input === 'string' ? (input.match(/[^ \t]+/g) ?? []) : input), arg.list(wordArg))
  .meta({ type: 'list' });

export const readHosts = (context: ReadContext): TextFile => readConfiguredFile(context, 'hosts.file', '/etc/hosts');

function parseEntry(text: string): HostEntry | undefined {
  const [fields = '', ...comment] = text.split('#');
  const [ip, ...aliases] = fields.trim().split(/\s+/);
  return ip ? { ip, aliases, comment: comment.join('#').trim() || undefined } : undefined;
}

const formatEntry = ({ ip, aliases, comment }: HostEntry): string =>
  `${ip}\t\t${aliases.join(' ')}${comment ? `\t\t# ${comment}` : ''}`;

/** One entry for each address, however many lines it has. */
export function entriesByAddress(lines: EditedLines): Map<string, HostEntry> {
  const entries = new Map<string, HostEntry>();
  for (const { ip, aliases, comment } of lines.flatMap((line) => parseEntry(textOf(line)) ?? [])) {
    const earlier = entries.get(ip);
    entries.set(ip, { ip, aliases: [...(earlier?.aliases ?? []), ...aliases], comment: earlier?.comment ?? comment });
  }
  return entries;
}

export const aliasesOf = (lines: EditedLines, ip: string): readonly string[] =>
  entriesByAddress(lines).get(ip)?.aliases ?? [];

/** Edits the lines of one address. A line that is left without names goes, and one that is not changed stays as it is. */
function editAddress(
  lines: EditedLines,
  ip: string,
  edit: (entry: HostEntry, isFirst: boolean) => HostEntry,
): EditedLines {
  let seen = 0;
  const edited = lines.flatMap((line) => {
    const old = parseEntry(textOf(line));
    if (old?.ip !== ip) return [line];
    const entry = edit(old, seen++ === 0);
    if (formatEntry(entry) === formatEntry(old)) return [line];
    return entry.aliases.length > 0 ? [formatEntry(entry)] : [];
  });
  const added = seen === 0 ? edit({ ip, aliases: [] }, true) : undefined;
  return added?.aliases.length ? [...edited, formatEntry(added)] : edited;
}

export function withAlias(lines: EditedLines, ip: string, alias: string): EditedLines {
  if (aliasesOf(lines, ip).includes(alias)) return lines;
  return editAddress(lines, ip, (entry, isFirst) =>
    isFirst ? { ...entry, aliases: [...entry.aliases, alias] } : entry,
  );
}

export const withoutAlias = (lines: EditedLines, ip: string, alias: string): EditedLines =>
  editAddress(lines, ip, (entry) => ({ ...entry, aliases: entry.aliases.filter((held) => held !== alias) }));

export const withOnlyAliases = (lines: EditedLines, ip: string, aliases: readonly string[]): EditedLines =>
  editAddress(lines, ip, (entry, isFirst) => ({ ...entry, aliases: isFirst ? aliases : [] }));

export const withComment = (lines: EditedLines, ip: string, comment: string): EditedLines =>
  editAddress(lines, ip, (entry, isFirst) => (isFirst ? { ...entry, comment } : entry));
