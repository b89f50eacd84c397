import type { RunKind } from '@saltern/client';
import type { CallArguments } from '@saltern/jobs';
import { compileGlobOrRegex, compileRegex } from '@saltern/text';
import { isMapping, type Mapping, repr, str, UserError, type Value } from '@saltern/values';
import { isSameButForCase } from './names.ts';

type Test = (text: string) => boolean;

/** Functions by name, with what their arguments must be. */
export interface FunctionRule {
  readonly fitsName: Test;
  /** Absent when any arguments will do. */
  readonly fitsArguments?: (call: CallArguments) => boolean;
}

/** One entry of a user's list, in `external_auth` or `publisher_acl`. */
export type Rule =
  /** `target` is a compound expression; without one, the rule is for every minion. */
  | { readonly kind: 'minions'; readonly target?: string; readonly functions: readonly FunctionRule[] }
  | { readonly kind: RunKind; readonly functions: readonly FunctionRule[] }
  | { readonly kind: 'hook'; readonly fitsPath: Test };

/** A caller's text must not keep the master in a pattern for long. */
const REGEX_OPTIONS = { timeoutMs: 250 };

const listOf = (value: Value): Value[] => (Array.isArray(value) ? value : [value]);

/** The whole text must fit. In Salt its start is enough, so that `ls` allows `ls; reboot`. */
function regexTest(pattern: Value): Test {
  if (isMapping(pattern) || Array.isArray(pattern)) throw new UserError(`${repr(pattern)} is not a pattern`);
  const regex = compileRegex(str(pattern), REGEX_OPTIONS);
  return (text) => regex.fullMatch(text) !== undefined;
}

/** A pattern for a module alone, such as `grains`, stands for all of its functions. */
function nameTest(pattern: Value): Test {
  const fits = regexTest(pattern);
  return (name) => {
    const dot = name.indexOf('.');
    return fits(name) || (dot > 0 && (fits(name.slice(0, dot)) || fits(name.slice(0, dot + 1))));
  };
}

/** For names of users, and for the blacklist. */
export const wholeTest = (pattern: string): Test => compileGlobOrRegex(pattern, REGEX_OPTIONS);

/** For the names of a directory, to which capitals make no difference. */
export function anyCaseTest(pattern: string): Test {
  const fits = wholeTest(pattern);
  return (name) => isSameButForCase(name, pattern) || fits(name) || fits(name.toLowerCase());
}

function onlyEntry(entry: Value): [string, Value] {
  const [only, ...others] = isMapping(entry) ? entry : [];
  if (!only || others.length > 0) throw new UserError(`${repr(entry)} is neither a pattern nor a mapping of one key`);
  return [str(only[0]), only[1]];
}

/** The argument must be given. A pattern of `None` takes any value. */
function valueTest(pattern: Value): (given: Value | undefined) => boolean {
  const fits = pattern === null ? () => true : regexTest(pattern);
  return (given) => given !== undefined && fits(str(given));
}

const isBytes = (value: Value): boolean => value instanceof Uint8Array;

function mayPassForKeywords(given: Value): boolean {
  if (isMapping(given)) return given.has('__kwarg__') || [...given.keys()].some(isBytes);
  return isBytes(given) || (typeof given === 'string' && /^[\p{L}\p{N}_.-]+=/u.test(given));
}

/** A Salt minion takes bytes for text, and finds keywords among positional arguments: it would run another call. */
const isAmbiguous = ({ args, kwargs }: CallArguments): boolean =>
  args.some(mayPassForKeywords) || [...kwargs.keys()].some(isBytes);

/** A call has no keyword beyond `kwargs` and, if there are `args`, no positional argument beyond those. */
function argumentsTest(condition: Value): (call: CallArguments) => boolean {
  const { args = [], kwargs = new Map(), ...others } = isMapping(condition) ? Object.fromEntries(condition) : {};
  if (!isMapping(condition) || !Array.isArray(args) || !isMapping(kwargs) || Object.keys(others).length > 0) {
    throw new UserError(`${repr(condition)} must have a list 'args', a mapping 'kwargs', and nothing else`);
  }
  const positional = args.map(valueTest);
  const named = [...(kwargs as Mapping)].map(([name, pattern]) => ({ name, fits: valueTest(pattern) }));
  return (call) =>
    !isAmbiguous(call) &&
    (!condition.has('args') || call.args.length === positional.length) &&
    call.kwargs.size === named.length &&
    positional.every((fits, index) => fits(call.args[index])) &&
    named.every(({ name, fits }) => fits(call.kwargs.get(name)));
}

function functionRule(entry: Value): FunctionRule {
  if (typeof entry === 'string') return { fitsName: nameTest(entry) };
  const [pattern, conditions] = onlyEntry(entry);
  const alternatives = listOf(conditions).map(argumentsTest);
  return { fitsName: nameTest(pattern), fitsArguments: (call) => alternatives.some((fits) => fits(call)) };
}

const HOOK = '@hook';
const ANY_FUNCTION: FunctionRule = { fitsName: () => true };

/** The audit log shows what everybody did, so only `@audit` gives it. */
const withoutAudit = (rule: FunctionRule): FunctionRule => ({
  ...rule,
  fitsName: (name) => name !== 'audit.search' && name !== 'audit.export' && rule.fitsName(name),
});

/** `@runner` and `@wheel`, or `@MODULE`, which is that module of both, and whose patterns leave out its name. */
function masterRules(scope: string, functions: readonly FunctionRule[]): Rule[] {
  if (/^runners?$/.test(scope)) return [{ kind: 'runner', functions: functions.map(withoutAudit) }];
  if (/^wheels?$/.test(scope)) return [{ kind: 'wheel', functions }];
  const inModule = functions.map((rule) => ({
    ...rule,
    fitsName: (name: string) => name.startsWith(`${scope}.`) && rule.fitsName(name.slice(scope.length + 1)),
  }));
  return [
    { kind: 'runner', functions: inModule },
    { kind: 'wheel', functions: inModule },
  ];
}

/** Throws a `UserError` for an entry that is not of Salt's grammar. */
export function rulesOf(entry: Value): Rule[] {
  if (typeof entry === 'string') {
    if (entry === HOOK) return [{ kind: 'hook', fitsPath: () => true }];
    if (entry.startsWith('@')) return masterRules(entry.slice(1), [ANY_FUNCTION]);
    return [{ kind: 'minions', functions: [functionRule(entry)] }];
  }
  const [scope, listed] = onlyEntry(entry);
  if (scope === HOOK) return listOf(listed).map((path) => ({ kind: 'hook', fitsPath: regexTest(path) }));
  if (scope.startsWith('ldap('))
    throw new UserError('Minions cannot be named by ldap(...)', { hint: 'Use a target or a node group.' });
  const functions = listOf(listed).map(functionRule);
  return scope.startsWith('@')
    ? masterRules(scope.slice(1), functions)
    : [{ kind: 'minions', target: scope, functions }];
}
