import type { GitSettings, Logger, TreeSettings } from '@saltern/config';
import { type Mapping, type MergeOptions, UserError } from '@saltern/data';
import type { RenderEnvironment } from '@saltern/template';
import { type FileTree, type GitView, openPillarRoots } from '@saltern/tree';

/** Whose pillar is wanted, and what it is compiled with. */
export interface PillarInput {
  readonly id: string;
  readonly grains: Mapping;
  readonly settings: TreeSettings & GitSettings;
  readonly log: Logger;
  readonly saltenv?: string;
  readonly pillarenv?: string;
  /** `pillar=` from the command line. Templates see it, and it wins over everything. */
  readonly override?: Mapping;
  /** What templates see, given the pillar so far and the pillar roots. */
  environmentFor(pillar: Mapping, files: FileTree): RenderEnvironment;
  /** The copies of the `git` sources, at the commits to use. */
  openGit(): Promise<GitView>;
  runCommand(argv: readonly string[]): Promise<{ status: number; stdout: string; stderr: string }>;
}

/** One compile of one minion's pillar. */
export interface Compile extends PillarInput {
  readonly files: FileTree;
  readonly merging: MergeOptions;
  /** What becomes `_errors`. */
  readonly errors: string[];
}

export function beginCompile(input: PillarInput): Compile {
  const { settings } = input;
  const saltenv = input.saltenv ?? settings.saltenv;
  return {
    ...input,
    saltenv,
    pillarenv: input.pillarenv ?? (settings.pillarenv_from_saltenv ? saltenv : undefined) ?? settings.pillarenv,
    files: openPillarRoots(settings),
    merging: { strategy: settings.pillar_source_merging_strategy, mergeLists: settings.pillar_merge_lists },
    errors: [],
  };
}

/** Whether an error comes from the user's files or machine. Any other is a bug of ours, and is not caught. */
export const isFault = (error: unknown): error is Error =>
  error instanceof UserError || (error instanceof Error && 'syscall' in error);
