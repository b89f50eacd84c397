import type { Targeting } from '@saltern/client';
import { type Command, Option } from 'commander';

const TYPES = [
  ['-E, --pcre', 'pcre', 'a regular expression for ids'],
  ['-L, --list', 'list', 'a list of ids, separated by commas'],
  ['-G, --grain', 'grain', 'a grain and a pattern, as in roles:web'],
  ['-P, --grain-pcre', 'grain_pcre', 'a grain and a regular expression'],
  ['-I, --pillar', 'pillar', 'a pillar key and a pattern'],
  ['-J, --pillar-pcre', 'pillar_pcre', 'a pillar key and a regular expression'],
  ['-S, --ipcidr', 'ipcidr', 'an address or a subnet'],
  ['-K, --saltclass', 'saltclass', 'a pattern for the names of classes'],
  ['-N, --nodegroup', 'nodegroup', "a group of the master's config"],
  ['-C, --compound', 'compound', "an expression, as in 'G@roles:web and not db*'"],
] as const;

const keyOf = (flags: string): string => new Option(flags).attributeName();

/** `takenShort` is a short flag that means something else to this command. */
export function addTargetFlags(command: Command, takenShort?: string): Command {
  for (const [flags, , meaning] of TYPES) {
    const others = TYPES.filter(([other]) => other !== flags).map(([other]) => keyOf(other));
    command.addOption(new Option(flags.replace(`${takenShort}, `, ''), `The target is ${meaning}`).conflicts(others));
  }
  return command.option('--delimiter <text>', 'What separates the keys in a grain or pillar target, in place of :');
}

export function targetingOf(flags: object, target: string): Targeting {
  const given = flags as { delimiter?: string } & Record<string, unknown>;
  const targetType = TYPES.find(([spelling]) => given[keyOf(spelling)])?.[1] ?? 'glob';
  return {
    target: targetType === 'list' ? target.split(/[\s,]+/).filter(Boolean) : target,
    targetType,
    delimiter: given.delimiter,
  };
}
