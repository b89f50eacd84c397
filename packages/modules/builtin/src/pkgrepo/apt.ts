import { isAbsolute } from 'node:path';
import {
  afterEdit,
  changesFile,
  isFile,
  type ReadContext,
  type Rewrite,
  readTextFile,
  step,
  type TextFile,
  withLines,
} from '@saltern/kit';
import { append, equals, type LooseRecord, mapping, str, toValue, UserError } from '@saltern/values';
import { pathsIn } from '../pkg/stamps.ts';
import { asksForKey, reviewKey, trustedKeyring } from './apt-keys.ts';
import { APT_FOLDER, isEnabled, type RepoEdit, type RepoProvider, type RepoRequest } from './provider.ts';
import { type PlacedSource, sourcesIn, withNewSource } from './source-files.ts';
import { type AptSource, formatSourceLine, isSameArchive, parseSourceLine } from './source-line.ts';

const MAIN_LIST = '/etc/apt/sources.list';

function parseName(name: string): AptSource {
  const source = /[\r\n]/.test(name.trim()) ? undefined : parseSourceLine(name.trim());
  if (source !== undefined) return source;
  throw new UserError(`'${name}' is not a source line`, {
    hint: 'Write it as `deb [OPTIONS] URL SUITE COMPONENT...`.',
  });
}

function wantedSource(request: RepoRequest): AptSource {
  const named = parseName(request.name);
  const options = new Map(named.options);
  if (request.architectures?.length) options.set('arch', request.architectures.join(','));
  if (request.signedby) options.set('signed-by', request.signedby);
  const { dist = named.dist, comps = named.comps, comments } = request;
  const comment = comments?.length ? `#${comments.join(' ')}` : named.comment;
  // Through the parser again, so that no argument can break the line, and with it all of apt.
  return parseName(
    formatSourceLine({ ...named, dist, comps, options, comment, disabled: named.disabled || !isEnabled(request) }),
  );
}

function ppaOf({ name, ppa }: Pick<RepoRequest, 'name' | 'ppa'>): string | undefined {
  const archive = (ppa ?? (name.startsWith('ppa:') ? name : undefined))?.replace(/^ppa:/, '');
  if (archive === undefined || /^\w[\w.+-]*\/[\w.+-]+$/.test(archive)) return archive;
  throw new UserError(`'${archive}' is not the name of a PPA, such as user/name`);
}

const isOfPpa = ({ uri }: AptSource, ppa: string): boolean =>
  /^https?:\/\/ppa\.launchpad(?:content)?\.net\/(.*)\/ubuntu\/?$/.exec(uri)?.[1] === ppa;

const overlaps = (source: AptSource, wanted: AptSource): boolean =>
  isSameArchive(source, wanted) &&
  (wanted.comps.length === 0 || wanted.comps.some((comp) => source.comps.includes(comp)));

function recordOf(source: AptSource, file: string, line: string): LooseRecord {
  const { type, uri, dist, comps, options, disabled } = source;
  const architectures = options.get('arch')?.split(',') ?? [];
  const signedby = options.get('signed-by') ?? '';
  return { file, line, type, uri, dist, comps, architectures, disabled, enabled: !disabled, signedby };
}

const describePlaced = (source: PlacedSource): LooseRecord => recordOf(source, source.file.path, source.line);

function changesBetween(old: PlacedSource, next: AptSource): LooseRecord {
  const after = mapping(recordOf(next, old.file.path, formatSourceLine(next)));
  const differing = [...mapping(describePlaced(old))].filter(
    ([key, value]) => key !== 'enabled' && !equals(value, toValue(after.get(key))),
  );
  return Object.fromEntries(differing.map(([key, value]) => [str(key), { old: value, new: after.get(key) }]));
}

/** Components are only added. Options that are not asked for go only from a file that the state itself names. */
function planUpdate(old: PlacedSource, wanted: AptSource, others: readonly AptSource[], ownsFile: boolean): RepoEdit {
  const elsewhere = others.flatMap((other) => (other.disabled ? [] : other.comps));
  const comps = [...new Set([...old.comps, ...wanted.comps.filter((comp) => !elsewhere.includes(comp))])];
  const options = new Map([...(ownsFile ? [] : old.options), ...wanted.options]);
  const isSame =
    old.disabled === wanted.disabled && comps.length <= old.comps.length && equals(options, new Map(old.options));
  if (isSame) return { rewrites: [] };
  const next = { ...old, comps, options, disabled: wanted.disabled };
  return { rewrites: [withLines(old.file, old.replacedBy(next))], changes: changesBetween(old, next) };
}

