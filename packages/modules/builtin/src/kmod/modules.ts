import {
  defineFact,
  linesOf,
  type ReadContext,
  type ReadOnlyHost,
  readTextFile,
  type Step,
  type Steps,
  step,
  type TextFile,
} from '@saltern/kit';

/** To modprobe, `-` and `_` in a name are the same. */
export const canonicalName = (name: string): string => name.replaceAll('-', '_');

export const loadedModules = defineFact({
  command: () => ['lsmod'],
  parse: (output) =>
    linesOf(output)
      .slice(1)
      .map((line) => {
        const [module = '', size = '', depcount = '', deps] = line.split(/\s+/);
        return { module, size, depcount, deps: deps?.split(',') ?? [] };
      }),
});

export const loadedNames = async (context: ReadContext): Promise<string[]> =>
  (await loadedModules(context)).map(({ module }) => module).sort();

export const isLoaded = async (context: ReadContext, name: string): Promise<boolean> =>
  (await loadedNames(context)).includes(canonicalName(name));

export async function availabilityOf({ commands }: ReadOnlyHost, name: string) {
  const { status, stdout } = await commands.query(['modprobe', '--show-depends', '--', name]);
  const lines = status === 0 ? linesOf(stdout) : [];
  // An `install` rule in modprobe.d has a command run in its place.
  const isReplaced = lines.some((line) => line.startsWith('install '));
  const files = lines.flatMap((line) => /^insmod \S*\/([^\s/]+)\.ko\b/.exec(line)?.[1] ?? []);
  return {
    isAvailable: status === 0,
    // It is part of the kernel, so `lsmod` never lists it.
    isBuiltIn: lines.length > 0 && lines.every((line) => line.startsWith('builtin ')),
    // The modules that it takes, which for an alias have other names.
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

async function listForBoot(context: ReadContext, name: string): Promise<Steps> {
  const file = await readBootList(context);
  if (bootNames(file).includes(canonicalName(name))) return [];
  const at = file.lines.findIndex(({ text }) => canonicalName(text.replace(/^#\s*/, '')) === canonicalName(name));
  const lines = at < 0 ? [...file.lines, name] : file.lines.map((line, index) => (index === at ? name : line));
  return [step.edit(file, lines)];
}

export function load(name: string, persist: boolean): Steps {
  const failure = `Failed to load kernel module ${name}`;
  // `install NAME /bin/true` is the usual way to forbid a module, and modprobe then reports success.
  const verified = step.verify(async (context) => {
    const isForbidden = !(await isLoaded(context, name)) && (await availabilityOf(context.host, name)).isReplaced;
    return isForbidden && `${failure}: an \`install\` rule in modprobe.d ran in its place`;
  });
  const listing = persist && step.later((context) => listForBoot(context, name));
  return [step.run(['modprobe', '--', name], { failure }), verified, listing];
}

/** Chosen late, since the module may have gone along with an earlier one. */
export const unload = (name: string, { persist, comment }: { persist: boolean; comment: boolean }): Step =>
  step.later(async (context) => {
    const [file, failure] = [await readBootList(context), `Failed to remove kernel module ${name}`];
    const lines = file.lines.flatMap((line) =>
      nameIn(line.text) !== canonicalName(name) ? [line] : comment ? [{ ...line, text: `#${line.text}` }] : [],
    );
    return [
      (await isLoaded(context, name)) && step.run(['modprobe', '-r', '--', name], { failure }),
      persist && file.bytes && step.edit(file, lines),
    ];
  });
