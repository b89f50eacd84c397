import { isMapping, lookupParts, type Mapping, str, UserError, type Value } from '@saltern/values';

const FIELD = /\{\{|\}\}|\{(\w+)((?:\[[^\]]+\])*)\}|[{}]/g;
const MOST_TEXTS = 1000;

/**
 * The texts that a pattern such as `roles/{pillar[roles]}/{minion}` stands for: one for each item of a list, and none
 * if a value is missing. What is filled in is not searched for further fields.
 */
export function expandPattern(pattern: string, variables: Mapping): string[] {
  let choices = [new Map<string, string>([['{{', '{']]).set('}}', '}')];
  for (const [field, name, keys = ''] of pattern.matchAll(FIELD)) {
    if (field === '{{' || field === '}}' || choices[0]?.has(field)) continue;
    if (name === undefined || !variables.has(name)) {
      const known = [...variables.keys()].map(str).join(', ');
      throw new UserError(`The pattern '${pattern}' can only have the fields ${known}, with keys in square brackets`);
    }
    const path = Array.from(keys.matchAll(/\[([^\]]+)\]/g), ([, key]) => key as string);
    const found: Value = lookupParts(variables, [name, ...path]) ?? [];
    const items = (isMapping(found) ? [...found.keys()] : [found].flat()).map(str).filter((item) => item !== '');
    if (choices.length * items.length > MOST_TEXTS)
      throw new UserError(`The pattern '${pattern}' stands for more than ${MOST_TEXTS} names`);
    choices = choices.flatMap((chosen) => items.map((item) => new Map(chosen).set(field, item)));
  }
  return choices.map((chosen) => pattern.replace(FIELD, (field) => chosen.get(field) as string));
}
