export interface Kind {
  /** One of them, in messages. */
  readonly noun: string;
  /** The setting that lists those which cannot be used. */
  readonly disabledBy?: `disable_${string}`;
  /** What Salt adds to some names to give their files, by which that setting knows them. */
  readonly saltSuffix?: string;
  /** Its names are `module.member`, and a file exports the members. Otherwise a file's default export has its name. */
  readonly hasMembers?: boolean;
  /** A user's definition is what `maker` makes, and is known by `method`. It may have the `others` too. */
  readonly definition?: { readonly maker: string; readonly method: string; readonly others?: readonly string[] };
  /** Who syncs the folder `_KIND/`: everyone, whoever compiles pillar, or the master. Without it, there is no folder. */
  readonly syncedBy?: 'all' | 'compiler' | 'master';
  /** The setting that lists further folders of its Python. */
  readonly foldersIn?: `${string}_dirs`;
  /** The tree can add names, but not replace ours. */
  readonly keepsOurs?: boolean;
}

const DECLARED = {
  modules: {
    noun: 'module',
    foldersIn: 'module_dirs',
    disabledBy: 'disable_modules',
    hasMembers: true,
    definition: { maker: 'defineFunction', method: 'run' },
    syncedBy: 'all',
  },
  states: {
    noun: 'module',
    foldersIn: 'states_dirs',
    disabledBy: 'disable_states',
    hasMembers: true,
    definition: { maker: 'defineState', method: 'plan' },
    syncedBy: 'all',
  },
  grains: { noun: 'grains file', foldersIn: 'grains_dirs', disabledBy: 'disable_grains', syncedBy: 'all' },
  utils: { noun: 'helper', foldersIn: 'utils_dirs', syncedBy: 'all' },
  renderers: {
    noun: 'renderer',
    foldersIn: 'render_dirs',
    disabledBy: 'disable_renders',
    definition: { maker: 'defineRenderer', method: 'render' },
    syncedBy: 'all',
  },
  returners: {
    noun: 'returner',
    foldersIn: 'returner_dirs',
    disabledBy: 'disable_returners',
    definition: { maker: 'defineReturner', method: 'send', others: ['sendEvents'] },
    syncedBy: 'all',
  },
  beacons: {
    noun: 'beacon',
    foldersIn: 'beacons_dirs',
    disabledBy: 'disable_beacons',
    definition: { maker: 'defineBeacon', method: 'look', others: ['validate'] },
    syncedBy: 'all',
  },
  engines: {
    noun: 'engine',
    foldersIn: 'engines_dirs',
    disabledBy: 'disable_engines',
    definition: { maker: 'defineEngine', method: 'start' },
    syncedBy: 'all',
  },
  sdb: {
    noun: 'sdb driver',
    foldersIn: 'sdb_dirs',
    disabledBy: 'disable_sdbs',
    definition: { maker: 'defineSdbDriver', method: 'get', others: ['set', 'delete'] },
    syncedBy: 'all',
  },
  serializers: {
    noun: 'serializer',
    foldersIn: 'serializers_dirs',
    disabledBy: 'disable_serializers',
    definition: { maker: 'defineSerializer', method: 'serialize', others: ['deserialize'] },
    syncedBy: 'all',
  },
  // So that `--out=json` loads none of the tree's code, and is JSON whatever the tree holds.
  output: {
    noun: 'outputter',
    foldersIn: 'outputter_dirs',
    disabledBy: 'disable_outputs',
    saltSuffix: '_out',
    definition: { maker: 'defineOutputter', method: 'print' },
    syncedBy: 'all',
    keepsOurs: true,
  },
  pillar: {
    noun: 'ext_pillar',
    foldersIn: 'pillar_dirs',
    disabledBy: 'disable_pillars',
    saltSuffix: '_pillar',
    definition: { maker: 'defineExternalPillar', method: 'compile' },
    syncedBy: 'compiler',
  },
  tops: {
    noun: 'master_tops',
    foldersIn: 'top_dirs',
    disabledBy: 'disable_tops',
    definition: { maker: 'defineTops', method: 'match' },
    syncedBy: 'compiler',
  },
  // Ours show each user only what their rights allow, and rights such as `@jobs` go by their names.
  runners: {
    noun: 'runner',
    foldersIn: 'runner_dirs',
    disabledBy: 'disable_runners',
    hasMembers: true,
    definition: { maker: 'defineRunner', method: 'run' },
    syncedBy: 'master',
    keepsOurs: true,
  },
  wheel: { noun: 'wheel function', hasMembers: true },
} satisfies Record<string, Kind>;

export type KindName = keyof typeof DECLARED;

/** Every kind of extension, under the name that its folder, `saltutil.sync_KIND` and `extmod_whitelist` have for it. */
export const KINDS: Readonly<Record<KindName, Kind>> = DECLARED;

export const SYNCED_KINDS = (Object.keys(KINDS) as KindName[]).filter((kind) => KINDS[kind].syncedBy);

export function splitName(fullName: string): [module: string, member: string] {
  const dot = fullName.indexOf('.');
  return dot < 0 ? ['', ''] : [fullName.slice(0, dot), fullName.slice(dot + 1)];
}

/** Why the settings forbid a name, or the file of that name, if they do. */
export function objectionTo(kind: KindName, name: string, settings: object): string | undefined {
  const { noun, disabledBy, saltSuffix = '' } = KINDS[kind];
  const listed = disabledBy && (settings as Partial<Record<string, readonly string[]>>)[disabledBy];
  if (!listed?.length) return undefined;
  const [file = ''] = name.split(/[/.]/);
  const isListed = listed.includes(file) || listed.includes(file + saltSuffix);
  return isListed ? `The setting '${disabledBy}' forbids the ${noun} '${file}'.` : undefined;
}
