import type { TreeSettings } from '@saltern/config';
import { adapted, Registry, tableSource } from '@saltern/registry';
import { describeError, type Mapping, str, timerMs, UserError, type Value } from '@saltern/values';
import { type Compile, isFault, type PillarInput } from '../input.ts';
import type { ExternalPillarDefinition } from '../own-source.ts';

/** One entry of `ext_pillar`. */
export interface ExternalSource {
  readonly kind: string;
  readonly options: Value;
}

/** Gives data that the caller may change, and leaves `earlier` as it is. */
type Provider = (compile: Compile, options: Value, earlier: Mapping) => Promise<Mapping>;

/** The reference prints these comments. */
const OURS = tableSource(
  new Map<string, () => Promise<Provider>>([
    /**
     * The mapping that a shell command prints as JSON. For no data it must print `{}`. `%s` is the minion's id, which
     * must then start with a letter, digit or `_`, and hold only those and `.@:+,=-`.
     */
    ['cmd_json', async () => (await import('./command.ts')).jsonCommandPillar],
    /** As `cmd_json`, for YAML. */
    ['cmd_yaml', async () => (await import('./command.ts')).yamlCommandPillar],
    /**
     * The files under `root_dir`: first `nodegroups/GROUP/` for each of the minion's groups, then `hosts/ID/`. Names of
     * folders and files are keys, and contents are values. A relative `root_dir` lies in each root of the `pillarenv`.
     * One with neither folder is an error, unless it is empty and always was.
     *
     * It also takes Salt's `keep_newline`, `follow_dir_links`, `template`, `render_default` and `debug`.
     */
    ['file_tree', async () => (await import('./file-tree.ts')).fileTreePillar],
    /** Top files and SLS files from git remotes. Its time limit is `git_timeout`. */
    ['git', async () => (await import('./git.ts')).gitPillar],
    /**
     * The JSON mapping at `url`, where `%s` is the minion's id. With `with_grains`, `<name>` is a grain, which the
     * minion must have. Both are escaped. It also takes `username`, `password`, `auth`, `header_dict` and `namespace`,
     * the key to put the answer under.
     */
    ['http_json', async () => (await import('./http.ts')).jsonHttpPillar],
    /** As `http_json`, for YAML. */
    ['http_yaml', async () => (await import('./http.ts')).yamlHttpPillar],
    /** The names of the minion's node groups, under the key `nodegroups` or the option `pillar_name`. */
    ['nodegroups', async () => (await import('./nodegroups.ts')).nodegroupsPillar],
    /**
     * The values of a class tree, and the key `__saltclass__` with `classes`, `states`, `environment` and `nodename`.
     * `master_tops` takes the same options, unless an entry here has the same `path`: then it uses this pillar's
     * states.
     *
     * - `path` is the tree's folder, by default `/srv/saltclass`. Only its `.yml` files count, and links are followed.
     * - `default_classes` go in front of every node's own.
     * - `strict` makes errors of missing classes, cycles, and references that lead nowhere.
     * - `traversal` is the order of rendering, which only decides what `__pillar__` holds. With `node: [A, E]`, `A: [B,
     *   C]`, `C: [D]` and `E: [F, B]`, `bfs` (the default) gives `node A E B C F D`, and `dfs` gives `node A B C D E
     *   F`. Both merge in the order `B D C A F E node`.
     *
     * Rendering slows down where most classes use all of `__pillar__`. In a tree of thousands, write `__pillar__.db |
     * traverse('port')` and not `__pillar__ | traverse('db:port')`.
     */
    ['saltclass', async () => (await import('../saltclass/pillar.ts')).saltclassPillar],
    /**
     * PillarStack. The value is the path of a config, a list of them, or a choice by `grains`, `pillar` or `opts`, such
     * as `grains:os: {Debian: /srv/stack/debian.cfg}`.
     *
     * A config is a template whose lines are files or globs in its folder, such as `minions/{{ minion_id }}.yml`. A
     * line that matches nothing is skipped. A grain or an id there adds no line and no wildcard, and may hold no slash
     * or `..`.
     *
     * The files are Jinja and YAML, and see what earlier ones gave as `stack`. The key `__` of a mapping, or a first
     * item `__: NAME` in a list, chooses `merge-last`, `merge-first`, `remove` or `overwrite`. They are read at each
     * compile, not from a job's snapshot.
     */
    ['stack', async () => (await import('../stack/pillar.ts')).stackPillar],
    /**
     * The secrets at `path=PATTERN` in Vault. The pattern may hold `{minion}` and `{pillar[key]}`, which sees only
     * earlier sources. As a mapping it takes `path` (or `conf`), `nesting_key`, `merge_strategy` and `merge_lists`.
     */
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

/** The work is left to itself, not interrupted. */
function within(seconds: number, work: () => Promise<Mapping>): Promise<Mapping> {
  let timer: NodeJS.Timeout;
  const overdue = new Promise<never>((_resolve, reject) => {
    const giveUp = (): void =>
      reject(new UserError(`it took more than ${seconds} seconds, the limit of 'ext_pillar_timeout'`));
    timer = setTimeout(giveUp, timerMs(seconds * 1000));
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
