import { dirname, join } from 'node:path';
import { outputOf } from './tools.mjs';

export async function buildTarball({ root, scratch, name, isQuick }) {
  const path = join(scratch, `${name}.tar.gz`);
  await outputOf('tar', [
    ...['--format=ustar', '--sort=name', '--owner=0', '--group=0', '--numeric-owner'],
    `--transform=s/^saltern/${name}/`,
    `--use-compress-program=gzip --no-name -${isQuick ? 1 : 9}`,
    ...['-cf', path, '-C', dirname(root), 'saltern'],
  ]);
  return path;
}
