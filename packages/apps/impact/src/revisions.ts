import { join } from 'node:path';
import { type MasterConfig, type MasterSettings, silentLog } from '@saltern/config';
import { fixedPartOf, loadGit, localDisk, type TreeFile, usesGit } from '@saltern/tree';
import { repr, UserError } from '@saltern/values';
import { Revision } from './compile/revision.ts';
import { Secrets } from './compile/secrets.ts';
import type { ImpactOptions } from './report.ts';
import { Repository } from './trees/repository.ts';
import { isWithin, revisionDisk } from './trees/revision-disk.ts';

/** Into the scratch folder, once, so that both revisions see the same commits and the master's copies stay as they are. */
async function fetchRemotes(settings: MasterSettings): Promise<void> {
  if (!usesGit(settings)) return;
  const sources = new (await loadGit()).GitSources(settings, silentLog);
  for (const mirror of sources.mirrors.keys())
    if ((await sources.update(mirror)) === 'failed')
      throw new UserError(`Cannot fetch ${mirror.url}, which the config names`);
}

/** A command cannot be shown a revision, so it would hide what has changed. */
function refuseCommandsOver(folder: string, { ext_pillar, exclude_ext_pillar }: MasterSettings): void {
  for (const kind of ['cmd_json', 'cmd_yaml'].filter((each) => !exclude_ext_pillar.includes(each))) {
    if (ext_pillar.some((entry) => repr(entry.get(kind) ?? null).includes(`${folder}/`)))
      throw new UserError(
        `The ext_pillar ${kind} runs a command on files of ${folder}, and cannot do so at a revision`,
        {
          hint: 'To do without it, name it in exclude_ext_pillar.',
        },
      );
  }
}

/** With a config that reads nothing of the repository, every commit would seem harmless. */
function refuseUnrelated(folder: string, { file_roots, pillar_roots, ext_pillar, master_tops }: MasterSettings): void {
  const roots = [...file_roots.values(), ...pillar_roots.values()].flat().map(fixedPartOf);
  const others = repr([...ext_pillar.filter((entry) => !entry.has('git')), master_tops]).match(/(?<=')\/[^']*/g) ?? [];
  const paths = [...roots, ...others].map((path) => localDisk.resolve(path)?.realPath ?? path);
  if (paths.some((path) => isWithin(folder, path) || isWithin(path, folder))) return;
  throw new UserError(`None of the config's roots is in ${folder}`, {
    hint: 'Give -c a config whose file_roots and pillar_roots lead into the repository.',
  });
}

/** The two revisions. All that they write is in `scratch`. */
export async function openRevisions(
  master: MasterConfig,
  { repo, from, to }: ImpactOptions,
  scratch: string,
): Promise<[from: Revision, to: Revision]> {
  const repository = new Repository(repo);
  const commits = [repository.commitOf(from), to === undefined ? undefined : repository.commitOf(to)];
  const settings = { ...master.settings, data_dir: join(scratch, 'data'), cachedir: join(scratch, 'cache') };
  refuseUnrelated(repository.folder, settings);
  refuseCommandsOver(repository.folder, settings);
  await fetchRemotes(settings);
  // Git keeps no empty folder, and a pillar root must exist.
  const emptyRoots = [...settings.pillar_roots.values()]
    .flat()
    .flatMap((root) => localDisk.resolve(root)?.realPath ?? [])
    .filter((root) => localDisk.children(root).size === 0);
  const [shared, secrets] = [[...repository.ignored(), ...emptyRoots], new Secrets(scratch)];
  const isPublic = ({ localPath }: TreeFile): boolean =>
    [scratch, repository.folder].some((folder) => isWithin(folder, localPath)) &&
    !shared.some((path) => isWithin(path, localPath));
  const revisions = commits.map((commit, index) => {
    const disk = commit
      ? revisionDisk(repository.checkOut(commit, join(scratch, `tree-${index}`)), shared)
      : revisionDisk();
    return new Revision({ ...master, settings }, disk, secrets, scratch, isPublic);
  });
  return revisions as [Revision, Revision];
}
