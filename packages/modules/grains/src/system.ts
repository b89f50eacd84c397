import { basename, resolve } from 'node:path';
import {
  type FileReader,
  type ProcessReader,
  type ReadOnlyHost,
  systemFolder,
  systemHas,
  systemText,
} from '@saltern/kit';
import { type LooseRecord, tuple, type Value } from '@saltern/values';

const OTHER_INITS = ['runit', 'supervisord', 'dumb-init', 'tini'];

function initOf(files: FileReader): string {
  if (systemHas(files, '/run/systemd/system')) return 'systemd';
  const program = basename(systemText(files, '/proc/1/cmdline')?.split('\0')[0] ?? '');
  if (program === 'init') return 'sysvinit';
  return OTHER_INITS.includes(program) ? program : 'unknown';
}

/** From the name of its private library, which saves starting `systemctl` on every call. */
function systemdOf(files: FileReader, cpuarch: string): LooseRecord | undefined {
  for (const folder of [`/usr/lib/${cpuarch}-linux-gnu`, '/usr/lib64', '/usr/lib', '/lib']) {
    const names = systemFolder(files, `${folder}/systemd`).join('\n');
    const version = /^libsystemd-shared-(\d+)/m.exec(names)?.[1];
    if (version) return { version };
  }
  return undefined;
}

function selinuxOf(files: FileReader): LooseRecord | undefined {
  const enforce = systemText(files, '/sys/fs/selinux/enforce');
  if (enforce !== undefined) return { enabled: true, enforced: enforce === '1' ? 'Enforcing' : 'Permissive' };
  return systemHas(files, '/usr/sbin/selinuxenabled') ? { enabled: false, enforced: 'Disabled' } : undefined;
}

function kernelParameters(files: FileReader): Value[] {
  const words = systemText(files, '/proc/cmdline')?.match(/(?:[^\s"]|"[^"]*")+/g) ?? [];
  return words.map((word) => {
    const [name = '', ...value] = word.replaceAll('"', '').split('=');
    return tuple([name, value.length > 0 ? value.join('=') : null]);
  });
}

/** Such as `CEST`, from the rule that ends a zone's file. Node's own names of zones take long to load. */
export function zoneName(rule: string, minutesBehindUtc: () => number): string {
  const [, standard = 'UTC', sign, hours, minutes = 0, summer] =
    /^([A-Z]+|<.*?>)([-+]?)(\d+)(?::(\d+))?([A-Z]+|<.*?>)?/i.exec(rule) ?? [];
  const usual = (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -1 : 1);
  return (summer && minutesBehindUtc() !== usual ? summer : standard).replace(/[<>]/g, '');
}

function localeInfo(files: FileReader, { LC_ALL, LC_CTYPE, LANG, TZ }: ProcessReader['env']): LooseRecord {
  const [language, encoding] = (LC_ALL || LC_CTYPE || LANG || 'C').split(/[.@]/);
  const zone = TZ ? resolve('/usr/share/zoneinfo', TZ.replace(/^:/, '')) : '/etc/localtime';
  const rule = systemText(files, zone)?.split('\n').at(-1) ?? TZ ?? '';
  return {
    defaultlanguage: language === 'C' || language === 'POSIX' ? 'en_US' : language,
    defaultencoding: encoding?.replace(/^utf-?8$/i, 'UTF-8') ?? 'UTF-8',
    detectedencoding: 'utf-8',
    timezone: zoneName(rule, () => new Date().getTimezoneOffset()),
  };
}

/** The running system, and this process on it. */
export function systemGrains({ files, accounts, process: own }: ReadOnlyHost, cpuarch: string): LooseRecord {
  const { uid, gid, pid, env } = own;
  const path = env.PATH ?? '';
  return {
    init: initOf(files),
    systemd: systemdOf(files, cpuarch),
    selinux: selinuxOf(files),
    kernelparams: kernelParameters(files),
    machine_id: systemText(files, '/etc/machine-id') ?? systemText(files, '/var/lib/dbus/machine-id'),
    locale_info: localeInfo(files, env),
    transactional: systemHas(files, '/usr/sbin/transactional-update'),
    ps: 'ps -efHww',
    path,
    systempath: path.split(':'),
    shell: env.SHELL ?? '/bin/sh',
    cwd: own.cwd(),
    pid,
    uid,
    gid,
    username: accounts.user(uid)?.name ?? String(uid),
    groupname: accounts.group(gid)?.name ?? String(gid),
  };
}
