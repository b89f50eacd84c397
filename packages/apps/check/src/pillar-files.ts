import { absolutePillarName } from '@saltern/pillar';
import { isMapping, type Mapping, str, type Value } from '@saltern/values';
import type { Line } from './jinja/page.ts';
import { asksWhatExists } from './jinja/sketch.ts';
import { type Entry, knownText } from './outline.ts';
import { checkPeriodicSection, PERIODIC_KEYS } from './periodic-sections.ts';
import { type SourceFile, slsNameOf } from './source-tree.ts';
import type { Templates } from './templates.ts';
import type { Tools } from './tools.ts';
import { checkTopFile, type Grant } from './top-files.ts';

const SECRET_KEY = /(^|[_.-])(password|passwd|passphrase|secret|token|(private|secret|api)_?key)$/i;
const SECRET_TEXT = /-----BEGIN (PGP MESSAGE|[A-Z ]*PRIVATE KEY)-----/;
/** Nothing, or what only one minion's key opens. */
const HARMLESS = /^$|^sealed:v1:/;
const ADVICE = 'Grains are what a minion says of itself, so any minion can get it. Target by id, or by class.';

interface Secret {
  readonly key: string;
  readonly line: Line;
}

interface PillarFile {
  readonly secrets: Secret[];
  readonly includes: string[];
}

function secretsIn(entry: Entry, path: Value[] = [], value = entry.value): Secret[] {
  if (isMapping(value) || Array.isArray(value))
    return [...value.entries()].flatMap(([key, item]) => secretsIn(entry, [...path, key], item));
  const key = [entry.key, ...path].map(str);
  const isSecret =
    typeof value === 'string' &&
    !HARMLESS.test(value) &&
    (SECRET_KEY.test(key.at(-1) ?? '') || SECRET_TEXT.test(value));
  return isSecret ? [{ key: key.join(':'), line: entry.lineAt(...path) }] : [];
}

async function checkPillarFile(source: SourceFile, templates: Templates, tools: Tools): Promise<PillarFile> {
  const { entries } = await templates.outline(source, slsNameOf(source.path));
  const includes: string[] = [];
  for (const entry of entries) {
    const key = PERIODIC_KEYS.find((name) => name === entry.key);
    if (key && isMapping(entry.value) && entry.isPlain)
      await checkPeriodicSection(
        { key, entries: entry.value, isOnMaster: false, isWhole: false, placeOf: entry.lineAt },
        tools,
      );
    for (const [index, item] of (entry.key === 'include' && Array.isArray(entry.value) ? entry.value : []).entries()) {
      const [name, place] = [knownText(isMapping(item) ? [...item.keys()][0] : item), entry.lineAt(index)];
      if (name === undefined || place.isMixed) continue;
      const isSure = !(place.conditions.length > 0 && asksWhatExists(source));
      const found = await templates.tree.requireSls(
        source.saltenv,
        absolutePillarName(name, source.path),
        place,
        isSure,
      );
      includes.push(...found.map((sls) => `${source.saltenv}:${sls}`));
    }
  }
  return { secrets: entries.flatMap((entry) => secretsIn(entry)), includes };
}

/** Checks the pillar roots, and that no secret in them goes to whoever claims a grain. Its value is never shown. */
export async function checkPillar(
  templates: Templates,
  nodegroups: Mapping,
  topPath: string,
  tools: Tools,
): Promise<void> {
  const { tree } = templates;
  const { findings } = tools;
  const files = new Map<string, PillarFile>();
  const grants: Grant[] = [];
  for await (const source of tree.sources((path) => path.endsWith('.sls'))) {
    if (source.path === topPath) grants.push(...(await checkTopFile(source, templates, nodegroups, tools)));
    else files.set(`${source.saltenv}:${slsNameOf(source.path)}`, await checkPillarFile(source, templates, tools));
  }

  for (const { sls, target, isByGrain, place } of grants) {
    const reached = new Set([sls]);
    for (const name of reached) for (const included of files.get(name)?.includes ?? []) reached.add(included);
    const secrets = [...reached].flatMap((name) => files.get(name)?.secrets ?? []);
    const [first] = secrets;
    if (isByGrain && first) {
      const message = `'${sls}' holds the secret '${first.key}' (${first.line.file}:${first.line.line}), and is granted by grain`;
      findings.add('warning', { kind: 'secret', place, subject: first.key, message, hint: ADVICE });
    }
    for (const { key, line } of target === '*' && !isByGrain ? secrets : []) {
      if (!line.conditions.some((condition) => condition.isByGrain)) continue;
      findings.add('warning', {
        kind: 'secret',
        place: line,
        subject: key,
        message: `The secret '${key}' is granted by grain`,
        hint: ADVICE,
      });
    }
  }
}
