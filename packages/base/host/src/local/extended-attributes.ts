import { spawnSync } from 'node:child_process';
import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { basename } from 'node:path';
import { canPinFolders } from '@saltern/disk';
import { UserError } from '@saltern/values';
import type { FileWriter } from '../files.ts';
import { atName, O_PATH, unlessMissing } from './file-lookup.ts';
import { closing, openEntry, openFile } from './file-reader.ts';
import { findProgram } from './programs.ts';
import { temporaryPath } from './temporary.ts';

/** Nothing is lost where there can be no attributes, and a label that the policy refuses is the policy's matter. */
const HARMLESS = /^$|not supported|without xattr|security\.selinux/;

const toolPath = (): string => `${process.env.PATH}:/usr/bin:/bin`;

/** Whether `cp` is GNU's, and which file that was learned of. */
let copier = { stamp: '', isGnu: false };

/** Runs a program that has these open files as /proc/self/fd/3 and on, which no user can swap for a link. */
export function runOnDescriptors([program = '', ...args]: readonly string[], ...descriptors: number[]) {
  const env = { PATH: toolPath(), LC_ALL: 'C' };
  return spawnSync(program, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe', ...descriptors] });
}

export function hasGnuTools(): boolean {
  const program = canPinFolders() ? findProgram('cp', toolPath()) : undefined;
  if (program === undefined) return false;
  const { ino, ctimeMs } = statSync(program);
  const stamp = `${program} ${ino} ${ctimeMs}`;
  if (stamp !== copier.stamp)
    copier = { stamp, isGnu: /GNU coreutils/.test(runOnDescriptors([program, '--version']).stdout ?? '') };
  return copier.isGnu;
}

/** From a file, or from a folder that is empty. */
function copyAll(from: number, to: number, areFolders = false): void {
  const operands = areFolders
    ? ['-rT', '/proc/self/fd/3/.', '/proc/self/fd/4/.']
    : ['/proc/self/fd/3', '/proc/self/fd/4'];
  const argv = ['cp', '--attributes-only', '--preserve=mode,xattr', ...operands];
  const { error, signal, stderr } = runOnDescriptors(argv, from, to);
  const fault = error?.message ?? signal ?? stderr.split('\n').find((line) => !HARMLESS.test(line));
  if (fault) throw new UserError(`Its ACL and extended attributes could not be kept: ${fault}`);
}

/**
 * Gives an open file the ACL, extended attributes, capabilities and SELinux label of the one that it is to replace.
 * Node has no call for them. The file must have its contents and owner, since setting either drops capabilities, and
 * gets `mode` afterwards.
 */
export function copyExtendedAttributes(from: number, to: number, mode: number, folder: string): void {
  if (hasGnuTools()) {
    if ((fstatSync(from).mode & 0o7077 & ~mode) === 0) copyAll(from, to);
    else {
      // An ACL brings the old mode with it, which would open the new contents to more users for a moment.
      const path = temporaryPath(folder);
      closing(openSync(path, 'wx', 0o600), (empty) => {
        unlinkSync(path);
        copyAll(from, empty);
        fchmodSync(empty, mode | 0o600);
        copyAll(empty, to);
      });
    }
  }
  // SELinux labels a new file by its folder, which would be wrong for a file such as /etc/shadow.
  if (existsSync('/sys/fs/selinux/enforce'))
    runOnDescriptors(['chcon', '--reference=/proc/self/fd/3', '/proc/self/fd/4'], from, to);
}

function handDown(from: number, path: string): void {
  atName(path, (entry) => {
    const [old, now] = [fstatSync(from), entry.status];
    if (!now?.isFile() || now.ino === old.ino || now.uid !== old.uid) return;
    closing(openEntry(entry, constants.O_RDONLY), (to) => {
      copyExtendedAttributes(from, to, now.mode & 0o7777, entry.folder.pinned);
      fchmodSync(to, now.mode & 0o7777);
    });
  });
}

type Copies = Parameters<FileWriter['holdExtendedAttributes']>[0];

const FILES_AT_ONCE = 200;

function copyEmpty(operands: readonly string[], descriptors: readonly number[]): void {
  const { error, status, stderr } = runOnDescriptors(['cp', '--attributes-only', ...operands], ...descriptors);
  if (status !== 0) throw new UserError(error?.message ?? stderr.trim());
}

/** Each copy first bears the number of its descriptor, in a folder of its own. */
function holdOfFiles(copies: Copies): void {
  const [folder, descriptors] = [`${copies[0]?.holder}.many`, [] as number[]];
  try {
    for (const { path } of copies) descriptors.push(openFile(path, constants.O_RDONLY | constants.O_NOFOLLOW));
    mkdirSync(folder);
    copyEmpty(['--preserve=all', '-Lt', folder, ...copies.map((_, at) => `/proc/self/fd/${at + 3}`)], descriptors);
    for (const [at, { holder }] of copies.entries()) renameSync(`${folder}/${at + 3}`, holder);
    rmdirSync(folder);
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}

export function holdExtendedAttributes(copies: Copies): void {
  if (!hasGnuTools()) return;
  const files: Copies[number][] = [];
  for (const { holder, path } of copies) {
    atName(path, ({ folder, real, status }) => {
      if (!status?.isDirectory()) files.push({ holder, path });
      else
        closing(openSync(folder.pinned, O_PATH), (at) =>
          copyEmpty(['-aT', `/proc/self/fd/3/${basename(real)}`, holder], [at]),
        );
    });
  }
  for (let at = 0; at < files.length; at += FILES_AT_ONCE) holdOfFiles(files.slice(at, at + FILES_AT_ONCE));
}

export function restoreExtendedAttributes(holder: string, path: string): void {
  const held = lstatSync(holder, { throwIfNoEntry: false });
  if (held === undefined || !hasGnuTools()) return;
  closing(openFile(path, constants.O_RDONLY | constants.O_NOFOLLOW), (to) => {
    const now = fstatSync(to);
    // cp walked a folder whose owner could meanwhile lead it to another's file, with capabilities.
    if (held.uid !== now.uid || held.gid !== now.gid || held.mode !== now.mode) return;
    closing(openSync(holder, 'r'), (from) => copyAll(from, to, now.isDirectory()));
  });
}

export async function keepingExtendedAttributes<T>(paths: readonly string[], work: () => Promise<T>): Promise<T> {
  const held = new Map<string, number>();
  try {
    for (const path of new Set(paths)) held.set(path, openFile(path, constants.O_RDONLY | constants.O_NOFOLLOW));
    const result = await work();
    for (const [path, descriptor] of held) unlessMissing(() => handDown(descriptor, path));
    return result;
  } finally {
    for (const descriptor of held.values()) closeSync(descriptor);
  }
}
