import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from './scratch.ts';

export const link = (target) => ({ mode: '120000', text: target });
export const executable = (text) => ({ mode: '100755', text });

/** A bare repository that lasts for one test. */
export function scratchRepository(branches = {}) {
  const folder = join(scratchFolder(), 'remote.git');
  const env = { PATH: process.env.PATH, GIT_DIR: folder, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (args, input) => execFileSync('git', args, { env, input, encoding: 'utf8' }).trim();
  const data = (text) => Buffer.concat([Buffer.from(`data ${Buffer.byteLength(text)}\n`), Buffer.from(text)]);
  const header = (ref) => `commit ${ref}\ncommitter Test <test@example.com> 0 +0000\ndata 0\n`;
  git(['init', '--bare', '--quiet', '--template=']);

  /** Points each ref, a branch unless it starts with `refs/`, at a new commit of just these files, with no parent. */
  function push(refs) {
    const stream = Object.entries(refs).flatMap(([name, files]) => [
      header(name.startsWith('refs/') ? name : `refs/heads/${name}`),
      ...Object.entries(files).flatMap(([path, file]) => [
        `M ${file.mode ?? '100644'} inline ${path}\n`,
        data(file.text ?? file),
        '\n',
      ]),
    ]);
    git(['fast-import', '--quiet', '--force'], Buffer.concat(stream.map((part) => Buffer.from(part))));
  }

  push(branches);
  return { folder, url: `file://${folder}`, git, push, commitOf: (ref) => git(['rev-parse', ref]) };
}
