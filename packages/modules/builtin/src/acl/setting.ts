import { basename, dirname } from 'node:path';
import { type Host, itemsReversal, runOrFail, type Step } from '@saltern/kit';
import { append } from '@saltern/values';
import { readAcls, specOf } from './entries.ts';

/** Keeps a command line well below the kernel's limit. */
const NAMES_AT_ONCE = 400;

export interface Setting {
  /** Of setfacl. */
  readonly options: readonly string[];
  readonly paths: readonly string[];
  readonly failure?: string;
}

export type AclStep = Step & { readonly setting?: Setting };

/** `setfacl --recursive` would follow a folder that a user swaps for a link, and change what a hard link leads to. */
export async function setAcls({ files, commands }: Host, { options, paths, failure }: Setting): Promise<void> {
  const byFolder = new Map<string, string[]>();
  for (const path of paths) {
    const status = files.linkStatus(path);
    // `pin` fails on a hard link that was planted.
    if (status?.kind !== 'directory' && (status?.links ?? 0) > 1) await files.pin(path, async () => {});
    append(byFolder, dirname(path), `./${basename(path)}`);
  }
  for (const [folder, names] of byFolder)
    for (let at = 0; at < names.length; at += NAMES_AT_ONCE) {
      const argv = ['setfacl', '--physical', ...options, '--', ...names.slice(at, at + NAMES_AT_ONCE)];
      await files.pin(folder, (cwd) => runOrFail(commands, argv, { cwd, failure }));
    }
}

/** Each file gets its whole ACL back, with the mask. */
export const reversal = itemsReversal<{ name: string; recurse: boolean }>({
  async read({ name, recurse }, { host }) {
    const all = host.files.status(name) ? await readAcls(host, name, { recurse }) : [];
    return Object.fromEntries(
      all.map(({ path, entries }) => [path, entries.map((one) => `${specOf(one)}:${one.perms}`).join()]),
    );
  },
  async put(due, _, { host }) {
    const pathsOf = new Map<string, string[]>();
    for (const { key, was, is } of due) if (was && is) pathsOf.get(was)?.push(key) ?? pathsOf.set(was, [key]);
    for (const [whole, paths] of pathsOf)
      await setAcls(host, { options: ['--remove-default', `--set=${whole}`], paths });
  },
});
