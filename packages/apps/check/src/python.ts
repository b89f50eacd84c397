import { STAND_IN, targetOf } from '@saltern/python';
import type { Tools } from './tools.ts';

const STRINGS_AND_COMMENTS = /#.*|("""|''')(?:\\[\s\S]|[^\\])*?\1|(["'])(?:\\[\s\S]|[^\\\n])*?\2/g;
const IMPORT = /^[ \t]*(?:import[ \t]+([^\n;]+)|from[ \t]+(salt\b[\w.]*)[ \t]+import[ \t]*(\([^)]*\)|[^\n;]+))/gm;
const MEMBER = /(?<![\w.])salt(?:\.\w+)+/g;
const CALL =
  /\b__(salt|states|runners)__\[\s*["'](\w+\.\w+)["']\s*\](?:\(\s*(?:name\s*=\s*)?["']([\w.:-]+)["']\s*[,)])?/g;
const GRAIN = /\b(?:__grains__|grains)(?:\[|\.get\()\s*["']([\w-]+)["']/g;
const ABSENT_GLOBALS = /\b__(running|lowstate|runner|ret)__\b/g;

const blanked = (text: string): string => text.replace(/[^\n]/g, ' ');
const namesIn = (list: string): string[] => list.split(',').flatMap((item) => /[\w.]+/.exec(item)?.[0] ?? []);

/** A module of the stand-in, a package above one, or one of a module's members with whatever follows it. */
function isProvided(name: string): boolean {
  if (/^salt\.(modules|states)\.\w+$/.test(name) || targetOf(name)) return true;
  return Object.entries(STAND_IN).some(
    ([module, members]) =>
      `${module}.`.startsWith(`${name}.`) || members.some((member) => `${name}.`.startsWith(`${module}.${member}.`)),
  );
}

/** Whether the line is directly in a `try`, which is how a module does without what it cannot import. */
function isTried(code: string, offset: number): boolean {
  const before = code.slice(0, offset).split('\n');
  const indent = code.slice(offset).search(/\S/);
  return /^\s*try\s*:/.test(before.findLast((line) => line.trim() !== '' && line.search(/\S/) < indent) ?? '');
}

/** Reports what a Python file takes from Salt that it will not find here. The file is only read as text. */
export async function checkPython(
  { file, text }: { readonly file: string; readonly text: string },
  { knownModules, findings, lender, grains }: Tools,
  isRunner = false,
): Promise<void> {
  const code = text.replace(STRINGS_AND_COMMENTS, blanked).replace(/\\\n/g, '  ');
  const placeOf = (offset: number) => ({ file, line: text.slice(0, offset).split('\n').length });
  const lacking: string[] = [];
  const reached = new Map<string, number>();
  const report = (name: string, offset: number, isOptional: boolean): void => {
    if (targetOf(name) && !isOptional && !reached.has(name)) reached.set(name, offset);
    if (isProvided(name) || lacking.some((earlier) => `${name}.`.startsWith(`${earlier}.`))) return;
    lacking.push(name);
    const message = `Saltern's stand-in for Salt's Python package has no '${name}'`;
    const observation = { kind: 'python', place: placeOf(offset), subject: name, message } as const;
    lender.report(lender.hasImport(name), observation, isOptional ? 'warning' : 'error');
  };

  for (const { 1: plain, 2: from, 3: members = '', index } of code.matchAll(IMPORT)) {
    const names = from ? [from, ...namesIn(members).map((member) => `${from}.${member}`)] : namesIn(plain ?? '');
    for (const name of names.filter((imported) => /^salt\b/.test(imported))) report(name, index, isTried(code, index));
  }
  if (/^[ \t]*import[ \t].*\bsalt\b/m.test(code))
    for (const { 0: name, index } of code.matchAll(MEMBER)) report(name, index, false);
  for (const [name, offset] of reached) {
    const target = targetOf(name);
    if (target?.kind === 'functions') await knownModules.checkFunction(target.name, placeOf(offset));
    else if (target) await knownModules.checkState(target.name, placeOf(offset));
  }
  for (const { 0: name, index } of code.matchAll(ABSENT_GLOBALS))
    findings.add('error', {
      kind: 'python',
      place: placeOf(index),
      subject: name,
      message: `Saltern gives Python no '${name}'`,
    });

  for (const { 1: kind, 2: name = '', 3: first, index } of text.matchAll(CALL)) {
    const isProbed = new RegExp(`["']${name}["']\\s+(not\\s+)?in\\s`).test(text);
    if (code[index] !== '_' || isProbed) continue;
    const place = placeOf(index);
    if (kind === 'states') await knownModules.checkState(name, place);
    else if (kind === 'salt' && !isRunner) await knownModules.checkCall(name, first, place);
    else {
      await knownModules.checkOnMaster('runner', name, place);
      if (name === 'salt.cmd' && first !== undefined) await knownModules.checkFunction(first, place);
    }
    if (name === 'grains.get' && first !== undefined) grains.check(first, place);
  }
  for (const { 1: name = '', index } of text.matchAll(GRAIN))
    if (code[index] !== ' ') grains.check(name, placeOf(index));
}
