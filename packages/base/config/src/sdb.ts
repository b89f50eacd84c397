import { parseYaml, YamlError } from '@saltern/codecs';
import {
  absorb,
  decodeText,
  isMapping,
  isTruthy,
  lookup,
  type Mapping,
  MERGE_STRATEGIES,
  str,
  UserError,
  type Value,
} from '@saltern/values';

interface SdbAddress {
  readonly profile: string;
  readonly key: string;
}

export const isSdbUri = (value: unknown): value is `sdb://${string}` =>
  typeof value === 'string' && value.startsWith('sdb://');

export function sdbAddressOf(uri: Value): SdbAddress | undefined {
  const [, profile, key] = (isSdbUri(uri) && /^sdb:\/\/([^/]*)\/(.+)$/s.exec(uri)) || [];
  return profile === undefined || key === undefined ? undefined : { profile, key };
}

export const isSdbProfile = (value: Value | undefined): value is Mapping => isMapping(value) && value.has('driver');

/** At any depth. */
export function sdbUrisIn(value: Value): string[] {
  if (isSdbUri(value)) return [value];
  return Array.isArray(value) || isMapping(value) ? [...value.values()].flatMap(sdbUrisIn) : [];
}

/** A copy in which each address that has an answer is replaced by it. An answer is not searched again. */
export function withSdbAnswers(value: Value, answers: ReadonlyMap<string, Value>): Value {
  if (isSdbUri(value)) return answers.has(value) ? (answers.get(value) as Value) : value;
  if (Array.isArray(value)) return value.map((item) => withSdbAnswers(item, answers));
  return isMapping(value) ? new Map(Array.from(value, ([key, item]) => [key, withSdbAnswers(item, answers)])) : value;
}

function parseSecrets(text: string, file: string): Value {
  try {
    return parseYaml(text, { file }) ?? new Map();
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    // The line, and what the reader says of it, may hold the secret.
    const hint = error.hint ?? 'Check the quotes and the indentation, and that no key stands twice.';
    throw new UserError('This line of the sdb file is not valid YAML', {
      place: { file, line: error.place.line },
      hint,
    });
  }
}

/** The files of a `yaml` profile, merged. */
export function sdbYamlData(profile: Mapping, read: (path: string) => Uint8Array | undefined): Mapping {
  const asked = lookup(profile, 'merge:strategy') ?? 'smart';
  const strategy = MERGE_STRATEGIES.find((name) => name === asked);
  if (!strategy) throw new UserError(`An sdb profile's merge strategy must be one of ${MERGE_STRATEGIES.join(', ')}`);
  const data: Mapping = new Map();
  for (const file of [profile.get('files') ?? []].flat().map(str)) {
    const bytes = read(file);
    if (bytes === undefined) throw new UserError(`The sdb file ${file} does not exist`);
    const own = parseSecrets(decodeText(bytes, file), file);
    if (!isMapping(own)) throw new UserError('An sdb file must be a mapping', { place: { file, line: 1 } });
    absorb(data, own, { strategy, mergeLists: isTruthy(lookup(profile, 'merge:merge_lists')) });
  }
  return data;
}

/**
 * The answers that need no module: the environment's, and those of plain YAML files. One that fails is left out, to fail
 * again for whoever needs it.
 */
export function plainSdbAnswers(given: Mapping, read: (path: string) => Uint8Array | undefined): Map<string, Value> {
  const answers = new Map<string, Value>();
  const forbidden = [given.get('disable_sdbs') ?? []].flat();
  for (const uri of sdbUrisIn(given)) {
    const address = sdbAddressOf(uri);
    const profile = address && given.get(address.profile);
    if (!address || !isSdbProfile(profile) || forbidden.includes(profile.get('driver') ?? null)) continue;
    if (profile.get('driver') === 'env') answers.set(uri, process.env[address.key] ?? null);
    if (profile.get('driver') !== 'yaml' || isTruthy(profile.get('gpg'))) continue;
    try {
      answers.set(uri, lookup(sdbYamlData(profile, read), address.key) ?? null);
    } catch (error) {
      if (!(error instanceof UserError || (error instanceof Error && 'syscall' in error))) throw error;
    }
  }
  return answers;
}
