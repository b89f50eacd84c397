import { arg, complaintOf, linesOf, type ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';

const KINDS = ['user', 'group', 'mask', 'other'] as const;

export const typeArg = arg.text
  .refine((text) => /^(d(efault)?:)?(u(ser)?|g(roup)?|m(ask)?|o(ther)?)$/.test(text), 'is not a type of ACL')
  .describe('`user`, `group`, `mask` or `other`. With `default:` before it, what new files in a folder get.');
export const holderArg = arg.strictText
  .refine((text) => !/[\n\0:,]/.test(text), 'must be the name or the number of one user or group')
  .describe("The user or group. Empty text means the file's own.");
export const permsArg = arg.text
  .refine((text) => /^([rwxX-]*|[0-7])$/.test(text), 'must be made of r, w, x, X and -, or be one octal digit')
  .default('')
  .describe('Such as `r-x`. `X` is `x` for folders and for files that somebody may run.');

export interface Entry {
  readonly isDefault: boolean;
  readonly kind: (typeof KINDS)[number];
  /** Empty for the file's own user or group. */
  readonly holder: string;
}

export interface FileAcl {
  readonly path: string;
  /** The comments of getfacl: `file`, `owner`, `group` and `flags`. */
  readonly header: Record<string, string>;
  /** `bits` are those of `perms` that the mask leaves in force. */
  readonly entries: (Entry & { readonly perms: string; readonly bits: number })[];
}

export function entryOf(type: string, holder: string): Entry {
  const letter = type.replace(/^\w+:/, '')[0];
  return { isDefault: type.includes(':'), kind: KINDS.find((kind) => kind[0] === letter) ?? 'user', holder };
}

export const specOf = ({ isDefault, kind, holder }: Entry): string => `${isDefault ? 'd:' : ''}${kind[0]}:${holder}`;

export const bitsOf = (perms: string): number =>
  /^\d$/.test(perms)
    ? Number(perms)
    : [...'xwr'].reduce((sum, one, at) => sum + (perms.includes(one) ? 1 << at : 0), 0);

export const lettersOf = (bits: number): string => [...'rwx'].map((one, at) => (bits & (4 >> at) ? one : '-')).join('');

export const bitsIn = (file: FileAcl, entry: Entry): number | undefined =>
  file.entries.find((one) => specOf(one) === specOf(entry))?.bits;

function unescaped(bytes: string): string {
  const byteOf = (_: string, octal?: string) => (octal ? String.fromCharCode(Number.parseInt(octal, 8)) : '\\');
  return Buffer.from(bytes.replace(/\\(?:([0-7]{3})|\\)/g, byteOf), 'latin1').toString();
}

function parseFile(block: string): FileAcl {
  const header: FileAcl['header'] = {};
  const entries: FileAcl['entries'] = [];
  for (const line of linesOf(block)) {
    const [, key, value = ''] = /^# (\w+): (.*)$/s.exec(line) ?? [];
    const [, type, holder = '', perms = '', effective] =
      /^((?:default:)?\w+):([^:]*):(\S+)(?:\s+#effective:(\S+))?/.exec(line) ?? [];
    if (key) header[key] = unescaped(value);
    else if (type) entries.push({ ...entryOf(type, unescaped(holder)), perms, bits: bitsOf(effective ?? perms) });
  }
  return { path: header.file ?? '', header, entries };
}

/** The path comes first. Symbolic links below it are left out. */
export async function readAcls(host: ReadOnlyHost, path: string, { recurse = false, numeric = true }) {
  const options = ['--absolute-names', '--physical', recurse && '--recursive', numeric && '--numeric'];
  const argv = ['getfacl', ...options.filter((one) => one !== false), '--', host.files.realPath(path)];
  const result = await host.commands.query(argv, { encoding: 'latin1' });
  if (result.status !== 0) throw new UserError(`getfacl failed: ${complaintOf(result)}`);
  if (result.truncated) throw new UserError(`${path} holds too many files to compare their ACLs: name its folders`);
  return result.stdout.split('\n\n').filter(Boolean).map(parseFile);
}
