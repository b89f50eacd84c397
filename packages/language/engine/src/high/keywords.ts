/** The requisites that order states, in the sequence in which a state's own are brought to run. */
export const ORDERING_KINDS = [
  'require',
  'require_any',
  'watch',
  'watch_any',
  'prereq',
  'onfail',
  'onfail_any',
  'onfail_all',
  'onchanges',
  'onchanges_any',
] as const;

/** `prerequired` is never written: it leads from the target of a `prereq` back to the state that has it. */
export type RequisiteKind = (typeof ORDERING_KINDS)[number] | 'prerequired';

/** The requisites that can be written on the other state, with `_in`. */
export const REVERSIBLE_KINDS = ['require', 'watch', 'prereq', 'onfail', 'onchanges'] as const;

/** `extend` adds to these lists, where it replaces any other argument. */
export const EXTENDED_REQUISITES: ReadonlySet<string> = new Set([...ORDERING_KINDS, 'listen']);

export const REQUISITES: ReadonlySet<string> = new Set([
  ...EXTENDED_REQUISITES,
  ...REVERSIBLE_KINDS.map((kind) => `${kind}_in`),
  'listen_in',
  'use',
  'use_in',
]);

export const GUARDS = ['onlyif', 'unless', 'creates'] as const;

/** A guard's command runs with these arguments of its state. */
export const GUARD_COMMAND_ARGUMENTS: readonly string[] = [
  'cwd',
  'runas',
  'env',
  'shell',
  'prepend_path',
  'umask',
  'timeout',
  'success_retcodes',
];

/** Any state takes these, and the engine acts on them unless the state declares them itself. */
export const GLOBAL_ARGUMENTS: ReadonlySet<string> = new Set([
  ...GUARDS,
  'check_cmd',
  'cmd_opts_exclude',
  'drift',
  'failhard',
  'fire_event',
  'force_reload_modules',
  'no_log',
  'parallel',
  'provider',
  'reload_grains',
  'reload_modules',
  'reload_pillar',
  'retry',
  'runas',
  'saltenv',
  'umask',
  'undo',
]);

/** Global arguments of Salt's that have no effect here, with what happens in their place. */
export const IGNORED_ARGUMENTS: ReadonlyMap<string, string> = new Map([
  ['aggregate', 'each state runs in its own place'],
  ['runas_password', 'no password is needed to change the user'],
]);
