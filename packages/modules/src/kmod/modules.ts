import type { Context, ReadContext, ReadOnlyHost } from '@saltern/engine';
import { saveSystemFile } from '../file/edit/system-file.ts';
import { readTextFile, type TextFile, withLines } from '../file/edit/text-file.ts';
import { linesOf, queryOrFail, runOrFail } from '../host/checked-commands.ts';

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
}

export async function availabilityOf({ commands }: ReadOnlyHost, name: string): Promise<Availability> {
  const { status, stdout } = await commands.query(['modprobe', '--show-depends', '--', name]);
  return {
    isAvailable: status === 0,
    isBuiltIn: status === 0 && linesOf(stdout).every((line) => line.startsWith('builtin ')),
  };
}

export async function readBootList(context: ReadContext): Promise<TextFile> {
  const hasSystemd = (await context.grains()).has('systemd');
  return readTextFile(context.host.files, hasSystemd ? '/etc/modules-load.d/salt_managed.conf' : '/etc/modules');
}

const nameIn = (line: string): string => canonicalName(/^\s*([^\s#;]*)/.exec(line)?.[1] ?? '');

export const bootNames = ({ lines }: TextFile): string[] => lines.flatMap(({ text }) => nameIn(text) || []);

export async function load(context: Context, name: string, persist: boolean): Promise<void> {
  await runOrFail(context.host.commands, ['modprobe', '--', name], { failure: `Failed to load kernel module ${name}` });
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
