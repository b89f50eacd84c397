import { type FileReader, type Step, secret } from '@saltern/kit';
import { localEntries } from '../user/account-files.ts';
import { pretendFields } from '../user/pretence.ts';
import { tool } from '../user/tools.ts';

/** A line of /etc/shadow. Dates are days since 1970, and -1 is an empty field. */
export type ShadowEntry = Readonly<{ name: string; passwd: string } & Record<AgeField, number>>;

type AgeField = 'lstchg' | 'min' | 'max' | 'warn' | 'inact' | 'expire';

/** The ages by their names as arguments: the field that holds each, and chage's option for it. */
export const AGES = {
  date: { field: 'lstchg', option: '-d', doc: 'The day of the last change of password, in days since 1970.' },
  mindays: { field: 'min', option: '-m', doc: 'The fewest days between two changes of password.' },
  maxdays: { field: 'max', option: '-M', doc: 'The most days that a password is good for.' },
  inactdays: { field: 'inact', option: '-I', doc: 'The days after a password expires until the account is locked.' },
  warndays: { field: 'warn', option: '-W', doc: 'The days of warning before a password expires.' },
  expire: { field: 'expire', option: '-E', doc: 'The day that the account expires, in days since 1970; -1 is never.' },
} as const;

export type Age = keyof typeof AGES;

export const AGE_NAMES = Object.keys(AGES) as Age[];

export function shadowEntry(files: FileReader, user: string): ShadowEntry | undefined {
  const fields = localEntries(files, 'shadow', user).find(([name]) => name === user);
  if (fields === undefined) return undefined;
  const days = (index: number): number => Number(fields[index] || -1);
  const ages = { lstchg: days(2), min: days(3), max: days(4), warn: days(5), inact: days(6), expire: days(7) };
  return { name: user, passwd: fields[1] ?? '', ...ages };
}

export const isLocked = (hash: string): boolean => hash.startsWith('!');

export const withoutLock = (hash: string): string => hash.replace(/^!+/, '');

/** Whether the field holds a password, and not only the marks that `useradd` leaves in its place. */
export const hasPassword = (hash: string): boolean => !['', '*'].includes(withoutLock(hash));

export const setHash = (user: string, hash: string): Step =>
  tool(['chpasswd', '-e'], secret(`${user}:${hash}\n`), (host) => pretendFields(host, 'shadow', user, { 1: hash }));

export const deletePassword = (user: string): Step =>
  tool(['passwd', '-d', '--', user], undefined, (host) => pretendFields(host, 'shadow', user, { 1: '' }));

export const setLock = (user: string, locked: boolean): Step =>
  tool(['passwd', locked ? '-l' : '-u', '--', user], undefined, (host) =>
    pretendFields(host, 'shadow', user, {
      1: (locked ? '!' : '') + withoutLock(shadowEntry(host.files, user)?.passwd ?? ''),
    }),
  );

export function setAges(user: string, ages: Partial<Record<Age, number | string>>): Step[] {
  const options = AGE_NAMES.flatMap((age) => (ages[age] === undefined ? [] : [AGES[age].option, String(ages[age])]));
  const fields = {
    2: ages.date,
    3: ages.mindays,
    4: ages.maxdays,
    5: ages.warndays,
    6: ages.inactdays,
    7: ages.expire,
  };
  const pretend: Step['pretend'] = (host) => pretendFields(host, 'shadow', user, fields);
  return options.length === 0 ? [] : [tool(['chage', ...options, '--', user], undefined, pretend)];
}
