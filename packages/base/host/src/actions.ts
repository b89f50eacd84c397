import { dirname } from 'node:path';
import { messageOf, UserError } from '@saltern/values';
import { type CheckedOptions, complaintOf } from './checked-commands.ts';
import { type CopyOptions, move, replaceByCopy } from './copying.ts';
import type { FileAttributes, FileWriter } from './files.ts';
import type { Host } from './host.ts';
import { makeFolders } from './paths.ts';
import { type PrivateFile, Secret } from './secret.ts';
import { type Rewrite, saveTextFile } from './text-file.ts';

export interface RunOptions extends Omit<CheckedOptions, 'stdin' | 'privateInput' | 'env'> {
  readonly stdin?: string | Uint8Array | Secret;
  readonly privateInput?: string | Secret;
  readonly env?: Readonly<Record<string, string | Secret | undefined>>;
}

export interface RunAction extends RunOptions {
  readonly do: 'run';
  readonly argv: readonly (string | PrivateFile)[];
}

/** One change to the file system. With `root`, no symbolic link between it and the path is followed. */
export type FileAction = { readonly path: string; readonly root?: string } & (
  | { readonly do: 'write'; readonly contents: string | Uint8Array | Secret; readonly attributes?: FileAttributes }
  | { readonly do: 'remove' | 'removeEmpty' }
  | { readonly do: 'folders' | 'attributes' | 'linkAttributes'; readonly attributes: FileAttributes }
  | { readonly do: 'symlink' | 'hardLink'; readonly target: string; readonly attributes?: FileAttributes }
  | { readonly do: 'move'; readonly from: string; readonly mayCopy?: boolean }
  | { readonly do: 'copy'; readonly from: string; readonly options?: CopyOptions }
  | { readonly do: 'touch'; readonly accessedMs?: number; readonly modifiedMs?: number }
);

/** Saves an edited file of the system. If it is new, it and its folder can be read by all, whatever the umask. */
export interface EditAction {
  readonly do: 'edit';
  readonly rewrite: Rewrite;
  /** In place of that, for a new file. */
  readonly whenNew?: FileAttributes;
}

/** One change to a machine, as data. */
export type Action = (RunAction | FileAction | EditAction) & {
  /** What could not be done. The cause follows, after a colon unless this ends its line. */
  readonly failure?: string;
  /** Done if this fails, to take back an earlier change that is of no use without it. */
  readonly onFailure?: Action;
};

const revealed = <T>(value: T | Secret): T | string => (value instanceof Secret ? value.reveal() : value);

const withCause = (failure: string, cause: string): string => failure + (failure.endsWith('\n') ? '' : ': ') + cause;

/** A command that ran, and ended with a status that is not allowed. */
export class CommandFailure extends UserError {
  constructor(
    failure: string,
    readonly complaint: string,
  ) {
    super(withCause(failure, complaint));
  }
}

/** The words of a command that failed. Any other error is thrown on. */
export function complaintIn(error: unknown): string {
  if (error instanceof CommandFailure) return error.complaint;
  throw error;
}

/** Tools quote the line of their input that they could not read. */
function withoutSecrets(text: string, { argv, stdin, privateInput, env = {} }: RunAction): string {
  const given = [
    stdin,
    privateInput,
    ...Object.values(env),
    ...argv.map((word) => typeof word === 'object' && word.contents),
  ];
  const lines = given.flatMap((one) => (one instanceof Secret ? (one.reveal().match(/\S.*/g) ?? []) : []));
  return lines.reduce((rest, line) => rest.replaceAll(line, '<secret>'), text);
}

async function run({ files, commands, accounts, process }: Host, action: RunAction): Promise<string> {
  const { argv, stdin, privateInput, env, failure, allow, ...options } = action;
  const privatePaths: string[] = [];
  const wordOf = (word: string | PrivateFile): string => {
    if (typeof word === 'string') return word;
    const uid = options.user === undefined ? undefined : accounts.user(options.user)?.uid;
    const path = files.writeTemporary(process.temporaryFolder(), word.contents.reveal(), { mode: 0o600, uid });
    privatePaths.push(path);
    return (word.prefix ?? '') + path;
  };
  try {
    const result = await commands.run(argv.map(wordOf), {
      ...options,
      stdin: revealed(stdin),
      privateInput: revealed(privateInput),
      env: env && Object.fromEntries(Object.entries(env).map(([name, value]) => [name, revealed(value)])),
    });
    if (result.status === 0 || allow?.includes(result.status)) return result.stdout;
    throw new CommandFailure(failure ?? `${argv[0]} failed`, withoutSecrets(complaintOf(result), action));
  } finally {
    for (const path of privatePaths) files.remove(path);
  }
}

function changeFile(files: FileWriter, action: FileAction, path: string): void {
  switch (action.do) {
    case 'write': {
      const { contents, attributes } = action;
      files.write(path, revealed(contents), contents instanceof Secret ? { mode: 0o600, ...attributes } : attributes);
      break;
    }
    case 'remove':
      files.remove(path);
      break;
    case 'removeEmpty':
      files.removeDirectory(path);
      break;
    case 'folders':
      makeFolders(files, path, action.attributes);
      break;
    case 'attributes':
      files.setAttributes(path, action.attributes);
      break;
    case 'linkAttributes':
      files.setLinkAttributes(path, action.attributes);
      break;
    case 'symlink':
      files.makeSymlink(path, action.target);
      files.setLinkAttributes(path, action.attributes ?? {});
      break;
    case 'hardLink':
      files.makeHardLink(path, action.target);
      break;
    case 'copy':
      replaceByCopy(files, files.realPath(action.from), path, action.options ?? {});
      break;
    case 'touch':
      if (!files.status(path)) files.write(path, '');
      files.setTimes(path, action.accessedMs ?? Date.now(), action.modifiedMs ?? Date.now());
      break;
    case 'move':
      move(files, action.from, path, action.mayCopy);
  }
}

/** Gives what a command printed, or else nothing. A command that fails is a `CommandFailure`. */
export async function performAction(host: Host, action: Action): Promise<string> {
  const { files } = host;
  try {
    if (action.do === 'run') return await run(host, action);
    if (action.do === 'edit') {
      makeFolders(files, dirname(action.rewrite.file.path), { mode: 0o755 });
      saveTextFile(files, action.rewrite, action.whenNew ?? { mode: 0o644 });
    } else if (action.root === undefined) changeFile(files, action, action.path);
    else files.beneath(action.root, action.path, (pinned) => changeFile(files, action, pinned));
    return '';
  } catch (error) {
    // If a command cannot take it back either, the first failure is still the one to tell.
    if (action.onFailure) await performAction(host, action.onFailure).catch(complaintIn);
    if (action.do === 'run' || action.failure === undefined) throw error;
    throw new UserError(withCause(action.failure, messageOf(error)), { cause: error });
  }
}
