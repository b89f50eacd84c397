import type { Logger } from '@saltern/config';
import { type Provenance, type RenderEnvironment, RenderError } from '@saltern/template';
import { type Disk, diskOf, type FileTree, type GitView, openPillarRoots, type SourceSettings } from '@saltern/tree';
import { absorb, describeError, type Mapping, type MergeOptions, UserError } from '@saltern/values';
import type { Origins } from './origins.ts';

/** Whose pillar is wanted, and what it is compiled with. */
export interface PillarInput {
  readonly id: string;
  readonly grains: Mapping;
  readonly settings: SourceSettings;
  readonly log: Logger;
  /** The config does not name `pillar_roots`. */
  readonly hasDefaultRoots: boolean;
  readonly isOnMaster: boolean;
  readonly saltenv?: string;
  readonly pillarenv?: string;
  /** `pillar=` from the command line. It wins over everything. It is the minion's own word, so no source sees it. */
  readonly override?: Mapping;
  /** A source's own text goes through `trusted`, or the slots and tokens in it stay plain text. */
  readonly provenance?: Provenance;
  /** It is told where each value comes from. */
  readonly origins?: Origins;
  /** What templates see, given the pillar so far and the pillar roots. */
  environmentFor(pillar: Mapping, files: FileTree): RenderEnvironment;
  /** The tree's own external pillars and tops. */
  readonly own?: RenderEnvironment['own'];
  /** The copies of the `git` sources, at the commits to use. */
  openGit(): Promise<GitView>;
  runCommand(
    argv: readonly string[],
    timeoutMs: number,
  ): Promise<{ status: number; stdout: string; stderr: string; truncated: boolean }>;
}

/** One compile of one minion's pillar. */
export interface Compile extends Omit<PillarInput, 'override'> {
  /** A job's snapshot, or else this machine's. */
  readonly disk: Disk;
  readonly files: FileTree;
  readonly merging: MergeOptions;
  /** What becomes `_errors`. */
  readonly errors: string[];
  /** The environments that sources were asked for by name, and whether any had them. */
  readonly sought: Map<string, boolean>;
  /** By environment, the errors of the missing roots that are passed over unless they might have mattered. */
  readonly staleRoots: Map<string, string[]>;
}

export function beginCompile({ override: _, ...input }: PillarInput): Compile {
  const { settings } = input;
  const saltenv = input.saltenv ?? settings.saltenv;
  return {
    ...input,
    saltenv,
    pillarenv: input.pillarenv ?? (settings.pillarenv_from_saltenv ? saltenv : undefined) ?? settings.pillarenv,
    disk: diskOf(settings),
    files: openPillarRoots(settings),
    merging: { strategy: settings.pillar_source_merging_strategy, mergeLists: settings.pillar_merge_lists },
    errors: [],
    sought: new Map(),
    staleRoots: new Map(),
  };
}

/** Merges a later source's data into `target`, by the configured strategy. */
export function layOver({ merging, origins }: Compile, target: Mapping, over: Mapping): Mapping {
  origins?.merging(target, over, merging);
  return absorb(target, over, merging);
}

/** Whether an error comes from the user's files or machine. Any other is a bug of ours, and is not caught. */
export const isFault = (error: unknown): error is Error =>
  error instanceof UserError || (error instanceof Error && 'syscall' in error);

/** What the minion is told of a file that failed. The cause quotes the file, which may hold what is meant for others. */
export function renderFailure({ settings, log }: Compile, what: string, error: Error): string {
  const cause = error instanceof RenderError ? error.message : describeError(error);
  const message = `Rendering ${what} failed, render error:\n${cause}`;
  if (!settings.pillar_safe_render_error) return message;
  log.error(message);
  return `Rendering ${what} failed. Please see master log for details.`;
}
