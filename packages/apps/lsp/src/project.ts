import { dirname, join, relative } from 'node:path';
import { type CheckOptions, type Finding, holdsCode, type Position, Setup, type TreeCheck } from '@saltern/check';
import { isWithin } from '@saltern/text';
import { localDisk } from '@saltern/tree';
import type { WatchedDisk } from './watched-disk.ts';

export type Roots = Pick<CheckOptions, 'configDir' | 'fileRoots' | 'pillarRoots' | 'saltclass'>;

/** A file's place in a tree, and the check that knows the rest of that tree. */
export interface Home extends Position {
  readonly check: TreeCheck;
}

/** One set of roots with its check, which is kept up to date. */
export class Project {
  /** Of the latest whole check. */
  findings?: readonly Finding[];
  private opened?: Promise<Setup>;
  private stateFolders: readonly string[] = [];
  private readonly configDir?: string;

  constructor(
    readonly roots: Roots,
    private readonly files: WatchedDisk,
  ) {
    this.configDir = roots.configDir && localDisk.resolve(roots.configDir)?.realPath;
  }

  /** Rejects with a `UserError` if the config or a root is not there. */
  setup(): Promise<Setup> {
    this.opened ??= this.open();
    return this.opened;
  }

  async homeOf(file: string): Promise<Home | undefined> {
    for (const check of (await this.setup().catch(() => undefined))?.trees ?? []) {
      const position = await check.positionOf(file).catch(() => undefined);
      if (position) return { ...position, check };
    }
    return undefined;
  }

  async forget(paths: readonly string[]): Promise<void> {
    const setup = await this.opened?.catch(() => undefined);
    if (!setup || paths.some((path) => this.bearsOnAll(path))) this.opened = undefined;
    else for (const check of setup.trees) for (const path of paths) check.forget(path);
  }

  /** The config and the tree's own modules. */
  private bearsOnAll(path: string): boolean {
    if (/\/$|~$|\/\.[^/]*$|__pycache__/.test(path)) return false;
    const isConfig =
      this.configDir !== undefined && /^(master|minion)(\.d(\/.*)?)?$/.test(relative(this.configDir, path));
    const isCodeIn = (root: string) => isWithin(root, path) && holdsCode(relative(root, path).split('/')[0] ?? '');
    return isConfig || this.stateFolders.some(isCodeIn);
  }

  private async open(): Promise<Setup> {
    const { disk } = this.files;
    // To read a folder is to watch it.
    for (const name of ['.', 'master.d', 'minion.d']) if (this.configDir) disk.children(join(this.configDir, name));
    const setup = await Setup.open({ ...this.roots, edited: this.files });
    const foldersOf = (role: Position['role']) => setup.trees.flatMap((check) => check.foldersOf(role));
    this.stateFolders = foldersOf('states');
    for (const root of [...this.stateFolders, ...foldersOf('pillar'), ...foldersOf('classes')])
      disk.children(dirname(root));
    return setup;
  }
}
