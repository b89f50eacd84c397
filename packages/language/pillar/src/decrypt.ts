import { toJson } from '@saltern/codecs';
import { type RenderEnvironment, renderData } from '@saltern/template';
import { clone, describeError, lookupParts, type Mapping, repr, str, UserError, type Value } from '@saltern/values';
import { type Compile, isFault } from './input.ts';

const CIPHER_MARK = '-----BEGIN PGP MESSAGE-----';

async function decrypted(value: Value, renderer: string, environment: RenderEnvironment): Promise<Value> {
  if (typeof value === 'string') {
    if (renderer === 'gpg' && !value.includes(CIPHER_MARK)) return value;
    // In a list the value reaches the renderer as data, and cannot start with a `#!` line of its own.
    const request = { source: toJson([value]), defaultPipe: `json|${renderer}`, saltenv: 'base' };
    return [(await renderData(request, environment)).value].flat()[0] ?? null;
  }
  if (value instanceof Map) {
    for (const [key, item] of value) value.set(key, await decrypted(item, renderer, environment));
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) value[index] = await decrypted(item, renderer, environment);
  }
  return value;
}

/** A mapping or a list is changed in place. */
export function decryptValue(
  value: Value,
  renderer: string,
  allowed: readonly string[],
  environment: RenderEnvironment,
): Promise<Value> {
  if (allowed.includes(renderer)) return decrypted(value, renderer, environment);
  throw new UserError(`'${renderer}' is not a valid decryption renderer. Valid choices are: ${allowed.join(', ')}`);
}

/** A copy of `pillar=`, decrypted with this machine's own keys by the renderer that `pillar_enc` names. */
export async function decryptOverride(
  override: Mapping,
  renderer: string,
  allowed: readonly string[],
  environment: RenderEnvironment,
): Promise<Mapping> {
  try {
    return (await decryptValue(clone(override), renderer, allowed, environment)) as Mapping;
  } catch (cause) {
    if (!(cause instanceof UserError)) throw cause;
    throw new UserError(`Failed to decrypt pillar override: ${cause.message}`, { cause });
  }
}

/** Each entry of `decrypt_pillar` is a path, or a mapping of paths to their renderers. */
function pathsToDecrypt({ settings }: Compile): [path: string, renderer: string][] {
  return settings.decrypt_pillar
    .flatMap((entry): [Value, Value][] => (entry instanceof Map ? [...entry] : [[entry, null]]))
    .map(([path, renderer]) => [str(path), str(renderer ?? settings.decrypt_pillar_default)]);
}

/** Decrypts, in place, the parts of the pillar that `decrypt_pillar` names. */
export async function decryptPillar(compile: Compile, pillar: Mapping): Promise<void> {
  const { decrypt_pillar_delimiter, decrypt_pillar_renderers } = compile.settings;
  for (const [path, renderer] of pathsToDecrypt(compile)) {
    const parts = path.split(decrypt_pillar_delimiter);
    const [holder, value] = [lookupParts(pillar, parts.slice(0, -1)), lookupParts(pillar, parts)];
    if (value === undefined) continue;
    try {
      const environment = compile.environmentFor(pillar, compile.files);
      const plain = await decryptValue(value, renderer, decrypt_pillar_renderers, environment);
      if (plain !== value) replaceIn(holder, parts.at(-1) as string, plain);
    } catch (error) {
      if (!isFault(error)) throw error;
      compile.errors.push(`Failed to decrypt pillar key '${path}': ${describeError(error)}`);
    }
  }
}

/** For `pillar=`: a master that decrypted it would open, for any minion, a secret that was meant for another. */
export function refuseToDecrypt(compile: Compile, override: Mapping): void {
  for (const [path] of pathsToDecrypt(compile)) {
    const value = lookupParts(override, path.split(compile.settings.decrypt_pillar_delimiter));
    if (repr(value ?? null).includes(CIPHER_MARK))
      compile.errors.push(`Failed to decrypt pillar key '${path}': the master does not decrypt what pillar= gives`);
  }
}

function replaceIn(holder: Value | undefined, part: string, plain: Value): void {
  if (holder instanceof Map) holder.set([...holder.keys()].find((key) => str(key) === part) ?? part, plain);
  else if (Array.isArray(holder)) {
    const member = holder.find((item) => item instanceof Map && item.has(part));
    if (member) replaceIn(member, part, plain);
    else holder.splice(Number(part), 1, plain);
  }
}
