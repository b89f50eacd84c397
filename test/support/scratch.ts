import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

/** Writes files by their paths under a folder. `ROOT` in a text stands for that folder. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === 'string' ? content.replace(/\bROOT\b/g, root) : content);
  }
}

/** A process may still be writing there. Node's own `maxRetries` does not list a folder again, and so cannot mend that. */
async function remove(root, tries = 10) {
  try {
    rmSync(root, { recursive: true, force: true });
  } catch (error) {
    if (tries === 1) throw error;
    await sleep(200);
    await remove(root, tries - 1);
  }
}

/** A folder that is removed when the test ends. */
export function scratchFolder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'saltern-')));
  onTestFinished(() => remove(root));
  writeFiles(root, files);
  return root;
}
