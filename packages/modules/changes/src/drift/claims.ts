import type { Planned } from '@saltern/engine';
import type { FileStatus } from '@saltern/host';

/** What a state says of one path: what is there, and which of its aspects must stay as the run left them. */
export type Claim = {
  readonly path: string;
  readonly kind: 'file' | 'directory' | 'symlink' | 'absent';
  /** A symbolic link at the path stands for what it leads to. */
  readonly follows: boolean;
  /** A file's bytes, a link's target, or that a folder gains no entries. */
  readonly contents: boolean;
  readonly mode: boolean;
  readonly uid: boolean;
  readonly gid: boolean;
};

/** With the status that the state found there. */
export type SeenClaim = Claim & { readonly seen: FileStatus | undefined };

// biome-ignore lint/suspicious/noExplicitAny: the arguments and facts of several of the file module's states
type Given = any;

const claim = (
  kind: Claim['kind'],
  { path, old }: { readonly path: string; readonly old?: FileStatus },
  { user, group }: Given,
  mode: unknown,
  contents: boolean,
  follows = kind === 'file' || kind === 'directory',
): SeenClaim => ({ path, kind, follows, contents, mode: mode !== undefined, uid: !!user, gid: !!group, seen: old });

const isCleaned = ({ clean, exclude_pat }: Given): boolean => clean && [exclude_pat ?? []].flat().length === 0;

/** The states that say all there is to say of their paths. They are checked against how the run left those. */
const CLAIMING: Readonly<Record<string, (args: Given, facts: Given) => SeenClaim[]>> = {
  managed: (args, facts) =>
    facts.old || args.create
      ? [claim('file', facts, args, args.mode, args.replace && facts.wanted !== undefined, args.follow_symlinks)]
      : [],
  serialize: (args, facts) =>
    facts.old || args.create ? [claim('file', facts, args, args.mode, !args.merge_if_exists)] : [],
  decode: (_, facts) => [claim('file', facts, {}, undefined, true)],
  symlink: (args, facts) => [claim('symlink', facts, args, undefined, true)],
  absent: (_, facts) => [claim('absent', facts, {}, undefined, false)],
  directory(args, { path, status }) {
    const own = args.children_only ? {} : args;
    return [
      claim('directory', { path, old: status }, own, own.dir_mode ?? own.mode, isCleaned(args), args.allow_symlink),
    ];
  },
  recurse: (args, { root, folders, files, links }) => [
    ...[root, ...folders].map((one) => claim('directory', one, args, args.dir_mode, isCleaned(args))),
    ...files.map((one: Given) => claim('file', one, args, args.file_mode, args.replace, false)),
    ...links.map((one: Given) => claim('symlink', one, {}, undefined, true)),
  ],
};

export const isClaiming = ({ module, fun }: { readonly module: string; readonly fun: string }): boolean =>
  module === 'file' && Object.hasOwn(CLAIMING, fun);

/** A user's own state of the same name has other facts, and claims nothing. */
export const claimsOf = ({ chunk, args, facts }: Planned): SeenClaim[] | undefined =>
  isClaiming(chunk) && typeof ((facts as Given)?.root ?? facts)?.path === 'string'
    ? CLAIMING[chunk.fun]?.(args, facts)
    : undefined;

/** For a state that puts text into a file: the argument that stands for its sources, as they were rendered. */
export function renderedOf({ chunk: { module, fun }, facts }: Planned): [string, string | string[]] | undefined {
  const { texts, content } = (module === 'file' && (facts as Given)) || {};
  if (fun === 'blockreplace' && content !== undefined) return ['content', content];
  return (fun === 'append' || fun === 'prepend') && texts !== undefined ? ['text', texts] : undefined;
}
