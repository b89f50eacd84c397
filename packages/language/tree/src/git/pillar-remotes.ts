import type { TreeSettings } from '@saltern/config';
import { urlWithoutLogin } from '@saltern/text';
import { UserError, type Value } from '@saltern/values';
import type { SourceSettings } from '../backends.ts';
import type { Layer } from '../overlay.ts';
import { ANY_ENVIRONMENT } from '../root-folders.ts';
import { ACCESS_OPTIONS, accessOf } from './access.ts';
import { CommitFiles, type Placement } from './commit-files.ts';
import { type Remote, settingsWith } from './gitfs-remotes.ts';
import { mirrorOf } from './mirror.ts';
import { namedEntries, RemoteOptions } from './options.ts';
import { commitNamed, type Revision } from './revision.ts';

export interface PillarRemote extends Remote, Placement {
  /** `BRANCH URL` as the config has it, without credentials. */
  readonly id: string;
  /** A branch, a tag, a commit or `__env__`. */
  readonly branch: string;
  readonly base: string;
  readonly env?: string;
  readonly allSaltenvs?: string;
  readonly fallback?: string;
}

const OPTIONS = [...ACCESS_OPTIONS, 'base', 'env', 'root', 'mountpoint', 'all_saltenvs', 'fallback'];

/** The remotes of one `git` entry of `ext_pillar`. */
export function pillarRemotes(entry: Value, settings: SourceSettings): PillarRemote[] {
  return namedEntries(entry).map(([written, given]) => {
    const [, branch = settings.git_pillar_branch, url = ''] = /^(?:([^\s:]+)\s+)?(.*)$/s.exec(written.trim()) ?? [];
    const id = urlWithoutLogin(written);
    const options = new RemoteOptions(`git pillar remote ${id}`, given, OPTIONS, settingsWith(settings, 'git_pillar'));
    if (/\s(root|env)=/.test(url)) throw options.fault("its options must be written as '- name: value'");
    const access = accessOf(url, options);
    return {
      id,
      name: options.text('name'),
      access,
      mirror: mirrorOf(access, settings),
      branch,
      base: options.text('base') ?? 'master',
      env: options.text('env'),
      root: options.folder('root'),
      mountpoint: options.folder('mountpoint'),
      allSaltenvs: options.text('all_saltenvs'),
      fallback: options.text('fallback'),
    };
  });
}

/** The pillar environment that a remote belongs to, for a minion that asks for `asked`. */
export function environmentOf({ branch, base, env }: PillarRemote, asked: string): string {
  const name = branch === ANY_ENVIRONMENT ? asked : branch;
  return env ?? (name === base ? 'base' : name);
}

/**
 * A remote's files; `undefined` when it follows the environment and lacks this one. Whatever else is missing is an
 * error, since a state run with half its pillar can do harm.
 */
export async function pillarFiles(
  remote: PillarRemote,
  asked: string,
  revision: Revision,
  settings: TreeSettings,
): Promise<Layer | undefined> {
  const { id, mirror, branch, base, allSaltenvs, fallback } = remote;
  const refs = revision.get(mirror.key);
  if (!refs) throw new UserError(`${id} has not been fetched yet, or had not when the job began; the log says why`);
  const configured = branch === ANY_ENVIRONMENT ? (allSaltenvs ?? (asked === 'base' ? base : undefined)) : branch;
  // A minion that could name a commit could read what has since been taken from it.
  const commit =
    (await commitNamed(configured ?? asked, configured ? ['branch', 'tag', 'sha'] : ['branch', 'tag'], mirror, refs)) ??
    (await commitNamed(fallback, ['branch', 'tag', 'sha'], mirror, refs));
  if (commit === undefined && branch !== ANY_ENVIRONMENT) throw new UserError(`${id}: there is no such branch or tag`);
  if (commit === undefined) return undefined;
  const unfiltered = { ...settings, file_ignore_glob: [], file_ignore_regex: [] };
  const files = new CommitFiles(mirror.objects, commit, remote, unfiltered);
  if (branch !== ANY_ENVIRONMENT && !(await files.hasRoot()))
    throw new UserError(`${id}: its root '${remote.root.join('/')}' is not a folder of that branch or tag`);
  return files;
}
