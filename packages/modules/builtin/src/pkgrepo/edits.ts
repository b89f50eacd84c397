import { dirname, isAbsolute } from 'node:path';
import { bytesOf, type Context, type ReadContext, type Rewrite, type Step, step, stepsIn } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { packagesOf } from '../pkg/choose.ts';
import { lastRefresh } from '../pkg/last-refresh.ts';
import { refreshLists } from '../pkg/refresh.ts';
import {
  APT_FOLDER,
  DNF_FOLDER,
  type RepoEdit,
  type RepoProvider,
  type RepoRequest,
  ZYPPER_FOLDER,
} from './provider.ts';

export async function reposOf(
  context: ReadContext,
  { basedir = [] }: Pick<RepoRequest, 'basedir'>,
): Promise<RepoProvider> {
  const { kind } = await packagesOf(context);
  if (kind === 'dnf') return (await import('./dnf.ts')).openDnfRepos(context, basedir);
  if (kind === 'other') throw new UserError('Repositories can be managed for apt, dnf and zypper only');
  if (basedir.length > 0) throw new UserError(`'basedir' is for dnf; on ${kind}, give \`file\``);
  if (kind === 'zypper') return (await import('./zypper.ts')).openZypperRepos(context);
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

/** Only the manager's own folder is made where it is missing, and loses a file in which nothing is left. */
function saving(rewrite: Rewrite): Step {
  const { path, bytes } = rewrite.file;
  const isInOwnFolder = [APT_FOLDER, DNF_FOLDER, ZYPPER_FOLDER].includes(dirname(path));
  if (isInOwnFolder && rewrite.body.trim() === '') return step.remove(path);
  if (!isInOwnFolder && bytes === undefined) return step.write(path, bytesOf(rewrite), { mode: 0o644 });
  return { action: { do: 'edit', rewrite } };
}

/** All of an edit but its key and its `last`. */
export const stepsOf = ({ first, rewrites }: RepoEdit): Step[] => stepsIn([first, ...rewrites.map(saving)]);

/** A key, or a file outside the usual folders, outdates the lists too. dnf fetches a new index by itself. */
export async function refreshAfterEdit(context: Context, request: RepoRequest): Promise<void> {
  context.shared(lastRefresh).sources = undefined;
  if ((request.refresh_db ?? request.refresh ?? true) && (await packagesOf(context)).kind === 'apt')
    await refreshLists(context, {});
}
