import { absolutePillarName } from '@saltern/pillar';
import { isMapping, type Mapping, str, type Value } from '@saltern/values';
import type { Line } from './jinja/page.ts';
import { asksWhatExists } from './jinja/sketch.ts';
import { type Entry, knownText } from './outline.ts';
import { checkPeriodicSection, PERIODIC_KEYS } from './periodic-sections.ts';
import type { PillarKeys } from './pillar-keys.ts';
import { type SourceFile, slsNameOf, type TreePath } from './source-tree.ts';
import type { Templates } from './templates.ts';
import type { GiveWay, Tools } from './tools.ts';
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

interface PillarOptions {
  readonly topPath: string;
  readonly nodegroups: Mapping;
  readonly keys: PillarKeys;
}

interface PillarFile {
  readonly file: string;
  readonly entries: readonly Entry[];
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
  return { file: source.file, entries, secrets: entries.flatMap((entry) => secretsIn(entry)), includes };
}

/** No secret may go to whoever claims a grain. Its value is never shown. */
function checkSecrets(grants: readonly Grant[], files: ReadonlyMap<string, PillarFile>, { findings }: Tools): void {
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

/** Checks the pillar roots. */
export class PillarFiles {
  constructor(
    readonly templates: Templates,
    private readonly options: PillarOptions,
    private readonly tools: Tools,
  ) {}

  async checkAll(giveWay: GiveWay): Promise<void> {
    const files = new Map<string, PillarFile>();
    const grants: Grant[] = [];
    for (const at of await this.templates.tree.paths((path) => path.endsWith('.sls'))) {
      await giveWay();
      const read = await this.read(at);
      if (Array.isArray(read)) grants.push(...read);
      else files.set(`${at.saltenv}:${slsNameOf(at.path)}`, read);
    }
    checkSecrets(grants, files, this.tools);
  }

  async read(at: TreePath): Promise<Grant[] | PillarFile> {
    const { templates, options, tools } = this;
    const read = await templates.tree.step<Grant[] | PillarFile>('read', at, async () => {
      const source = await templates.tree.read(at.saltenv, at.path);
      if (!source) return [];
      if (at.path === options.topPath) return checkTopFile(source, templates, options.nodegroups, tools);
      return checkPillarFile(source, templates, tools);
    });
    if (!Array.isArray(read)) options.keys.set(read.file, read.entries);
    return read;
  }
}
