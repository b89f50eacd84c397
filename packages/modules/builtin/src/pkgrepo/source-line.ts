import { splitWords } from '@saltern/values';

/** One repository of apt's, in whichever form its file has it. */
export interface AptSource {
  readonly type: string;
  readonly uri: string;
  readonly dist: string;
  readonly comps: readonly string[];
  /** By their one-line names, such as `arch` and `signed-by`, with lists joined by commas. */
  readonly options: ReadonlyMap<string, string>;
  readonly disabled: boolean;
  /** From the `#` on. */
  readonly comment: string;
}

const LINE =
  /^\s*(#+\s*)?(deb(?:-src)?)\s+(?:\[([^\]]*)\]\s*)?([a-z][\w+.-]*:(?:\[[^\]]*\]|[^\s#])+)\s+([^\s#]+)([^#]*)(#.*)?$/i;

/** The one-line form of sources.list(5). A line that is commented out is a disabled source. */
export function parseSourceLine(line: string): AptSource | undefined {
  const [, hash, type, options = '', uri = '', dist = '', rest = '', comment = ''] = LINE.exec(line) ?? [];
  const comps = splitWords(rest);
  // Only a flat repository, whose suite is a path, has no components; apt refuses the whole file otherwise.
  if (type === undefined || dist.endsWith('/') !== (comps.length === 0)) return undefined;
  const pairs = splitWords(options).map((option) => /^([^=]+)=(.*)$/.exec(option));
  if (pairs.includes(null)) return undefined;
  const named = new Map(pairs.map((pair) => [pair?.[1] as string, pair?.[2] as string]));
  return { type, uri, dist, comps, options: named, disabled: hash !== undefined, comment };
}

export function formatSourceLine({ type, uri, dist, comps, options, disabled, comment }: AptSource): string {
  const bracket = options.size > 0 ? `[${Array.from(options, ([name, value]) => `${name}=${value}`).join(' ')}]` : '';
  return [disabled ? '#' : '', type, bracket, uri, dist, ...comps, comment].filter(Boolean).join(' ');
}

const bare = (uri: string): string => uri.replace(/\/$/, '');

export const isSameArchive = (one: AptSource, other: AptSource): boolean =>
  one.type === other.type && bare(one.uri) === bare(other.uri) && one.dist === other.dist;
