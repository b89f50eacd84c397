import { mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseYaml, toYaml } from '@saltern/codecs';
import { writeAtomically } from '@saltern/disk';
import { compareText, decodeText, equals, isMapping, type Mapping, str, UserError } from '@saltern/values';

export function parseGrainsFile(bytes: Uint8Array, file: string): Mapping {
  const grains = parseYaml(decodeText(bytes, file), { file, duplicateKeys: 'last' }) ?? new Map();
  if (isMapping(grains)) return grains;
  throw new UserError('The grains file must be a mapping of names to values', { place: { file, line: 1 } });
}

/** Comment and blank lines, then one top-level key with all that belongs to it. */
const BLOCK = /((?:(?:#.*|---.*|[ \t]*)\n)*)([^\s#].*\n(?:(?:(?:#.*|[ \t]*)\n)*(?:[ \t]+\S|- |-(?=\n)).*\n)*)?/y;

/** Rewrites only the grains that changed. `undefined` when the text is not laid out as a block a grain. */
function editInPlace(text: string, grains: Mapping): string | undefined {
  const source = `${text.replaceAll('\r\n', '\n').trimEnd()}\n`;
  const unwritten = new Map(grains);
  let result = '';
  try {
    for (BLOCK.lastIndex = 0; BLOCK.lastIndex < source.length; ) {
      const [whole, comments, body = ''] = BLOCK.exec(source) as RegExpExecArray;
      if (whole === '') return undefined;
      result += comments;
      for (const [name, old] of (parseYaml(body) ?? new Map()) as Mapping) {
        const value = unwritten.get(name);
        if (value !== undefined) result += equals(old, value) ? body : toYaml(new Map([[name, value]]));
        unwritten.delete(name);
      }
    }
    if (unwritten.size > 0) result += toYaml(unwritten);
    if (!equals(parseYaml(result) ?? new Map(), grains)) return undefined;
    return text.includes('\r\n') ? result.replaceAll('\n', '\r\n') : result;
  } catch {
    return undefined;
  }
}

/** The file as Salt writes it, sorted; but one that somebody has put comments in keeps them, and its order. */
export function grainsFileText(oldText: string, grains: Mapping): string {
  const sorted = new Map([...grains].sort(([a], [b]) => compareText(str(a), str(b))));
  return (/(^|\s)#/.test(oldText) ? editInPlace(oldText, grains) : undefined) ?? toYaml(sorted, { allowUnicode: true });
}

export function writeGrainsFile(file: string, oldBytes: Uint8Array, grains: Mapping): void {
  const old = statSync(file, { throwIfNoEntry: false });
  mkdirSync(dirname(file), { recursive: true });
  const owner = old && process.getuid?.() === 0 ? { uid: old.uid, gid: old.gid } : undefined;
  const text = grainsFileText(decodeText(oldBytes, file), grains);
  writeAtomically(old ? realpathSync(file) : file, text, { mode: old ? old.mode & 0o7777 : 0o600, owner });
}
