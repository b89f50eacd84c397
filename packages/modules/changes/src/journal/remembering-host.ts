import { type FileAttributes, type FileContent, type FileWriter, type Host, KERNEL_FILE, walk } from '@saltern/host';
import { isWithin } from '@saltern/text';
import type { Fate } from './keeper.ts';
import { isTemporary, realName } from './prints.ts';

/** Is told of each change before it is made, and may refuse it by throwing. */
export interface Memory {
  /** `path` is the real one, and `reach` the name by which the change will be made. */
  changing(path: string, reach: string, fate: Fate): void;
  /** Something will be where nothing is. */
  creating(paths: () => readonly string[]): void;
  /** Anything that is not a file. */
  acting(): void;
}

const ELF = Buffer.from('\x7fELF');

export const isOwnPath = (path: string, ownFolders: readonly string[]): boolean =>
  path.split('/').some(isTemporary) || ownFolders.some((own) => isWithin(own, path));

function rememberingFiles(files: FileWriter, memory: Memory, ownFolders: readonly string[]): FileWriter {
  const isOurs = (path: string): boolean => isOwnPath(path, ownFolders);

  function atName(path: string, fate: Fate): void {
    const real = realName(files, path);
    if (!isOurs(real)) memory.changing(real, path.endsWith('/') ? real : path, fate);
  }

  function atTarget(path: string, fate: Fate): void {
    const status = files.linkStatus(path);
    const reach = status?.kind === 'symlink' ? files.realPath(path) : path;
    const kind = (status?.kind === 'symlink' ? files.status(path) : status)?.kind ?? 'file';
    const isKernels = KERNEL_FILE.test(reach) && KERNEL_FILE.test(files.realPath(path));
    if (isKernels || (fate === 'contents' && kind !== 'file')) memory.acting();
    else atName(reach, fate);
  }

  /** A file that takes another's place gets its extended attributes, unless it brings its own. */
  const fateBy = (content: FileContent): Fate =>
    typeof content === 'object' && 'isExact' in content && content.isExact ? 'whole' : 'contents';

  /** A change of owner costs a program its capabilities. */
  function fateOf(path: string, { uid, gid }: FileAttributes): Fate {
    const now = uid === undefined && gid === undefined ? undefined : files.linkStatus(path);
    const changesHands = now !== undefined && ((uid ?? now.uid) !== now.uid || (gid ?? now.gid) !== now.gid);
    const mayRun = changesHands && now.kind === 'file' && (now.mode & 0o111) !== 0 && files.mayAccess(path, 'read');
    return mayRun && files.readPart(path, ELF.length).equals(ELF) ? 'owner' : 'attributes';
  }

  const after =
    <Args extends unknown[], Result>(change: (...args: Args) => Result, tell: (...args: Args) => void) =>
    (...args: Args): Result => {
      tell(...args);
      return change(...args);
    };

  return {
    ...files,
    write: after(files.write, (path, content) => atTarget(path, fateBy(content))),
    replace: after(files.replace, (path, content) => atName(path, fateBy(content))),
    overwrite: after(files.overwrite, (path) => atTarget(path, 'contents')),
    writePart: after(files.writePart, (path) => atTarget(path, 'contents')),
    truncate: after(files.truncate, (path) => atTarget(path, 'contents')),
    replaceFromStream: async (path, parts, options) => {
      files.beneath(options.root, path, (pinned) => atName(pinned, 'unpacked'));
      return files.replaceFromStream(path, parts, options);
    },
    makeDirectory: after(files.makeDirectory, (path) => atName(path.replace(/(?<=.)\/+$/, ''), 'attributes')),
    makeSymlink: after(files.makeSymlink, (path) => atName(path, 'whole')),
    makeHardLink: after(files.makeHardLink, (path) => atName(path, 'whole')),
    remove: after(files.remove, (path) => files.linkStatus(path) && atName(path, 'whole')),
    removeDirectory: after(files.removeDirectory, (path) => files.list(path).length === 0 && atName(path, 'whole')),
    rename: after(files.rename, (from, to) => {
      const real = realName(files, to);
      atName(from, 'whole');
      atName(to, 'whole');
      if (isOurs(real) || files.linkStatus(from)?.kind !== 'directory') return;
      memory.creating(() => walk(files, from).map(({ relativePath }) => `${real}/${relativePath}`));
    }),
    setAttributes: after(files.setAttributes, (path, attributes) => atTarget(path, fateOf(path, attributes))),
    setLinkAttributes: after(files.setLinkAttributes, (path, attributes) => atName(path, fateOf(path, attributes))),
    setTimes: after(files.setTimes, (path) => atTarget(path, 'times')),
    restoreExtendedAttributes: after(files.restoreExtendedAttributes, (_, path) => atName(path, 'attributes')),
  };
}

/** The host, with each change told to `memory` first. What lies in `ownFolders` is no part of the machine. */
export function rememberingHost(host: Host, memory: Memory, ownFolders: readonly string[]): Host {
  const { commands, network, process } = host;
  const acting =
    <Args extends unknown[], Result>(act: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      memory.acting();
      return act(...args);
    };
  return {
    ...host,
    files: rememberingFiles(host.files, memory, ownFolders),
    commands: { ...commands, run: acting(commands.run), launch: acting(commands.launch) },
    network: { ...network, send: acting(network.send), connect: acting(network.connect) },
    process: {
      ...process,
      signal(pid, signal) {
        if (signal !== 0) memory.acting();
        return process.signal(pid, signal);
      },
    },
  };
}
