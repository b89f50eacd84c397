import { dirname, isAbsolute } from 'node:path';
import type { Context, ReadContext } from '@saltern/kit';
import { makeFolders, saveTextFile } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { packagesOf } from '../pkg/session.ts';
import type { RepoEdit, RepoProvider, RepoRequest } from './provider.ts';

export async function reposOf(
  context: ReadContext,
  { basedir = [] }: Pick<RepoRequest, 'basedir'>,
): Promise<RepoProvider> {
  const { kind } = (await packagesOf(context)).manager;
  if (kind === 'dnf') return (await import('./dnf.ts')).openDnfRepos(context, basedir);
  if (basedir.length > 0) throw new UserError("'basedir' is for dnf; on apt, give `file`");
  return (await import('./apt.ts')).openAptRepos(context);
}

export async function planPresent(context: ReadContext, request: RepoRequest): Promise<RepoEdit> {
  const { file, clean_file, enabled, disabled } = request;
  if (enabled !== undefined && enabled === disabled)
    throw new UserError("'enabled' and 'disabled' contradict each other");
  if (file !== undefined && !isAbsolute(file)) throw new UserError(`Specified file ${file} is not an absolute path`);
  if (clean_file && file === undefined) throw new UserError("'clean_file' needs 'file'");
  return (await reposOf(context, request)).planPresent(request);
}

export const warningsOf = ({ ignored = [], warnings = [] }: RepoEdit): string[] => [
  ...warnings,
  ...ignored.map((name) => `The argument '${name}' means nothing to this machine's package manager, and was ignored.`),
];

export async function applyEdit(context: Context, edit: RepoEdit): Promise<void> {
  const { files } = context.host;
  const { folder } = await reposOf(context, {});
  await edit.prepare?.(context);
  for (const rewrite of edit.rewrites) {
    const parent = dirname(rewrite.file.path);
    if (parent === folder) makeFolders(files, folder, { mode: 0o755 });
    if (parent === folder && rewrite.body.trim() === '') files.remove(rewrite.file.path);
    else saveTextFile(files, rewrite, { mode: 0o644 });
  }
  (await packagesOf(context)).forgetRefresh();
}

/** dnf fetches a new repository's index by itself. */
export async function refreshIfAsked(context: Context, request: RepoRequest): Promise<void> {
  const session = await packagesOf(context);
  if ((request.refresh_db ?? request.refresh) && session.manager.kind === 'apt') await session.refresh({});
}
