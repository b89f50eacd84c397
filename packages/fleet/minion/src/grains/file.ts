import { mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { editYaml, parseYaml } from '@saltern/codecs';
import type { Logger } from '@saltern/config';
import { writeAtomically } from '@saltern/disk';
import { decodeText, isMapping, type Mapping, UserError } from '@saltern/values';

export function parseGrainsFile(bytes: Uint8Array, file: string): Mapping {
  const grains = parseYaml(decodeText(bytes, file), { file, duplicateKeys: 'last' }) ?? new Map();
  if (isMapping(grains)) return grains;
  throw new UserError('The grains file must be a mapping of names to values', { place: { file, line: 1 } });
}

export async function writeGrainsFile(file: string, oldBytes: Uint8Array, grains: Mapping, log: Logger): Promise<void> {
  const text = await editYaml({ path: file, bytes: oldBytes }, grains, log, { allowUnicode: true });
  const old = statSync(file, { throwIfNoEntry: false });
  mkdirSync(dirname(file), { recursive: true });
  const owner = old && process.getuid?.() === 0 ? { uid: old.uid, gid: old.gid } : undefined;
  writeAtomically(old ? realpathSync(file) : file, text, { mode: old ? old.mode & 0o7777 : 0o600, owner });
}
