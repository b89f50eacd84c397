import { extname } from 'node:path';
import { type Context, type FileContent, holdsSecret, isPosixShell, type ReadContext } from '@saltern/kit';
import { quoteShellWord, splitShellWords } from '@saltern/text';
import { UserError } from '@saltern/values';
import type { Command } from './arguments.ts';
import { execute, type Finished, forTemplate, type Request } from './execute.ts';
import type { ScriptSource } from './templates.ts';

interface ScriptRequest extends Request, Omit<ScriptSource, 'template' | 'saltenv'> {
  readonly args?: Command;
}

/** What Salt gives for a script that it cannot find. */
export const MISSING_SCRIPT = { pid: 0, retcode: 1, stdout: '', stderr: '', cache_error: true };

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
  const isOwn = owner === undefined || owner.uid === host.process.uid;
  const folder = isOwn
    ? host.storage.makeFolder(`${settings.cachedir}/scripts`)
    : (cwd ?? host.process.temporaryFolder());
  const path = host.files.writeTemporary(folder, content, { mode: 0o500, uid: owner?.uid }, suffix);
  try {
    return await work(path);
  } finally {
    host.files.remove(path);
  }
}

/** Words that a shell only unquotes: it finds nothing in them to expand, redirect or run. */
const PLAIN_WORDS = /^(?:[^'"\\$`|&;<>()*?[~#{\n]|'[^']*'|"(?:[^"\\$`]|\\["\\])*"|\\.)*$/;

/** A shell script that sets its arguments itself, so that its process shows none. Its lines keep their numbers. */
function withArgumentsInside(script: Buffer, { args = [], python_shell }: ScriptRequest): Buffer | undefined {
  const [firstLine = '', interpreter = 'sh'] =
    /^#![ \t]*(?:\S*\/env[ \t]+)?(\S+).*\n/.exec(script.toString('latin1', 0, 512)) ?? [];
  if (!isPosixShell(interpreter) || (firstLine === '' && script.includes(0))) return undefined;
  if (typeof args === 'string' && python_shell && !PLAIN_WORDS.test(args.trim())) return undefined;
  const words = (typeof args === 'string' ? splitShellWords(args) : args).map(quoteShellWord);
  const setting = Buffer.from(`set -- ${words.join(' ')}; `);
  return Buffer.concat([script.subarray(0, firstLine.length), setting, script.subarray(firstLine.length)]);
}

function bytesOf({ host }: ReadContext, content: FileContent): Buffer {
  if (typeof content === 'string' || content instanceof Uint8Array) return Buffer.from(content);
  return host.files.read(content.copyOf) ?? Buffer.alloc(0);
}

export const scriptOf = async (context: Context, request: ScriptRequest): Promise<FileContent | undefined> =>
  (await import('./templates.ts')).fetchScript(forTemplate(context, request), request);

/** `undefined` when there is no such script. */
export async function executeScript(context: Context, request: ScriptRequest): Promise<Finished | undefined> {
  const content = await scriptOf(context, request);
  if (content === undefined) return undefined;
  const isSecret = [request.args ?? []].flat().some((text) => holdsSecret(context, text));
  const discreet = isSecret ? withArgumentsInside(bytesOf(context, content), request) : undefined;
  if (!discreet && context.host.showsSecret?.([request.args ?? []].flat())) {
    throw new UserError(
      'Every user could read a sealed value among the arguments of the script, so it was not started',
      {
        hint: 'Hand the value over by `env` or `stdin`. Only a shell script can take it in `args`, as a plain or quoted word.',
      },
    );
  }
  const suffix = extname(request.source.replace(/[?#].*/, ''));
  return withProgramFile(context, discreet ?? content, { ...request, suffix }, (path) => {
    const args = discreet ? [] : (request.args ?? []);
    const command = typeof args === 'string' ? `${quoteShellWord(path)} ${args}` : [path, ...args];
    return execute(context, command, { ...request, template: undefined });
  });
}
