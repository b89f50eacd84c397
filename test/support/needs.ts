// What a test may need beyond Node, npm, git and the programs that every Debian has. A test names its needs as tags:
// `test('...', { tags: ['gpg', 'root'] }, ...)`, the same for a `describe`, or `@module-tag gpg` in a file's first comment.
// Where one is missing the test is skipped, and the end of the run says so. With NO_SKIPS=1 nothing may be skipped.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isKnownNode } from '../../scripts/build/start/node-tuning.mjs';
import { hasPostgres } from './postgres-server.mjs';

const onPath = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

export const CHROMIUM = onPath('chromium') ?? onPath('chromium-browser');
export const SLAPD = '/usr/sbin/slapd';

const PROGRAMS = ['getfattr', 'gpg', 'openssl', 'perl', 'python3', 'setfacl', 'ssh-keygen'];
/** Where the renderer looks. */
const FIND_MAKO = "import sys; sys.path.append('/usr/lib/python3/dist-packages'); import mako";
const NEEDS = {
  ...Object.fromEntries(PROGRAMS.map((name) => [name, () => onPath(name)])),
  chromium: () => CHROMIUM,
  postgres: () => hasPostgres,
  slapd: () => existsSync(SLAPD),
  'python3-mako': () => spawnSync('python3', ['-c', FIND_MAKO]).status === 0,
  root: () => process.geteuid() === 0,
  'long-term-node': () => isKnownNode,
};

const allowsSkips = !process.env.NO_SKIPS;

/** For vitest's config. */
export const needTags = () =>
  Object.entries(NEEDS).map(([name, isMet]) => ({ name, ...(allowsSkips && !isMet() && { skip: true }) }));

/** Lists the tests that were skipped, by what they lack. */
export class SkipReporter {
  constructor(tags) {
    this.missing = tags.filter(({ skip }) => skip).map(({ name }) => name);
  }

  onTestRunEnd(files) {
    const byReason = new Map();
    for (const test of files.flatMap((file) => [...file.children.allTests('skipped')])) {
      const lacks = this.missing.filter((need) => test.tags.includes(need));
      // Others were left out by a filter, or follow a hook that failed.
      if (lacks.length === 0 && allowsSkips) continue;
      const reason = allowsSkips ? `SKIPPED for want of ${lacks.join(' and ')}` : 'FAILED, as no test may be skipped';
      byReason.set(reason, [...(byReason.get(reason) ?? []), `  ${test.module.relativeModuleId} > ${test.fullName}`]);
    }
    for (const [reason, names] of byReason) console.log(`${reason} (${names.length}):\n${names.join('\n')}\n`);
    if (!allowsSkips && byReason.size > 0) process.exitCode = 1;
  }
}
