import { arg, lineArg } from '@saltern/kit';
import { isCollection, isMapping, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import type { IniDocument } from './document.ts';

export const separatorArg = lineArg
  .refine((separator) => separator !== '', 'must not be empty')
  .default('=')
  .describe('What stands between an option and its value.');

export const noSpacesArg = arg.flag.default(false).describe('Write options as `name=value`, as a shell needs them.');

export const optionsArg = arg.mapping
  .default(() => new Map())
  .describe('The options of each section. A value that is no mapping is an option before the first section.');

/** What an edit changed, and the lines of its comment under `test=True`. */
export interface Report {
  readonly changes: Mapping;
  readonly notes: string[];
}

const newReport = (): Report => ({ changes: new Map(), notes: [] });

const within = (section: string | undefined): string => (section === undefined ? '' : ` in section ${section}`);

function record({ changes }: Report, section: string | undefined, key: string, change: Value): void {
  if (section !== undefined && !changes.has(section)) changes.set(section, new Map());
  (section === undefined ? changes : (changes.get(section) as Mapping)).set(key, change);
}

function setSection(
  document: IniDocument,
  section: string | undefined,
  given: Mapping,
  strict: boolean,
  report: Report,
): void {
  const wanted = new Map(Array.from(given, ([key, value]) => [str(key), str(value).trim()]));
  const current = document.options(section);
  const isNew = section !== undefined && !document.has(section);
  if (isNew) document.addSection(section);
  if (isNew && wanted.size === 0) report.notes.push(`Created new section ${section}.`);
  for (const [key, before] of strict ? current : []) {
    if (wanted.has(key)) continue;
    document.remove(section, key);
    record(report, section, key, mapping({ before, after: null }));
    report.notes.push(`Deleted key ${key}${within(section)}.`);
  }
  for (const [key, value] of wanted) {
    const before = current.get(key) ?? null;
    report.notes.push(`${before === value ? 'Unchanged' : 'Changed'} key ${key}${within(section)}.`);
    if (before === value) continue;
    document.set(section, key, value);
    record(report, section, key, mapping({ before, after: value }));
  }
  if (isNew) report.changes.set(section, mapping({ before: null, after: wanted }));
}

export function setOptions(document: IniDocument, sections: Mapping, strict = false): Report {
  const report = newReport();
  // What rendered empty must not make `strict` remove options, nor turn a section into an option.
  if (sections.size === 0) return report;
  const hollow = [...sections].find(([name, value]) => value === null && document.has(str(name)));
  if (hollow) throw new UserError(`The section '${str(hollow[0])}' is given None in place of its options`);
  setSection(document, undefined, new Map([...sections].filter(([, value]) => !isMapping(value))), strict, report);
  for (const [name, options] of sections) {
    if (isMapping(options)) setSection(document, str(name), options, strict, report);
  }
  return report;
}

export function removeOptions(document: IniDocument, sections: Mapping): Report {
  const report = newReport();
  const remove = (section: string | undefined, key: string): void => {
    const value = document.options(section).get(key);
    const option = `${key}${within(section)}`;
    report.notes.push(value === undefined ? `Key ${option} does not exist.` : `Deleted key ${option}.`);
    if (value === undefined) return;
    document.remove(section, key);
    record(report, section, key, value);
  };
  for (const [name, keys] of sections) {
    if (isCollection(keys)) {
      for (const key of Array.isArray(keys) ? keys : keys.keys()) remove(str(name), str(key));
    } else if (document.has(str(name)) && keys !== null) remove(str(name), str(keys));
    else remove(undefined, str(name));
  }
  return report;
}

export function addSections(document: IniDocument, names: readonly string[]): Report {
  const report = newReport();
  for (const name of names) {
    if (document.has(name)) report.notes.push(`Section unchanged ${name}.`);
    else setSection(document, name, new Map(), false, report);
  }
  return report;
}

export function removeSections(document: IniDocument, names: readonly string[]): Report {
  const report = newReport();
  for (const name of names) {
    report.notes.push(document.has(name) ? `Deleted section ${name}.` : `Section ${name} does not exist.`);
    if (document.has(name)) report.changes.set(name, document.options(name));
    document.removeSection(name);
  }
  return report;
}
