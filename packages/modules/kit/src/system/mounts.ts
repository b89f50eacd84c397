import type { FileReader } from '@saltern/host';
import { systemText, wordsByLine } from './system-files.ts';

export type Mount = {
  readonly device: string;
  readonly mountpoint: string;
  readonly fstype: string;
  readonly opts: string;
};

/** In fstab and in the kernel's tables, a blank within a field is an octal escape. */
export const unescapeMountField = (field: string): string =>
  field.replace(/\\([0-7]{3})/g, (_escape, octal) => String.fromCharCode(Number.parseInt(octal, 8)));

export const readMounts = (files: FileReader): Mount[] =>
  wordsByLine(systemText(files, '/proc/self/mounts')).map((words) => {
    const [device = '', mountpoint = '', fstype = '', opts = ''] = words.map(unescapeMountField);
    return { device, mountpoint, fstype, opts };
  });

/** In bytes. `available` is what is free for users other than root. */
export function spaceAt(files: FileReader, path: string): { total: number; used: number; available: number } {
  const { blocks, bfree, bavail, bsize } = files.space(path);
  return { total: blocks * bsize, used: (blocks - bfree) * bsize, available: bavail * bsize };
}
