import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { globPaths, matchesGlob } from '@saltern/text';
import { decodeText, type Mapping, mapping, UserError } from '@saltern/values';
import type { RosterEntry } from './host.ts';

interface Block {
  /** Absent before the first `Host`, and for a `Match`. */
  readonly patterns?: readonly string[];
  readonly keywords: Set<string>;
}

/** As deep as ssh goes. */
const DEEPEST_INCLUDE = 16;

export const expandHome = (path: string): string => path.replace(/^~(?=\/|$)/, () => homedir());

const namesIn = (folder: string): string[] =>
  existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : [];

function blocksIn(file: string, outer: Block, depth = 0): Block[] {
  if (depth > DEEPEST_INCLUDE) throw new UserError('Its includes go round in a circle', { place: { file } });
  const blocks: Block[] = [];
  let current = outer;
  for (const line of decodeText(readFileSync(file), file).split('\n')) {
    const [, word = '', rest = ''] = /^\s*(\w+)[\s=]+(.*)/.exec(line) ?? [];
    const values = (rest.replace(/(^|\s)#.*/, '').match(/"[^"]*"|\S+/g) ?? []).map((one) => one.replaceAll('"', ''));
    const keyword = word.toLowerCase();
    if (keyword === 'host' || keyword === 'match') {
      current = { patterns: keyword === 'host' ? values : undefined, keywords: new Set() };
      blocks.push(current);
    } else if (keyword === 'include') {
      const files = values.flatMap((pattern) => globPaths(resolve(homedir(), '.ssh', expandHome(pattern)), namesIn));
      for (const included of files.filter((path) => existsSync(path) && statSync(path).isFile()))
        blocks.push(...blocksIn(included, current, depth + 1));
    } else current.keywords.add(keyword);
  }
  return blocks;
}

function mayApplyTo({ patterns }: Block, alias: string): boolean {
  const fitting = patterns?.filter((pattern) => matchesGlob(pattern.replace(/^!/, ''), alias));
  return !fitting || (fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith('!')));
}

/** The names after `Host` that are no patterns. ssh itself reads how to reach them, so no default may hide that. */
export function readSshConfigRoster(file: string): Map<string, RosterEntry> {
  const top: Block = { keywords: new Set() };
  const blocks = [top, ...blocksIn(file, top)];
  const configFile = file === join(userInfo().homedir, '.ssh/config') ? undefined : file;
  const aliases = blocks.flatMap(({ patterns = [] }) => patterns.filter((pattern) => !/[*?!]/.test(pattern)));
  const entryOf = (alias: string): RosterEntry => ({
    configFile,
    placeOf: () => ({ file }),
    // Only for a host that is targeted, as it looks at every block.
    get keys(): Mapping {
      const keys = mapping({ host: alias });
      for (const key of ['user', 'port'])
        if (blocks.some((block) => block.keywords.has(key) && mayApplyTo(block, alias))) keys.set(key, null);
      return keys;
    },
  });
  return new Map(aliases.map((alias) => [alias, entryOf(alias)]));
}
