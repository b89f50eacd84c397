import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';

/** The top of the git work tree that holds the folder, or else the folder itself. */
export function repositoryAround(folder: string): string {
  const start = realpathSync(folder);
  for (let above = start; above !== dirname(above); above = dirname(above))
    if (existsSync(join(above, '.git'))) return above;
  return start;
}

/** A path from the top of the repository, or an absolute one outside it. GitHub shows no result under a link's name. */
export function pathInRepository(file: string, repository: string): string {
  const real = existsSync(file) ? realpathSync(file) : resolve(file);
  const inside = relative(repository, real);
  return inside.split('/')[0] === '..' ? real : inside || '.';
}
