import { parseTarget } from '@saltern/targeting';
import { isMapping, isTruthy, type Mapping, str, UserError, type Value } from '@saltern/values';
import type { Line } from './jinja/page.ts';
import { asksWhatExists } from './jinja/sketch.ts';
import { type Entry, isUnknown, knownText } from './outline.ts';
import type { SourceFile } from './source-tree.ts';
import type { Templates } from './templates.ts';
import type { Tools } from './tools.ts';

/** An SLS that a top file gives to a target. */
export interface Grant {
  /** As `saltenv:name`. */
  readonly sls: string;
  readonly target: string;
  /** Any minion can have it by reporting the right grains. */
  readonly isByGrain: boolean;
  readonly place: Line;
}

const DEEPEST_NODEGROUP = 10;

/** A minion's addresses are grains too. */
function isByGrain(target: string, type: string, nodegroups: Mapping, depth = 0): boolean {
  if (['grain', 'grain_pcre', 'ipcidr'].includes(type)) return !target.startsWith('id:');
  if (depth > DEEPEST_NODEGROUP) return false;
  if (type === 'nodegroup')
    return isByGrain([nodegroups.get(target) ?? ''].flat().map(str).join(' '), 'compound', nodegroups, depth + 1);
  const isGrainWord = (word: string): boolean =>
    word.startsWith('N@')
      ? isByGrain(word.slice(2), 'nodegroup', nodegroups, depth + 1)
      : /^[GPS].?@(?!id:)/.test(word);
  // With brackets, only a target of nothing but grains is judged.
  const alternatives = /[()]/.test(target) ? [target] : target.split(/\s+or\s+/);
  return (
    type === 'compound' &&
    alternatives.some((alternative) => {
      const words = alternative.split(/\s+/).filter((word) => !['', 'and', 'or', 'not', '(', ')', '*'].includes(word));
      return words.length > 0 && words.every(isGrainWord);
    })
  );
}

/** Checks a top file's targets and the SLS files that it names, and gives those. */
export async function checkTopFile(
  source: SourceFile,
  templates: Templates,
  nodegroups: Mapping,
  { findings, grains, hasConfig }: Tools,
): Promise<Grant[]> {
  const grants: Grant[] = [];

  async function checkTarget(entry: Entry, key: Value, body: Value): Promise<void> {
    const items = [body ?? []].flat();
    const options: Mapping = new Map(items.filter(isMapping).flatMap((item) => [...item]));
    const [target, type] = [str(key), str(options.get('match') ?? 'compound')];
    const onUnknownGroup = ({ message, hint }: UserError): void =>
      findings.add(hasConfig ? 'warning' : 'undecided', { kind: 'syntax', place: entry.lineAt(key), message, hint });
    try {
      if (!isUnknown(target) && !isUnknown(type) && !entry.hasGap)
        parseTarget(target, type, { nodegroups, onUnknownGroup });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      findings.addError('syntax', error, entry.lineAt(key));
    }
    const read = type.startsWith('grain') ? [target] : (target.match(/(?<=\b[GP]@)\S+/g) ?? []);
    for (const grain of read) grains.check(grain, entry.lineAt(key));
    if (isTruthy(options.get('ignore_missing'))) return;
    for (const [index, item] of items.entries()) {
      const [saltenv, name, place] = [knownText(entry.key), knownText(item), entry.lineAt(key, index)];
      if (saltenv === undefined || name === undefined || place.isMixed) continue;
      const isSure = !(place.conditions.length > 0 && asksWhatExists(source));
      const byGrain =
        isByGrain(target, type, nodegroups) || (target === '*' && place.conditions.some((own) => own.isByGrain));
      for (const sls of await templates.tree.requireSls(saltenv, name, place, isSure))
        grants.push({ sls: `${saltenv}:${sls}`, target, isByGrain: byGrain, place });
    }
  }

  for (const entry of (await templates.outline(source)).entries)
    for (const [key, body] of isMapping(entry.value) ? entry.value : []) await checkTarget(entry, key, body);
  return grants;
}
