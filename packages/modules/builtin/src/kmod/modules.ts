import type { Context, ReadContext, ReadOnlyHost } from '@saltern/kit';
import { linesOf, queryOrFail, readTextFile, runOrFail, saveSystemFile, type TextFile, withLines } from '@saltern/kit';
import { UserError } from '@saltern/values';

/** To modprobe, `-` and `_` in a name are the same. */
export const canonicalName = (name: string): string => name.replaceAll('-', '_');

export async function loadedModules({ commands }: ReadOnlyHost) {
  const rows = linesOf(await queryOrFail(commands, ['lsmod']))
    .slice(1)
    .map((line) => line.split(/\s+/));
  return rows.map(([module = '', size = '', depcount = '', deps]) => ({
    module,
    size,
    depcount,
    deps: deps?.split(',') ?? [],
  }));
}

export const loadedNames = async (host: ReadOnlyHost): Promise<string[]> =>
  (await loadedModules(host)).map(({ module }) => module).sort();

export interface Availability {
  readonly isAvailable: boolean;
  /** It is part of the kernel, so `lsmod` never lists it. */
  readonly isBuiltIn: boolean;
  /** The modules that it takes, which for an alias have other names. Empty where a command stands in for one. */
  readonly parts: readonly string[];
  /** An `install` rule in modprobe.d has a command run in its place. */
  readonly isReplaced: boolean;
}

export async function availabilityOf({ commands }: ReadOnlyHost, name: string): Promise<Availability> {
  const { status, stdout } = await commands.query(['modprobe', '--show-depends', '--', name]);
  const lines = status === 0 ? linesOf(stdout) : [];
  const isReplaced = lines.some((line) => line.startsWith('install '));
  const files = lines.flatMap((line) => /^insmod \S*\/([^\s/]+)\.ko\b/.exec(line)?.[1] ?? []);
  return {
    isAvailable: status === 0,
    isBuiltIn: lines.length > 0 && lines.every((line) => line.startsWith('builtin ')),
    parts: isReplaced ? [] : files.map(canonicalName),
    isReplaced,
  };
}

export async function readBootList(context: ReadContext): Promise<TextFile> {
  const hasSystemd = (await context.grains()).has('systemd');
  return readTextFile(context.host.files, hasSystemd ? '/etc/modules-load.d/salt_managed.conf' : '/etc/modules');
}

const nameIn = (line: string): string => canonicalName(/^\s*([^\s#;]*)/.exec(line)?.[1] ?? '');

export const bootNames = ({ lines }: TextFile): string[] => lines.flatMap(({ text }) => nameIn(text) || []);

export async function load(context: Context, name: string, persist: boolean): Promise<void> {
  const { host } = context;
  const failure = `Failed to load kernel module ${name}`;
  await runOrFail(host.commands, ['modprobe', '--', name], { failure });
  // `install NAME /bin/true` is the usual way to forbid a module, and modprobe then reports success.
  if (!(await loadedNames(host)).includes(canonicalName(name)) && (await availabilityOf(host, name)).isReplaced) {
    throw new UserError(`${failure}: an \`install\` rule in modprobe.d ran in its place`);
  }
  const file = await readBootList(context);
  if (!persist || bootNames(file).includes(canonicalName(name))) return;
  const at = file.lines.findIndex(({ text }) => canonicalName(text.replace(/^#\s*/, '')) === canonicalName(name));
  const lines = at < 0 ? [...file.lines, name] : file.lines.map((line, index) => (index === at ? name : line));
  saveSystemFile({ rewrite: withLines(file, lines) }, context);
}

export async function unload(
  context: Context,
  name: string,
  { persist, comment }: { persist: boolean; comment: boolean },
): Promise<void> {
  if ((await loadedNames(context.host)).includes(canonicalName(name))) {
    await runOrFail(context.host.commands, ['modprobe', '-r', '--', name], {
      failure: `Failed to remove kernel module ${name}`,
    });
  }
  const file = await readBootList(context);
  if (!persist || file.bytes === undefined) return;
  const lines = file.lines.flatMap((line) =>
    nameIn(line.text) !== canonicalName(name) ? [line] : comment ? [{ ...line, text: `#${line.text}` }] : [],
  );
  saveSystemFile({ rewrite: withLines(file, lines) }, context);
}
