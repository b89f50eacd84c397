import { lstatSync, type Stats, statSync } from 'node:fs';
import type { Invocation } from './invocation.ts';

const SHELL = /^(\/usr)?\/bin\/(ba|da)?sh$/;
const PATH = String.raw`/[\w./+:@,=-]*`;
const QUESTION = `(! +)?-([efdsLh]) +(${PATH}|'${PATH}'|"${PATH}")`;
const FILE_TEST = new RegExp(String.raw`^ *(?:test +${QUESTION}|\[ +${QUESTION} +\]) *\n?$`);
/** With one of these, a shell runs other code first, or another `test`. */
const ALTERING = /^(BASH_\w+|BASHOPTS|SHELLOPTS|ENV|SSH2?_CLIENT|LD_PRELOAD)\b/;

const HOLDS: Record<string, (path: string) => boolean | undefined> = {
  e: (path) => follow(path) !== undefined,
  f: (path) => follow(path)?.isFile(),
  d: (path) => follow(path)?.isDirectory(),
  s: (path) => (follow(path)?.size ?? 0) > 0,
  L: (path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink(),
  h: (path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink(),
};

const follow = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/**
 * The status of a shell that only tests one file, as a quarter of real trees' guards do, without starting it.
 * `undefined` for any other command, and wherever the shell might answer otherwise.
 */
export function statusOfFileTest({ file, args, env, uid, gid }: Invocation): number | undefined {
  const [flag, line = '', ...more] = args;
  if (!SHELL.test(file) || flag !== '-c' || more.length > 0 || uid !== undefined || gid !== undefined) return undefined;
  const [, ...parts] = FILE_TEST.exec(line) ?? [];
  const [negation, kind, quoted] = parts[1] ? parts : parts.slice(3);
  if (!kind || !quoted || Object.keys(env).some((name) => env[name] && ALTERING.test(name))) return undefined;
  const path = quoted.replace(/['"]/g, '');
  // What lies there depends on the process that looks.
  if (/\/(proc|dev)(\/|$)/.test(path)) return undefined;
  try {
    return Number(Boolean(HOLDS[kind]?.(path)) === Boolean(negation));
  } catch {
    return undefined;
  }
}
