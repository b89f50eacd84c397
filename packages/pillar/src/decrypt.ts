import { describeError, lookupParts, type Mapping, str, toJson, UserError, type Value } from '@saltern/data';
import { type RenderEnvironment, renderData } from '@saltern/template';
import { type Compile, isFault } from './input.ts';

async function decrypted(value: Value, renderer: string, environment: RenderEnvironment): Promise<Value> {
  if (typeof value === 'string') {
    if (renderer === 'gpg' && !value.includes('-----BEGIN PGP MESSAGE-----')) return value;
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
      if (!decrypt_pillar_renderers.includes(renderer)) {
        const allowed = decrypt_pillar_renderers.join(', ');
        throw new UserError(`'${renderer}' is not a valid decryption renderer. Valid choices are: ${allowed}`);
      }
      const plain = await decrypted(value, renderer, compile.environmentFor(pillar, compile.files));
      if (plain !== value) replaceIn(holder, parts.at(-1) as string, plain);
    } catch (error) {
      if (!isFault(error)) throw error;
      compile.errors.push(`Failed to decrypt pillar key '${path}': ${describeError(error)}`);
    }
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
