import {
  arg,
  changesFile,
  ifFails,
  type Line,
  lineArg,
  type ReadContext,
  readConfiguredFile,
  type Steps,
  step,
  type TextFile,
  withLines,
  wordArg,
} from '@saltern/kit';

export const aliasArg = wordArg
  .refine((name) => !name.includes(':'), "must not hold ':'")
  .describe('The local name that mail is sent to.');

export const targetArg = arg
  .list(lineArg)
  .transform((targets) => targets.join(', ').trim())
  .refine((target) => target !== '', 'must not be empty')
  .meta({ type: 'list' })
  .describe('Where the mail goes: one address or several.');

interface Alias {
  readonly name: string;
  target: string;
  /** Its first line, and the indented ones that continue it. */
  readonly lines: Line[];
}

/** Mail servers read a database, which `newaliases` makes from the file. */
type AliasFile = TextFile & { readonly hasDatabase: boolean };

export const readAliases = (context: ReadContext): AliasFile => ({
  ...readConfiguredFile(context, 'aliases.file', '/etc/aliases'),
  hasDatabase: context.host.commands.which('newaliases') !== undefined,
});

function parseAliases({ lines }: TextFile): Alias[] {
  const aliases: Alias[] = [];
  for (const line of lines.filter(({ text }) => !/^\s*(#|$)/.test(text))) {
    const [last, text] = [aliases.at(-1), line.text.replace(/\s#[^"]*$/, '')];
    const at = text.indexOf(':');
    if (last && /^\s/.test(text)) {
      last.target = `${last.target} ${text.trim()}`.trim();
      last.lines.push(line);
    } else if (at > 0)
      aliases.push({ name: text.slice(0, at).trim(), target: text.slice(at + 1).trim(), lines: [line] });
  }
  return aliases;
}

export const targetsOf = (file: TextFile): Map<string, string> =>
  new Map(parseAliases(file).map(({ name, target }) => [name, target]));

export function hasTarget(file: TextFile, name: string, target: string): boolean {
  const canonical = (text: string | undefined): string | undefined =>
    text
      ?.split(',')
      .map((one) => one.trim())
      .join();
  // Of an alias that is listed twice, mail servers differ in which they take.
  const listed = parseAliases(file).filter((alias) => alias.name === name);
  return listed.length > 0 && listed.every((alias) => canonical(alias.target) === canonical(target));
}

/** Without a target, the alias is removed. */
export function setTarget(file: AliasFile, name: string, target?: string): Steps {
  const old = parseAliases(file).flatMap((alias) => (alias.name === name ? alias.lines : []));
  const written = target === undefined ? [] : [`${name}: ${target}`];
  const lines = file.lines.flatMap<Line | string>((line) =>
    line === old[0] ? written : old.includes(line) ? [] : [line],
  );
  const edited = old.length > 0 ? lines : [...lines, ...written];
  if (!changesFile(withLines(file, edited))) return [];
  // With the file as it was, the next run tries again, and does not take the alias for one that works.
  const takeBack = step.write(file.path, file.bytes ?? '');
  return [step.edit(file, edited), file.hasDatabase && ifFails(step.run(['newaliases']), { takeBack })];
}