/** The file with `remainder` in place of each source that matches. Each edit moves the others, so they are found anew. */
function withoutMatches(
  file: TextFile,
  matches: (source: AptSource) => boolean,
  remainder: (source: AptSource) => AptSource | undefined,
): Rewrite {
  for (let edited = file; ; ) {
    const source = sourcesIn(edited).find((one) => !one.disabled && matches(one));
    if (source === undefined) {
      const isSpent = edited !== file && file.path !== MAIN_LIST && sourcesIn(edited).length === 0;
      return { file, body: isSpent ? '' : edited.body };
    }
    edited = afterEdit(edited, source.replacedBy(remainder(source)));
  }
}

export function openAptRepos(context: ReadContext): RepoProvider {
  const { files } = context.host;

  function sourceFiles(first?: string): TextFile[] {
    const inFolder = pathsIn(files, APT_FOLDER).filter((path) => /\.(list|sources)$/.test(path) && isFile(files, path));
    return [...new Set([first ?? MAIN_LIST, MAIN_LIST, ...inFolder])].map((path) => readTextFile(files, path));
  }

  const allSources = (first?: string): PlacedSource[] => sourceFiles(first).flatMap(sourcesIn);

  function planSource(request: RepoRequest, wanted: AptSource): RepoEdit {
    const file = readTextFile(files, request.file ?? MAIN_LIST);
    const matching = allSources(request.file).filter((source) => overlaps(source, wanted));
    const old = matching.find((source) => !source.disabled) ?? matching[0];
    if (old === undefined || request.clean_file) {
      const rewrite = withLines(file, withNewSource(file, request.clean_file ? [] : file.lines, wanted));
      return changesFile(rewrite) ? { rewrites: [rewrite], changes: { repo: request.name } } : { rewrites: [] };
    }
    const others = matching.filter((source) => source !== old);
    return planUpdate(old, wanted, others, old.file.path === request.file);
  }

  function planPpa(request: RepoRequest, ppa: string): RepoEdit {
    if (!isEnabled(request)) throw new UserError('A PPA cannot be disabled: remove it with pkgrepo.absent');
    if (allSources().some((source) => !source.disabled && isOfPpa(source, ppa))) return { rewrites: [] };
    const first = { ...step.run(['add-apt-repository', '--yes', `ppa:${ppa}`]), touches: ['/etc/apt'] };
    return { rewrites: [], changes: { repo: `ppa:${ppa}` }, first };
  }

  return {
    list() {
      const byUri = new Map<string, LooseRecord[]>();
      for (const source of allSources()) append(byUri, source.uri, describePlaced(source));
      return Object.fromEntries(byUri);
    },
    describe(name) {
      const ppa = ppaOf({ name });
      const found = allSources().find((source) => (ppa ? isOfPpa(source, ppa) : overlaps(source, parseName(name))));
      return found && describePlaced(found);
    },
    async planPresent(request) {
      const [ppa, ignored] = [ppaOf(request), [...request.options.keys()].map(str)];
      if (ppa !== undefined) return { ...planPpa(request, ppa), ignored };
      const wanted = wantedSource(request);
      const edit = { ...planSource(request, wanted), ignored };
      if (!asksForKey(request)) return edit;
      const signedBy = wanted.options.get('signed-by')?.split(',').find(isAbsolute);
      if (request.aptkey === false && !signedBy)
        throw new UserError("missing 'signedby' option when apt-key is missing");
      const keyring = signedBy ?? trustedKeyring(request);
      const review = edit.changes === undefined ? await reviewKey(context, request, keyring) : undefined;
      if (review?.isCurrent) return { ...edit, warnings: review.warnings };
      const others = allSources(request.file).filter(
        (source) => !isSameArchive({ ...source, type: wanted.type }, wanted),
      );
      const kept = others.filter(({ file }) => !request.clean_file || file.path !== request.file);
      const isShared = kept.some(({ options }) => options.get('signed-by')?.split(',').includes(keyring));
      return { ...edit, changes: edit.changes ?? { key: keyring }, key: { request, keyring, isShared } };
    },
    planAbsent(request) {
      const ppa = ppaOf(request);
      const unwanted = ppa === undefined ? parseName(request.name) : undefined;
      const matches = (source: AptSource): boolean =>
        unwanted ? overlaps(source, unwanted) : isOfPpa(source, ppa as string);
      const remainder = (source: AptSource): AptSource | undefined => {
        const comps = source.comps.filter((comp) => unwanted?.comps.length && !unwanted.comps.includes(comp));
        return comps.length > 0 ? { ...source, comps } : undefined;
      };
      const rewrites = sourceFiles()
        .map((file) => withoutMatches(file, matches, remainder))
        .filter(changesFile);
      const repo = rewrites.length > 0 ? request.name : undefined;
      const keyring = request.keyid?.length ? trustedKeyring(request) : undefined;
      if (keyring === undefined || !isFile(files, keyring))
        return { rewrites, changes: repo === undefined ? undefined : { repo } };
      return { rewrites, changes: { repo, keyid: request.keyid?.join(',') }, first: step.remove(keyring) };
    },
  };
}
