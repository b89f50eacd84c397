import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type MasterConfig, type MasterSettings, silentLog } from '@saltern/config';
import { isWithin } from '@saltern/text';
import { fixedPartOf, loadGit, localDisk, type TreeFile, usesGit } from '@saltern/tree';
import { repr, UserError } from '@saltern/values';
import { Revision } from './compile/revision.ts';
import { Secrets } from './compile/secrets.ts';
import type { ImpactOptions } from './report.ts';
import { type Checkout, Repository } from './trees/repository.ts';
import { revisionDisk } from './trees/revision-disk.ts';

/** Into the scratch folder, once, so that both revisions see the same commits and the master's copies stay as they are. */
export async function fetchRemotes(settings: MasterSettings): Promise<void> {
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

/** All that a process needs to open the two revisions. */
export interface Prepared {
  readonly folder: string;
  /** Nothing is written outside it. */
  readonly scratch: string;
  readonly from: Checkout;
  readonly to?: Checkout;
  /** What the working tree has and no revision can. */
  readonly shared: readonly string[];
  readonly key: string;
  readonly showsPillar: boolean;
}

export interface Comparison {
  readonly before: Revision;
  readonly after: Revision;
  /** The submodules that a compile has looked into, though their commit is not here. */
  readonly lacking: ReadonlySet<string>;
  readonly showsPillar: boolean;
}

export const writingIn = (scratch: string, settings: MasterSettings): MasterSettings => ({
  ...settings,
  data_dir: join(scratch, 'data'),
  cachedir: join(scratch, 'cache'),
});

export async function prepareRevisions(
  { settings }: MasterConfig,
  options: ImpactOptions,
  scratch: string,
): Promise<Prepared> {
  const repository = new Repository(options.repo);
  const { folder } = repository;
  const [from, to] = [
    repository.commitOf(options.from),
    options.to === undefined ? undefined : repository.commitOf(options.to),
  ];
  refuseUnrelated(folder, settings);
  refuseCommandsOver(folder, settings);
  await fetchRemotes(writingIn(scratch, settings));
  // Git keeps no empty folder, and a pillar root must exist.
  const emptyRoots = [...settings.pillar_roots.values()]
    .flat()
    .flatMap((root) => localDisk.resolve(root)?.realPath ?? [])
    .filter((root) => localDisk.children(root).size === 0);
  return {
    folder,
    scratch,
    from: repository.checkOut(from, join(scratch, 'from')),
    to: to === undefined ? undefined : repository.checkOut(to, join(scratch, 'to')),
    shared: [...repository.ignored(), ...emptyRoots],
    key: randomUUID(),
    showsPillar: options.showPillar === true,
  };
}

export function openRevisions(
  master: MasterConfig,
  { folder, scratch, from, to, shared, key, showsPillar }: Prepared,
): Comparison {
  const [config, secrets] = [{ ...master, settings: writingIn(scratch, master.settings) }, new Secrets(key, scratch)];
  const isPublic = ({ localPath }: TreeFile): boolean =>
    [scratch, folder].some((known) => isWithin(known, localPath)) && !shared.some((path) => isWithin(path, localPath));
  const lacking = new Set<string>();
  const open = (checkout?: Checkout) =>
    new Revision(
      config,
      revisionDisk(checkout, shared, (submodule) => lacking.add(submodule)),
      secrets,
      scratch,
      isPublic,
    );
  return { before: open(from), after: open(to), showsPillar, lacking };
}
