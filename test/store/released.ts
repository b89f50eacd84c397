import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/scratch.ts';

export const DATA_DIR = 'master/var/lib/saltern/master';
export const PKI_DIR = 'master/etc/salt/pki/master';

/** In the store of format 5: pillar, a grain, an argument, a runner's argument, and a deleted mine entry in free pages. */
export const SECRETS = ['plum-jam-42', 'rye-bread-9', 'fig-tart-77', 'pear-flan-5', 'date-loaf-3'];

/**
 * By their paths in a scratch fleet, the files of a master and its minion `web1` as commit a20167a wrote them, and a
 * sealed `token`. The master stopped during a job, whose return is in the outbox with a scheduled job's.
 */
export function releasedFiles() {
  const root = scratchFolder();
  execFileSync('tar', ['-xzf', join(import.meta.dirname, 'format-5.tar.gz'), '-C', root]);
  return filesIn(root);
}

export function filesIn(root) {
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [path.slice(root.length + 1), readFileSync(path)]));
}

/** Those of these texts that any file under the folder holds. */
export function foundIn(folder, texts = SECRETS) {
  const contents = Object.values(filesIn(folder));
  return texts.filter((text) => contents.some((content) => content.includes(text)));
}
