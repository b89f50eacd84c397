import { type CommandOptions, holdsSecret, type ReadContext, type ReadOnlyHost } from '@saltern/kit';
import { UserError } from '@saltern/values';
import { formatEntry } from './fstab.ts';
import { splitOptions } from './options.ts';

const PASSWORD = /^(pass|password2?|passwd|passphrase_passwd|secret)=|^user(name)?=.*%/s;
const CIFS_PASSWORD = /^pass(word)?=/;
const USER_WITH_PASSWORD = /((?:^|,)user(?:name)?=[^%,]*)%/;
const HINT = { hint: "Put it in a private file, and name that in the file system's option for one." };
const PASSWORDS_FOLDER = '/etc/mount-credentials';

export interface Mount {
  /** Without one, fstab says what belongs at the mount point. */
  readonly device?: string;
  readonly name: string;
  readonly fstype: string;
  readonly opts: string;
}

export interface MountCall extends Pick<CommandOptions, 'env' | 'privateInput'> {
  readonly argv: readonly string[];
}

export const isPassword = (option: string): boolean => PASSWORD.test(option);

const typeOf = ({ fstype, device }: Mount): string => fstype || (device?.startsWith('//') ? 'cifs' : '');

/** The password that the helper of CIFS or Ceph can be given in another way, and the other options. */
function takePassword(mount: Mount): { readonly password?: string; readonly others: string[] } {
  const type = typeOf(mount);
  const isCifs = type === 'cifs' || type === 'smb3';
  const options = splitOptions(isCifs ? mount.opts.replace(USER_WITH_PASSWORD, '$1,pass=') : mount.opts);
  const isTaken = (option: string): boolean =>
    isCifs ? CIFS_PASSWORD.test(option) : type === 'ceph' && option.startsWith('secret=');
  const password = options.findLast(isTaken)?.replace(/^\w+=/, '').replaceAll(',,', ',');
  return { password, others: options.filter((option) => !isTaken(option)) };
}

function plainCall({ device, name, fstype, opts }: Mount): MountCall {
  const type = fstype ? ['-t', fstype] : [];
  return { argv: ['mount', '-o', opts || 'defaults', ...type, '--', ...(device ? [device] : []), name] };
}

/** A run of mount(8) that has no password among its arguments, nor among those of the helper that it starts. */
export function mountCall({ commands }: ReadOnlyHost, mount: Mount): MountCall {
  const options = splitOptions(mount.opts);
  if (!options.some(isPassword)) return plainCall(mount);
  const type = typeOf(mount);
  if (mount.device && type && !commands.which(`mount.${type.split('.')[0]}`)) {
    const entry = { ...mount, device: mount.device, fstype: type, dump: '0', pass_num: '0' };
    const remounts = options.includes('remount') ? ['-o', 'remount'] : [];
    return {
      argv: ['mount', '--fstab', '/dev/fd/3', ...remounts, '--target', mount.name],
      privateInput: `${formatEntry(entry)}\n`,
    };
  }
  const { password, others } = takePassword(mount);
  if (password === undefined || others.some(isPassword)) {
    throw new UserError(`Every user could read the password for ${mount.name} among the arguments of mount`, HINT);
  }
  if (type !== 'ceph') return { ...plainCall({ ...mount, opts: others.join() }), env: { PASSWD: password } };
  return { ...plainCall({ ...mount, opts: [...others, 'secretfile=/dev/fd/3'].join() }), privateInput: password };
}

export interface PrivateFile {
  readonly path: string;
  readonly text: string;
}

export const unlessWritten = ({ files }: ReadOnlyHost, file: PrivateFile): PrivateFile | undefined =>
  files.read(file.path)?.toString() === file.text ? undefined : file;

/** Every user reads fstab, so a sealed password goes into a file that the options name. `file` is yet to be written. */
export function optionsForFstab(
  context: ReadContext,
  mount: Mount,
): { readonly opts: string; readonly file?: PrivateFile } {
  if (!splitOptions(mount.opts).some(isPassword) || !holdsSecret(context, mount.opts)) return { opts: mount.opts };
  const { password, others } = takePassword(mount);
  if (password === undefined || others.some((option) => isPassword(option) || /^cred(entials)?=/.test(option))) {
    throw new UserError(`Every user could read the sealed password for ${mount.name} in fstab`, HINT);
  }
  const path = `${PASSWORDS_FOLDER}/${encodeURIComponent(mount.name)}`;
  const [key, text] = typeOf(mount) === 'ceph' ? ['secretfile', password] : ['credentials', `password=${password}\n`];
  return { opts: [...others, `${key}=${path}`].join(), file: unlessWritten(context.host, { path, text }) };
}
