import { isGlob } from '@saltern/text';
import { didYouMean, lookupParts, splitWords, str, UserError, type Value } from '@saltern/values';
import type { Target, TargetOptions } from '../target.ts';
import { compoundTarget, hasTypePrefix, OPERATORS } from './compound.ts';
import { globTarget, pcreTarget } from './id.ts';
import { listTarget } from './list.ts';

const LOOKS_LIKE_A_REGEX = /[([{\\?}\])]/;

/** A group without operators or prefixes is a list of ids, or of patterns for them. */
function membersTarget(words: readonly string[], options: TargetOptions): Target {
  if (!words.some((word) => isGlob(word) || LOOKS_LIKE_A_REGEX.test(word))) return listTarget(words.join(','));
  const members = words.map((word) => {
    if (word.includes('*') && !/[({\\]/.test(word)) return globTarget(word, options);
    return LOOKS_LIKE_A_REGEX.test(word) ? pcreTarget(word, options) : listTarget(word);
  });
  return { matches: (subject) => members.some((member) => member.matches(subject)) };
}

/** An item of a list is one word, which may hold spaces, unless it has an operator: then it is an expression. */
function wordsOfItem(item: string): string[] {
  const words = splitWords(item);
  return words.length > 1 && words.some((word) => OPERATORS.has(word)) ? ['(', ...words, ')'] : [item];
}

function wordsOf(name: string, definition: Value): string[] {
  if (typeof definition === 'string') return splitWords(definition);
  if (Array.isArray(definition)) return definition.map(str).flatMap(wordsOfItem);
  throw new UserError(`Node group '${name}' must be a compound target or a list`);
}

/** The target of a named group. Groups may name each other with `N@`. */
export function nodegroupTarget(wanted: string, options: TargetOptions): Target {
  const { nodegroups = new Map() } = options;
  const parsed = new Map<string, Target>();
  const find = (name: string, within: readonly string[]): Target => {
    if (within.includes(name)) throw new UserError(`Node groups in a circle: ${[...within, name].join(' -> ')}`);
    const known = parsed.get(name);
    if (known) return known;
    const definition = lookupParts(nodegroups, [name]);
    if (definition === undefined) {
      const hint = didYouMean(name, [...nodegroups.keys()].map(str));
      const fault = new UserError(`Node group '${name}' is not defined in nodegroups`, { hint });
      if (!options.onUnknownGroup) throw fault;
      options.onUnknownGroup(fault);
      return { matches: () => undefined };
    }
    const words = wordsOf(name, definition);
    const target = words.some((word) => OPERATORS.has(word) || hasTypePrefix(word))
      ? compoundTarget(words, (inner) => find(inner, [...within, name]), options)
      : membersTarget(words, options);
    parsed.set(name, target);
    return target;
  };
  return find(wanted, []);
}
