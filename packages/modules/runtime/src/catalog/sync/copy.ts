import { readFileSync } from 'node:fs';
import type { Context } from '@saltern/engine';
import {
  type KindName,
  LARGEST_CODE_BYTES,
  namesOfPythonModule,
  OWN_CODE_EXTENSION,
  readSyncedCode,
  type SyncedCode,
  type SyncedFile,
  syncedCodePath,
} from '@saltern/registry';
import { matchesGlob } from '@saltern/text';
import type { TreeFile } from '@saltern/tree';
import { decodeText, messageOf, type Value } from '@saltern/values';

interface Selection {
  readonly saltenvs: readonly string[];
  readonly whitelist?: readonly Value[];
  readonly blacklist?: readonly Value[];
}

const moduleNameOf = (path: string): string => path.replace(OWN_CODE_EXTENSION, '').replaceAll('/', '.');

/** `_utils/` is Python's alone: other files import their helpers by relative paths. */
function isCode(kind: KindName, path: string): boolean {
  if (path.endsWith('.py')) return true;
  return kind !== 'utils' && OWN_CODE_EXTENSION.test(path) && !/\.(d|test)\.\w+$/.test(path);
}

function isWanted(path: string, { whitelist, blacklist }: Selection): boolean {
  const fits = (pattern: Value): boolean => matchesGlob(String(pattern), moduleNameOf(path));
  return (whitelist?.some(fits) ?? true) && !blacklist?.some(fits);
}

/** Compiled here, once, so that no later call pays for the compiler. Line numbers stay as they are. */
async function compile(file: TreeFile, path: string): Promise<SyncedFile> {
  const sha256 = file.sha256();
  if (file.size > LARGEST_CODE_BYTES) return { sha256, fault: 'The file is larger than 4 MiB' };
  try {
    const source = decodeText(readFileSync(file.localPath), path);
    if (path.endsWith('.py')) return { sha256, python: source, names: namesOfPythonModule(path, source) };
    const { transform } = await import('sucrase');
    const transforms = path.endsWith('ts') ? (['typescript', 'imports'] as const) : (['imports'] as const);
    return { sha256, code: transform(source, { transforms: [...transforms], disableESTransforms: true }).code };
  } catch (error) {
    return { sha256, fault: messageOf(error) };
  }
}

async function findCode(kind: KindName, selection: Selection, { files }: Context): Promise<Map<string, TreeFile>> {
  const found = new Map<string, TreeFile>();
  for (const saltenv of selection.saltenvs) {
    for (const fullPath of (await files.list(saltenv, `_${kind}`)).files) {
      const path = fullPath.slice(`_${kind}/`.length);
      const file = isCode(kind, path) && isWanted(path, selection) ? await files.find(saltenv, fullPath) : undefined;
      if (file) found.set(path, file);
    }
  }
  return found;
}

/** Makes this minion's copy of one kind of code what the file roots hold now. */
export async function copyCode(
  kind: KindName,
  selection: Selection,
  context: Context,
  isStored: boolean,
): Promise<{ updated: string[]; compiled: string[]; changed: boolean }> {
  const before = new Map(isStored ? Object.entries(readSyncedCode(context.settings, kind)) : []);
  const after = new Map<string, SyncedFile>();
  const [updated, compiled]: [string[], string[]] = [[], []];
  for (const [path, file] of await findCode(kind, selection, context)) {
    const known = before.get(path);
    const synced = known?.sha256 === file.sha256() ? known : await compile(file, path);
    if (synced !== known) updated.push(`${kind}.${moduleNameOf(path)}`);
    if (synced !== known && 'code' in synced) compiled.push(moduleNameOf(path));
    if ('fault' in synced) context.log.error(`_${kind}/${path} does not compile: ${synced.fault}`);
    after.set(path, synced);
  }
  const changed = updated.length > 0 || after.size !== before.size;
  const path = syncedCodePath(context.settings, kind);
  const stored: SyncedCode = { version: 1, files: Object.fromEntries(after) };
  if (changed && after.size === 0) context.host.storage.remove(path);
  else if (changed) context.host.storage.write(path, JSON.stringify(stored));
  return { updated, compiled, changed };
}
