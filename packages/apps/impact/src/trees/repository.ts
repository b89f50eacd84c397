import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { localDisk } from '@saltern/tree';
import { messageOf, UserError } from '@saltern/values';

/** With an index of its own, git then writes nothing into the repository, and leaves nothing out. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.sparseCheckout=false',
  'submodule.recurse=false',
];
/** What a calling hook says of its own repository. */
const OF_ANOTHER_REPOSITORY = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** A revision's files, as a checkout would write them. */
export interface Checkout {
  /** The real path of the folder that it stands for. */
  readonly folder: string;
  readonly copy: string;
  /** Submodules whose commit is not on this machine, by their paths under `folder`. */
  readonly lacking: readonly string[];
}

/** A git work tree, or a folder in one. It is only read. */
export class Repository {
  readonly folder: string;
  readonly #top: string;
  readonly #settings: readonly string[];

  constructor(path: string) {
    const found = localDisk.resolve(path);
    if (found?.kind !== 'folder') throw new UserError(`There is no folder '${path}'`);
    this.folder = found.realPath;
    let top = this.folder;
    for (; !existsSync(join(top, '.git')); top = dirname(top))
      if (top === '/') throw new UserError(`'${path}' is not in the work tree of a git repository`);
    this.#top = top;
    // Git refuses another user's repository, since its config can name programs. Root's can do no harm.
    const isRoots = [top, join(top, '.git')].every((part) => statSync(part).uid === 0);
    this.#settings = [...SETTINGS, ...(isRoots ? [`safe.directory=${top}`] : [])].flatMap((each) => ['-c', each]);
    this.#git(['rev-parse', '--git-dir']);
  }

  commitOf(revision: string): string {
    if (revision.startsWith('-')) throw new UserError(`'${revision}' is not a revision: it starts with a dash`);
    const commit = this.#find(revision);
    if (commit !== undefined) return commit;
    throw new UserError(`The revision '${revision}' does not exist in ${this.#top}`, {
      hint: 'If the clone is shallow, or lacks that branch, fetch it first.',
    });
  }

  /** `into` is a new folder outside the repository. */
  checkOut(commit: string, into: string): Checkout {
    const lacking = this.#write(commit, into, `${into}.index`);
    return { folder: this.folder, copy: join(into, relative(this.#top, this.folder)), lacking };
  }

  /** The files and folders of the working tree that git is told to ignore. */
  ignored(): string[] {
    const listed = this.#git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
    return listed.split('\0').flatMap((path) => (path ? join(this.#top, path.replace(/\/$/, '')) : []));
  }

  #write(commit: string, into: string, index: string): string[] {
    mkdirSync(into, { recursive: true });
    const env = { GIT_INDEX_FILE: index, GIT_WORK_TREE: into };
    this.#git(['read-tree', commit], env);
    this.#git(['checkout-index', '--all'], env);
    const entries = this.#git(['ls-tree', '-r', '-z', commit]).split('\0');
    return entries.flatMap((entry) => {
      const [, pinned, path] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
      if (pinned === undefined || path === undefined) return [];
      const folder = join(this.#top, path);
      if (!existsSync(join(folder, '.git'))) return [folder];
      const submodule = new Repository(folder);
      return submodule.#find(pinned) ? submodule.#write(pinned, join(into, path), index) : [folder];
    });
  }

  #find(revision: string): string | undefined {
    const { status, stdout } = this.#run(['rev-parse', '--verify', '--quiet', `${revision}^{commit}`]);
    return status === 0 && /^\w+\n$/.test(stdout) ? stdout.trim() : undefined;
  }

  #git(args: readonly string[], env?: NodeJS.ProcessEnv): string {
    const { status, stdout, stderr } = this.#run(args, env);
    if (status === 0) return stdout;
    throw new UserError(`git cannot read ${this.#top}: ${stderr.trim()}`);
  }

  #run(args: readonly string[], env?: NodeJS.ProcessEnv) {
    const inherited = Object.entries(process.env).filter(([name]) => !OF_ANOTHER_REPOSITORY.test(name));
    const ran = spawnSync('git', [...this.#settings, ...args], {
      cwd: this.#top,
      env: { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', ...env },
      encoding: 'utf8',
      maxBuffer: 2 ** 29,
    });
    if (ran.error) throw new UserError(`git could not run: ${messageOf(ran.error)}`);
    return ran;
  }
}
