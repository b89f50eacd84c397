import { type FileReader, KERNEL_FILE } from '@saltern/host';
import { errorCode } from '@saltern/values';

/** What the system hides from this user, or lacks, is simply a fact that we do not have. */
function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === undefined && errorCode((error as Error).cause) === undefined) throw error;
    return fallback;
  }
}

/** A file of the system as trimmed text. */
export const systemText = (files: FileReader, path: string): string | undefined =>
  // To look for planted links among the kernel's would take longer than all the rest of the core grains.
  orElse(() => (KERNEL_FILE.test(path) ? files.readKernelFile(path) : files.read(path))?.toString().trim(), undefined);

export const systemFolder = (files: FileReader, path: string): string[] =>
  orElse(() => (files.status(path)?.kind === 'directory' ? files.list(path) : []), []);

export const systemHas = (files: FileReader, path: string): boolean =>
  orElse(() => files.status(path) !== undefined, false);

/** The words of each line that has any, as in the tables of /proc. */
export const wordsByLine = (text: string | undefined): string[][] =>
  (text ?? '').split('\n').flatMap((line) => (line.trim() === '' ? [] : [line.trim().split(/\s+/)]));

/** Lines of `name: value`. The first line with a name wins. */
export function colonFields(text: string | undefined): Map<string, string> {
  const fields = new Map<string, string>();
  for (const line of (text ?? '').split('\n')) {
    const colon = line.indexOf(':');
    const name = line.slice(0, colon).trim();
    if (colon > 0 && !fields.has(name)) fields.set(name, line.slice(colon + 1).trim());
  }
  return fields;
}
