import { compileGlob } from '@saltern/text';
import { isTruthy, nearestName, str, UserError, type Value } from '@saltern/values';
import type { Chunk } from '../chunks/chunk.ts';
import { located } from '../high/faults.ts';
import { GUARDS, REQUISITES } from '../high/keywords.ts';

// Arguments that narrow what a state does. One that is empty, misspelt or not obeyed fails its state.

/** The states to which a rule applies, and its arguments. */
type Rule = readonly [states: (fullName: string) => boolean, names: readonly string[]];

function rule(states: string, names: string): Rule {
  const tests = states.split(' ').map((pattern) => compileGlob(pattern));
  return [(fullName) => tests.some((fits) => fits(fullName)), names.split(' ')];
}

const TRIGGERS = 'onchanges onchanges_any onfail onfail_any onfail_all prereq';
const SIGNATURES = 'signature source_hash_sig signed_by_any signed_by_all';

/** Leaving one of these out means always, everything, unchecked or as root. An empty list means the same. */
const narrowing = (): Rule[] => [
  rule('*', `name ${GUARDS.join(' ')} check_cmd runas ${TRIGGERS}`),
  rule('cmd.*', 'cwd root'),
  rule('cron.* git.* mount.* npm.* pip.* ssh_auth.* ssh_known_hosts.*', 'user'),
  rule('file.* archive.*', SIGNATURES),
  rule('file.tidied', 'matches age size'),
  rule('file.pruned', 'older_than'),
  rule('file.recurse', 'include_pat'),
  rule('file.replace', 'pattern'),
  rule('file.comment file.uncomment', 'regex'),
  rule('git.config_unset', 'value_regex'),
  rule('iptables.flush', 'chain'),
  rule(
    'iptables.append iptables.insert iptables.delete',
    'source destination proto protocol dport dports sport sports',
  ),
  rule('mount.unmounted', 'device'),
  rule('pkg.uptodate', 'pkgs'),
  rule('pkg.removed pkg.purged', 'version'),
  rule('salt.state salt.function', 'tgt test batch batch_per subset max_failures health_check'),
  rule('ssh_known_hosts.present', 'fingerprint'),
];

/** The same, but an empty list is a value of its own. */
const listing = (): Rule[] => [
  rule('file.tidied', 'exclude'),
  rule('kmod.*', 'mods'),
  rule('npm.* pip.* pkg.*', 'pkgs'),
  rule('ssh_auth.manage', 'ssh_keys'),
];

interface Protected {
  readonly narrowing: ReadonlySet<string>;
  readonly listing: ReadonlySet<string>;
}

const byState = new Map<string, Protected>();

function protectedOf({ module, fun }: Chunk): Protected {
  const fullName = `${module}.${fun}`;
  const known = byState.get(fullName);
  if (known) return known;
  const among = (rules: Rule[]) => new Set(rules.flatMap(([fits, names]) => (fits(fullName) ? names : [])));
  const found = { narrowing: among(narrowing()), listing: among(listing()) };
  byState.set(fullName, found);
  return found;
}

const isNothing = (value: Value): boolean => value === null || (typeof value === 'string' && value.trim() === '');

function isEmpty(value: Value): boolean {
  if (Array.isArray(value)) return value.length === 0 || value.some(isNothing);
  return value instanceof Map ? value.size === 0 : isNothing(value);
}

function isLeftOpen(chunk: Chunk, name: string, value: Value): boolean {
  // This is how Jinja prints None, and no shell has such a command.
  if (value === 'None') return name === 'onlyif' || name === 'unless' || name === 'creates';
  if (!isEmpty(value)) return false;
  // Only with `clean` does it keep anything from being removed.
  if (name === 'exclude_pat') return isNothing(value) && chunk.module === 'file' && isTruthy(chunk.args.get('clean'));
  // The states of `test` do nothing with their names.
  if (name === 'name' && chunk.module === 'test') return false;
  // That is the name of MySQL's anonymous account.
  if (name === 'name' && chunk.module === 'mysql_user' && value === '') return false;
  // A space is a pattern like any other.
  if (/pattern|regex/.test(name) && typeof value === 'string' && value !== '') return false;
  const rules = protectedOf(chunk);
  return rules.narrowing.has(name) || (isNothing(value) && rules.listing.has(name));
}

function refuse(chunk: Chunk, name: string, words: string): never {
  throw new UserError(located(words, chunk.locate(chunk.module, name)));
}

