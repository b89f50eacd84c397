import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type FileReader, isDirectory, readTextFile } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { pack } from 'tar-stream';

const WILDCARDS: Readonly<Record<string, string>> = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' };

/** The rules of a `.dockerignore`. One that fits a folder fits all in it, and the last that fits decides. */
export function ignoreRules(lines: readonly string[]) {
  const rules = lines
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .map((line) => {
      const pattern = posix.normalize(line.trim().replace(/^!\s*/, '')).replace(/^\/|\/$/g, '');
      const source = pattern.replace(/\*\*\/?|\[[^\]]+\]|\\.|\W/gu, (token) => {
        const plain = token.replace(/^\\(?=.)/, '').replace(/[$()*+.?[\\\]^{|}]/, '\\$&');
        return WILDCARDS[token] ?? (/^\[./.test(token) ? token : plain);
      });
      return { keeps: line.trim().startsWith('!'), fits: new RegExp(`^${source}(/|$)`, 's') };
    });
  return {
    isIgnored: (path: string): boolean => rules.findLast(({ fits }) => fits.test(path))?.keeps === false,
    hasExceptions: rules.some(({ keeps }) => keeps),
  };
}

/** The folder as a tar archive, in which all belongs to root. */
export function buildContext(files: FileReader, folder: string, dockerfile = 'Dockerfile'): Promise<Buffer> {
  if (!isDirectory(files, folder)) throw new UserError(`${folder} is not a directory`);
  const lines = readTextFile(files, `${folder}/.dockerignore`).lines.map(({ text }) => text);
  const { isIgnored, hasExceptions } = ignoreRules(lines);
  const needed = ['.dockerignore', posix.normalize(dockerfile)];
  const archive = pack();
  function add(name: string): void {
    const path = `${folder}/${name}`;
    const status = files.linkStatus(path);
    if (status === undefined) return;
    const isSent = needed.some((one) => `${one}/`.startsWith(`${name}/`)) || !isIgnored(name);
    const header = { name, mode: status.mode, mtime: new Date(status.modifiedMs) };
    if (status.kind === 'directory') {
      if (isSent) archive.entry({ ...header, type: 'directory' });
      if (isSent || hasExceptions) for (const inner of files.list(path)) add(`${name}/${inner}`);
    } else if (isSent && status.kind === 'symlink')
      archive.entry({ ...header, type: 'symlink', linkname: files.linkTarget(path) });
    else if (isSent && status.kind === 'file') archive.entry(header, files.read(path) ?? '');
  }
  for (const name of files.list(folder)) add(name);
  archive.finalize();
  return buffer(archive);
}
