import type { TreeSettings } from '@saltern/config';
import { adapted, Registry, tableSource } from '@saltern/registry';
import { describeError, type Mapping, str, UserError, type Value } from '@saltern/values';
import { type Compile, isFault, type PillarInput } from '../input.ts';
import type { ExternalPillarDefinition } from '../own-source.ts';

/** One entry of `ext_pillar`. */
export interface ExternalSource {
  readonly kind: string;
  readonly options: Value;
}

/** Gives data that the caller may change, and leaves `earlier` as it is. */
type Provider = (compile: Compile, options: Value, earlier: Mapping) => Promise<Mapping>;

const OURS = tableSource(
  new Map<string, () => Promise<Provider>>([
    ['cmd_json', async () => (await import('./command.ts')).jsonCommandPillar],
    ['cmd_yaml', async () => (await import('./command.ts')).yamlCommandPillar],
    ['file_tree', async () => (await import('./file-tree.ts')).fileTreePillar],
    ['git', async () => (await import('./git.ts')).gitPillar],
    ['http_json', async () => (await import('./http.ts')).jsonHttpPillar],
    ['http_yaml', async () => (await import('./http.ts')).yamlHttpPillar],
    ['nodegroups', async () => (await import('./nodegroups.ts')).nodegroupsPillar],
    ['saltclass', async () => (await import('../saltclass/pillar.ts')).saltclassPillar],
    ['stack', async () => (await import('../stack/pillar.ts')).stackPillar],
    ['vault', async () => (await import('./vault.ts')).vaultPillar],
  ]),
);

export function externalPillars({
  own,
  settings,
}: Pick<PillarInput, 'own' | 'settings'>): Registry<() => Promise<Provider>> {
  const tree = adapted(own?.<ExternalPillarDefinition>('pillar'), (definition, name) => async (): Promise<Provider> => {
    const { askOwnSource } = await import('../own-source.ts');
    return (...given) => askOwnSource(`_pillar/${name}`, definition.compile, ...given);
  });
  return new Registry('pillar', { tree, ours: OURS }, settings);
}

export function externalSources({ ext_pillar, exclude_ext_pillar }: TreeSettings): ExternalSource[] {
  return ext_pillar
    .flatMap((entry) => Array.from(entry, ([kind, options]) => ({ kind: str(kind), options })))
    .filter(({ kind }) => !exclude_ext_pillar.includes(kind));
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The work is left to itself, not interrupted. */
function within(seconds: number, work: () => Promise<Mapping>): Promise<Mapping> {
  let timer: NodeJS.Timeout;
  const overdue = new Promise<never>((_resolve, reject) => {
    const giveUp = (): void =>
      reject(new UserError(`it took more than ${seconds} seconds, the limit of 'ext_pillar_timeout'`));
    timer = setTimeout(giveUp, Math.min(seconds * 1000, LONGEST_TIMER_MS));
  });
  return Promise.race([overdue, work()]).finally(() => clearTimeout(timer));
}

/** What a source gives. One that fails gives nothing but an error. */
export async function externalPillar(
  compile: Compile,
  { kind, options }: ExternalSource,
  earlier: Mapping,
): Promise<Mapping> {
  try {
    const provide = await externalPillars(compile).require(kind, 'Saltern has no such ext_pillar')();
    const work = (): Promise<Mapping> => provide(compile, options, earlier);
    // A masterless minion's first fetch may rightly take long, and has `git_timeout`.
    return await (kind === 'git' ? work() : within(compile.settings.ext_pillar_timeout, work));
  } catch (error) {
    if (!isFault(error)) throw error;
    compile.errors.push(`Failed to load ext_pillar ${kind}: ${describeError(error)}`);
    return new Map();
  }
}