function refuseAsEmpty(chunk: Chunk, name: string): never {
  const words = `The argument "${name}" of ${chunk.module}.${chunk.fun} is empty, so the state was not run.`;
  refuse(chunk, name, `${words} Give it a value, or leave it out.`);
}

/** Throws for an argument that rendered to nothing. `values` are those of the chunk, with their slots filled. */
export function refuseEmptyArguments(
  chunk: Chunk,
  values: ReadonlyMap<string, Value>,
  only?: ReadonlySet<string>,
): void {
  if (chunk.emptyName && !only && chunk.module !== 'test') refuseAsEmpty(chunk, chunk.emptyName);
  chunk.args.forEach((written, name) => {
    const value = values.has(name) ? (values.get(name) as Value) : written;
    if ((only?.has(name) ?? true) && isLeftOpen(chunk, name, value)) refuseAsEmpty(chunk, name);
  });
}

/** These protect whatever state they are given to. */
const OF_ENGINE = new Set([...GUARDS, ...REQUISITES, 'check_cmd', 'failhard', 'no_log', 'runas', 'umask']);
const OWNERSHIP = new Set(['user', 'group', 'mode', 'dir_mode', 'file_mode']);
const VERIFYING = new Set(['source_hash', 'source_hashes', ...SIGNATURES.split(' ')]);
const OF_SOME_STATES = new Set([...OWNERSHIP, ...VERIFYING, 'exclude_pat', 'show_changes', 'test']);
/** States that make nothing, so that there is nothing to own or verify. Trees switch to them and keep the arguments. */
const MAKES_NOTHING = /^(pkg|service|test)\.|\.(absent|missing|exists|not_cached)$/;
/** Arguments in their own right, which are one letter from a requisite or a guard. */
const OTHER_WORDS = new Set(['batch', 'match', 'patch', 'create', 'created', 'required', 'user', 'uses']);

const plain = (name: string): string => name.toLowerCase().replaceAll(/[-_ ]/g, '');

/** The name among `known` for which `name` is a slip of the pen. */
function slipFor(name: string, known: readonly string[]): string | undefined {
  const written = plain(name);
  const spelt = known.map(plain);
  const meant = spelt.includes(written) ? written : nearestName(written, spelt, written.length < 9 ? 1 : 2);
  return meant === undefined ? undefined : known[spelt.indexOf(meant)];
}

function asksForSomething(chunk: Chunk, name: string, value: Value): boolean {
  if (name === 'test') return isTruthy(value);
  if (isNothing(value) || MAKES_NOTHING.test(`${chunk.module}.${chunk.fun}`)) return false;
  if (name === 'user' || name === 'group') return !['root', '0'].includes(str(value));
  return OWNERSHIP.has(name) || VERIFYING.has(name);
}

/** Throws if an argument on which nothing acts is, or was meant to be, one that protects. `declared` are the state's own. */
export function refuseUnusedProtection(chunk: Chunk, name: string, declared: readonly string[]): void {
  const stranger = `${chunk.module}.${chunk.fun} has no argument "${name}", so the state was not run.`;
  if (asksForSomething(chunk, name, chunk.args.get(name) ?? null)) {
    const isForRunas = name === 'user' && chunk.module === 'cmd';
    refuse(chunk, name, isForRunas ? `${stranger} Did you mean "runas"?` : stranger);
  }
  if (OF_SOME_STATES.has(name)) return;
  // No requisite is a flag, and `create: True` holds nothing back.
  if (OTHER_WORDS.has(name) && chunk.args.get(name) === true) return;
  const meant = slipFor(name, [...declared, ...OF_ENGINE, 'test']);
  if (meant === undefined || meant === 'name' || meant === 'use') return;
  const { narrowing, listing } = protectedOf(chunk);
  if ([OF_ENGINE, OF_SOME_STATES, narrowing, listing].some((names) => names.has(meant)))
    refuse(chunk, name, `${stranger} Did you mean "${meant}"?`);
}

/** For an argument that the state passes on, so that it may well have a use: only a guard or a requisite counts. */
export function refuseMisspeltGuard(chunk: Chunk, name: string): void {
  const meant = OTHER_WORDS.has(name) ? undefined : slipFor(name, [...OF_ENGINE]);
  if (meant === undefined || meant === 'use' || meant === 'umask') return;
  refuse(chunk, name, `"${name}" is no guard or requisite, so the state was not run. Did you mean "${meant}"?`);
}
