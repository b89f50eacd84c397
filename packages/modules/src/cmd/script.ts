import { tmpdir } from 'node:os';
import { extname } from 'node:path';
import { type Mapping, quoteShellWord, UserError } from '@saltern/data';
import { makePrivateFolder } from '@saltern/disk';
import type { Context, FileContent, ReadContext } from '@saltern/engine';
import type { TemplateRequest } from '../file/sources/template.ts';
import type { Command, RunArguments } from './arguments.ts';
import { execute, type Finished } from './execute.ts';

export interface ScriptRequest extends RunArguments, Omit<TemplateRequest, 'template'> {
  readonly source: string;
  readonly args?: Command;
  readonly python_shell: boolean;
  /** For the template, under `defaults` and `context`. */
  readonly variables?: Mapping;
}

/** What Salt gives for a script that it cannot find. */
export const MISSING_SCRIPT = { pid: 0, retcode: 1, stdout: '', stderr: '', cache_error: true };

async function fetchScript(context: ReadContext, request: ScriptRequest): Promise<FileContent | undefined> {
  const { findSource, locate } = await import('../file/sources/locate.ts');
  const { renderSource, usesTemplate } = await import('../file/sources/template.ts');
  const { source: url, saltenv } = request;
  const file = await findSource(context, url, { saltenv });
  if (file === undefined || !usesTemplate(request)) return file && { copyOf: file.localPath };
  const source = { url, location: locate(context, url, saltenv), fetch: async () => file };
  return (await renderSource(context, source, request, request.variables)).text;
}

/** Gives `work` a file that only the user who is to run it can read, and removes it afterwards. */
export async function withProgramFile<T>(
  { host, settings }: Context,
  content: FileContent,
  { runas, cwd, suffix }: { readonly runas?: string; readonly cwd?: string; readonly suffix?: string },
  work: (path: string) => Promise<T>,
): Promise<T> {
  const owner = runas === undefined ? undefined : host.accounts.user(runas);
  if (runas !== undefined && owner === undefined) throw new UserError(`User '${runas}' is not available`);
  // Our own user's script never lies in `cwd`, whose owner could swap it for another.
  const isOwn = owner === undefined || owner.uid === process.geteuid?.();
  const folder = isOwn ? makePrivateFolder(`${settings.cachedir}/scripts`) : (cwd ?? tmpdir());
  const path = host.files.writeTemporary(folder, content, { mode: 0o500, uid: owner?.uid }, suffix);
  try {
    return await work(path);
  } finally {
    host.files.remove(path);
  }
}

/** `undefined` when there is no such script. */
export async function executeScript(context: Context, request: ScriptRequest): Promise<Finished | undefined> {
  const content = await fetchScript(context, request);
  if (content === undefined) return undefined;
  const suffix = extname(request.source.replace(/[?#].*/, ''));
  return withProgramFile(context, content, { ...request, suffix }, (path) => {
    const { args = [] } = request;
    const command = typeof args === 'string' ? `${quoteShellWord(path)} ${args}` : [path, ...args];
    return execute(context, command, { ...request, template: undefined });
  });
}
