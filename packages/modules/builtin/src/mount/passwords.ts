import { dirname } from 'node:path';
import {
  holdsSecret,
  type ReadContext,
  type ReadOnlyHost,
  type Step,
  secret,
  step,
  unescapeMountField,
} from '@saltern/kit';
import { UserError } from '@saltern/values';
import { formatEntry, splitOptions } from './fstab.ts';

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

function plainWords({ device, name, fstype, opts }: Mount): string[] {
  const type = fstype ? ['-t', fstype] : [];
  return ['mount', '-o', opts || 'defaults', ...type, '--', ...(device ? [device] : []), name];
}

/** A run of mount(8) that has no password among its arguments, nor among those of the helper that it starts. */
export function runMount({ commands }: ReadOnlyHost, given: Mount, user?: string): Step {
  const mount = { ...given, device: given.device && unescapeMountField(given.device) };
  const options = splitOptions(mount.opts);
  if (!options.some(isPassword)) return step.run(plainWords(mount), { user });
  const type = typeOf(mount);
  if (mount.device && type && !commands.which(`mount.${type.split('.')[0]}`)) {
    const entry = { ...mount, device: mount.device, fstype: type, dump: '0', pass_num: '0' };
    const remounts = options.includes('remount') ? ['-o', 'remount'] : [];
    const argv = ['mount', '--fstab', '/dev/fd/3', ...remounts, '--target', mount.name];
    return step.run(argv, { user, privateInput: secret(`${formatEntry(entry)}\n`) });
  }
  const { password, others } = takePassword(mount);
  if (password === undefined || others.some(isPassword)) {
    throw new UserError(`Every user could read the password for ${mount.name} among the arguments of mount`, HINT);
  }
  if (type !== 'ceph')
    return step.run(plainWords({ ...mount, opts: others.join() }), { user, env: { PASSWD: secret(password) } });
  const opts = [...others, 'secretfile=/dev/fd/3'].join();
  return step.run(plainWords({ ...mount, opts }), { user, privateInput: secret(password) });
}

/** No steps if the file has this text. */
export const keepPrivately = ({ files }: ReadOnlyHost, path: string, text: string): Step[] =>
  files.read(path)?.toString() === text
    ? []
    : [step.folder(dirname(path), { mode: 0o700 }), step.write(path, secret(text))];

/** Every user reads fstab, so a sealed password goes into a file that the options name, and that `hiding` writes. */
export function optionsForFstab(context: ReadContext, mount: Mount): { opts: string; hiding: Step[]; path?: string } {
  if (!splitOptions(mount.opts).some(isPassword) || !holdsSecret(context, mount.opts))
    return { opts: mount.opts, hiding: [] };
  const { password, others } = takePassword(mount);
  if (password === undefined || others.some((option) => isPassword(option) || /^cred(entials)?=/.test(option))) {
    throw new UserError(`Every user could read the sealed password for ${mount.name} in fstab`, HINT);
  }
  const path = `${PASSWORDS_FOLDER}/${encodeURIComponent(mount.name)}`;
  const [key, text] = typeOf(mount) === 'ceph' ? ['secretfile', password] : ['credentials', `password=${password}\n`];
  return { opts: [...others, `${key}=${path}`].join(), hiding: keepPrivately(context.host, path, text), path };
}
