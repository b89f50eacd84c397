import { arg, defineFunction, type FileReader } from '@saltern/kit';
import { append } from '@saltern/values';
import * as z from 'zod';

/** A process may end, or close a file, at any time, and another user's are closed to all but root. */
function unlessGone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function filesOf(files: FileReader, pid: string): string[] {
  const links = ['exe', ...unlessGone(() => files.list(`/proc/${pid}/fd`)).map((descriptor) => `fd/${descriptor}`)];
  const paths = new Set(links.flatMap((link) => unlessGone(() => [files.linkTarget(`/proc/${pid}/${link}`)])));
  return [...paths].filter((path) => path.startsWith('/') && !path.endsWith(' (deleted)')).sort();
}

export const functions = {
  open_files: defineFunction({
    doc: 'The ids of the processes that have each file open.',
    args: z.object({ by_pid: arg.flag.default(false).describe('Give the files of each process instead.') }),
    run({ by_pid }, { host: { files } }) {
      const pids = files.list('/proc').filter((name) => /^\d+$/.test(name));
      const byPid = new Map(
        pids
          .map(Number)
          .sort((a, b) => a - b)
          .map((pid) => [pid, filesOf(files, String(pid))]),
      );
      if (by_pid) return byPid;
      const byPath = new Map<string, number[]>();
      for (const [pid, paths] of byPid) for (const path of paths) append(byPath, path, pid);
      return byPath;
    },
  }),
};
