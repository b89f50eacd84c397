import { readFileSync } from 'node:fs';
import { isWithin } from '@saltern/text';

export interface Mount {
  /** `major:minor`, which all mounts of one file system share. */
  readonly device: string;
  readonly point: string;
  readonly type: string;
  readonly isReadOnly: boolean;
}

/** The copy has these of its own. */
const REPLACED = ['/proc', '/sys', '/dev', '/run'];
/** No overlay can be laid over these, so the copy has the folder that lies under each. */
const LEFT_OUT =
  /^(autofs|binfmt_misc|bpf|cgroup2?|debugfs|devpts|devtmpfs|exfat|fuse(\..*)?|hugetlbfs|mqueue|msdos|nsfs|proc|rpc_pipefs|sysfs|tracefs|vfat)$/;

/** The format is that of proc_pid_mountinfo(5). */
export function parseMounts(text: string): Mount[] {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [, , device = '', , point = '', options = '', ...rest] = line.split(' ');
      return {
        device,
        point: point.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))),
        type: rest[rest.indexOf('-') + 1] ?? '',
        isReadOnly: options.split(',').includes('ro'),
      };
    });
}

export const mountsOf = (pid: number | 'self'): Mount[] => parseMounts(readFileSync(`/proc/${pid}/mountinfo`, 'utf8'));

/** Each before those that lie in it. Of several mounts at one point, the last is the one that is seen. */
export function pointsToCopy(mounts: readonly Mount[]): string[] {
  const seen = [...new Map(mounts.map((mount) => [mount.point, mount])).values()];
  const without = [...REPLACED, ...seen.filter(({ type }) => LEFT_OUT.test(type)).map(({ point }) => point)];
  const kept = seen.map(({ point }) => point).filter((point) => !without.some((folder) => isWithin(folder, point)));
  return [...new Set(['/', ...kept])].sort();
}

/** The mount points through which a copy could write to the host or its kernel. */
export function leaksOf(copy: readonly Mount[], host: readonly Mount[]): string[] {
  const devices = new Set(host.map(({ device }) => device));
  const isReadOnly = (point: string): boolean => copy.findLast((mount) => mount.point === point)?.isReadOnly === true;
  const shared = copy.filter(
    ({ device, type, isReadOnly }) => devices.has(device) && !(type === 'sysfs' && isReadOnly),
  );
  return [...shared.map(({ point }) => point), ...['/proc/sys', '/sys'].filter((point) => !isReadOnly(point))];
}
