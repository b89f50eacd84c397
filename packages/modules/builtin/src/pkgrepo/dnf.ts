import {
  changesFile,
  linesOfText,
  parseTextFile,
  type ReadContext,
  readTextFile,
  type TextFile,
  withLines,
} from '@saltern/kit';
import { type LooseRecord, str, UserError, type Value } from '@saltern/values';
import { IniDocument } from '../ini/document.ts';
import { pathsIn } from '../pkg/stamps.ts';
import {
  aptRepoArgs,
  DNF_FOLDER,
  isEnabled,
  type RepoEdit,
  type RepoProvider,
  type RepoRequest,
  ZYPPER_FOLDER,
} from './provider.ts';

const ADDRESSES = ['baseurl', 'mirrorlist', 'metalink'];

/** zypper writes `name=value`. */
const documentOf = (file: TextFile): IniDocument => new IniDocument(file, '=', file.path.startsWith(ZYPPER_FOLDER));

function optionText(value: Value): string {
  if (typeof value === 'boolean') return value ? '1' : '0';
  return Array.isArray(value) ? value.map(optionText).join(' ') : str(value);
}

/** dnf.conf(5) has several words for each boolean, and lets a list run over lines. zypper shortens `file:///`. */
const canonical = (text: string): string =>
  text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/\b(file|dir):\/+/g, '$1:/')
    .replace(/^(true|yes|on)$/i, '1')
    .replace(/^(false|no|off)$/i, '0');

/** With `undefined` for an option that must go: an address of another kind would still be used. */
function wantedOptions(request: RepoRequest, current: ReadonlyMap<string, string>): Map<string, string | undefined> {
  const given = new Map(
    [...request.options].flatMap(([key, value]) => (value === null ? [] : [[str(key), optionText(value)] as const])),
  );
  const moves = ADDRESSES.some((key) => given.has(key));
  if (!moves && !ADDRESSES.some((key) => current.has(key))) {
    throw new UserError(
      'The repo does not exist and needs to be created, but none of the following was given: baseurl, mirrorlist, metalink',
    );
  }
  const name = request.humanname ?? current.get('name') ?? request.name;
  const wanted = new Map<string, string | undefined>([['name', name], ...given]);
  for (const key of ADDRESSES) if (moves && !given.has(key)) wanted.set(key, undefined);
  if (!isEnabled(request) || current.has('enabled') || current.size === 0)
    wanted.set('enabled', optionText(isEnabled(request)));
  return wanted;
}

/** Sets the options that differ, and tells which did. */
function update(document: IniDocument, request: RepoRequest): LooseRecord {
  const current = document.options(request.name);
  const changes: [string, LooseRecord][] = [];
  for (const [key, value] of wantedOptions(request, current)) {
    const old = current.get(key);
    if (old === undefined || value === undefined ? old === value : canonical(old) === canonical(value)) continue;
    if (value === undefined) document.remove(request.name, key);
    else document.set(request.name, key, value);
    const isSecret = key.includes('password');
    changes.push([key, isSecret ? { old: '(hidden)', new: '(hidden)' } : { old: old ?? null, new: value ?? null }]);
  }
  return Object.fromEntries(changes);
}

function planNew(file: TextFile, request: RepoRequest): RepoEdit {
  const document = documentOf(parseTextFile(file.path, undefined));
  update(document, request);
  const kept = request.clean_file ? [] : file.lines;
  const comments = (request.comments ?? []).flatMap(linesOfText).map((comment) => `# ${comment}`);
  const rewrite = withLines(file, [...kept, ...(kept.length > 0 ? [''] : []), ...comments, ...document.lines()]);
  return changesFile(rewrite) ? { rewrites: [rewrite], changes: { repo: request.name } } : { rewrites: [] };
}

export function openDnfRepos(
  { host: { files } }: ReadContext,
  basedir: readonly string[],
  validId = /^\w[\w.:-]*$/,
): RepoProvider {
  const folders = basedir.length > 0 ? basedir : [DNF_FOLDER];

  function repoFiles(also?: string): { file: TextFile; document: IniDocument }[] {
    const inFolders = folders.flatMap((folder) => pathsIn(files, folder)).filter((path) => path.endsWith('.repo'));
    const paths = new Set(also ? [also, ...inFolders] : inFolders);
    return [...paths].map((path) => readTextFile(files, path)).map((file) => ({ file, document: documentOf(file) }));
  }

  const all = (): (readonly [string, LooseRecord])[] =>
    repoFiles().flatMap(({ file: { path }, document }) =>
      document.sectionNames().map((id) => [id, { ...Object.fromEntries(document.options(id)), file: path }] as const),
    );

  function planEdit(request: RepoRequest): RepoEdit {
    const found = repoFiles(request.file).find(({ document }) => document.has(request.name));
    const folder = folders.find((one) => files.status(one)) ?? folders[0];
    if (found === undefined || request.clean_file)
      return planNew(
        readTextFile(files, request.file ?? `${folder}/${request.name.replaceAll('/', '_')}.repo`),
        request,
      );
    const changes = update(found.document, request);
    return Object.keys(changes).length > 0
      ? { rewrites: [withLines(found.file, found.document.lines())], changes }
      : { rewrites: [] };
  }

  return {
    list: () => Object.fromEntries(all()),
    describe: (name) => all().find(([id]) => id === name)?.[1],
    async planPresent(request) {
      if (!validId.test(request.name)) throw new UserError(`'${request.name}' cannot be the id of a repository`);
      const ignored = Object.entries(request).flatMap(([key, value]) =>
        key in aptRepoArgs && value !== undefined ? key : [],
      );
      return { ...planEdit(request), ignored };
    },
    planAbsent({ name }) {
      const holders = repoFiles().filter(({ document }) => document.has(name));
      for (const { document } of holders) document.removeSection(name);
      const rewrites = holders.map(({ file, document }) =>
        withLines(file, document.sectionNames().length > 0 ? document.lines() : []),
      );
      return { rewrites, changes: rewrites.length > 0 ? { repo: name } : undefined };
    },
  };
}
