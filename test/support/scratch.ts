import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes files by their paths under a folder. `ROOT` in a text stands for that folder. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === 'string' ? content.replace(/\bROOT\b/g, root) : content);
  }
}

/** A folder that is removed when the test ends. */
export function scratchFolder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'saltern-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(root, files);
  return root;
}
