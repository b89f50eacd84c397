import { join } from 'node:path';
import type { FileReader } from '@saltern/kit';
import { UserError } from '@saltern/values';

const DEEPEST_INCLUDE = 10;
const ESCAPES: Record<string, string> = { b: '\b', t: '\t', n: '\n', r: '\r', s: ' ', '\\': '\\', '"': '"', "'": "'" };

function valueIn(text: string): string {
  const quoted = /^(["'])((?:\\.|[^\\])*?)\1\s*(?:#.*)?$/.exec(text)?.[2];
  const bare = quoted ?? (text.split('#')[0] as string).trim();
  return bare.replace(/\\(.)/g, (whole, letter) => ESCAPES[letter] ?? whole);
}

/** The options of these groups in a my.cnf, the later after the earlier. Their names are spelled with dashes. */
export function readOptions(files: FileReader, path: string, groups: readonly string[], depth = 0): [string, string][] {
  if (depth > DEEPEST_INCLUDE) throw new UserError(`${path} is included too deeply`);
  const included = (file: string) => readOptions(files, file, groups, depth + 1);
  let isWanted = false;
  return (files.read(path)?.toString() ?? '').split('\n').flatMap((raw): [string, string][] => {
    const line = raw.trim();
    const [, folder, target] = /^!include(dir)?\s+(.+)/.exec(line) ?? [];
    if (target && !folder) return included(target);
    if (target) {
      const names = files.status(target) ? files.list(target).filter((name) => name.endsWith('.cnf')) : [];
      return names.sort().flatMap((name) => included(join(target, name)));
    }
    const group = /^\[([^\]]*)\]/.exec(line)?.[1];
    if (group !== undefined) isWanted = groups.includes(group.trim().toLowerCase());
    const [, name, value] = /^([\w-]+)\s*(?:=\s*(.*))?/.exec(line) ?? [];
    if (!isWanted || name === undefined) return [];
    return [
      [
        name
          .toLowerCase()
          .replaceAll('_', '-')
          .replace(/^loose-/, ''),
        valueIn(value ?? ''),
      ],
    ];
  });
}
