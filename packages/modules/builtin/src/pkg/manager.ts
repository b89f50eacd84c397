import type { CommandRunner, Host } from '@saltern/kit';
import type { LooseRecord, Value } from '@saltern/values';
import type * as z from 'zod';
import type { repoArgs, upgradeArgs } from './arguments.ts';

/** Versions by package name. Only rpm can hold several versions of one package, oldest first. */
export type Versions = ReadonlyMap<string, readonly string[]>;

export interface Inventory {
  readonly installed: Versions;
  /** Packages whose installation or removal broke off. */
  readonly unfinished: Versions;
  /** Packages that are removed but for their configuration files. */
  readonly remnants: Versions;
  /** Installed packages that are selected to be purged. */
  readonly toPurge: Versions;
}

type Given<Shape extends z.core.$ZodShape> = Readonly<Partial<z.output<z.ZodObject<Shape>>>>;

/** Which repositories, and which of their packages, count. */
export type RepoChoice = Given<typeof repoArgs>;

export interface InstallOptions extends Given<Omit<typeof upgradeArgs, 'pkgs'>> {
  readonly only_upgrade?: boolean;
  readonly reinstall?: boolean;
  readonly resolve_capabilities?: boolean;
  /** For an undo: what conflicts may go, and what is merely no longer needed stays. */
  readonly isExact?: boolean;
}

export interface RemoveOptions extends Pick<InstallOptions, 'env' | 'isExact'> {
  readonly purge: boolean;
}

export interface RefreshOptions extends RepoChoice {
  readonly cache_valid_time?: number;
  /** An index that cannot be fetched is an error. */
  readonly failhard?: boolean;
  readonly force?: boolean;
  readonly gpgautoimport?: boolean;
  readonly repos?: readonly string[];
}

/** What `rpm --verify` leaves out. */
export interface VerifyOptions {
  readonly ignore_types?: readonly string[];
  readonly verify_options?: readonly string[];
}

/** A package of a repository, at an exact version if one is given, or a package file. */
export interface Installable {
  readonly name: string;
  readonly version?: string;
  readonly file?: string;
}

/** A package as the user asks for it. */
export interface Wanted {
  readonly name: string;
  /** A version, a pattern, a range, or `latest`. */
  readonly spec?: string;
  /** The URL of a package file. */
  readonly source?: string;
}

/** One transaction. An upgrade without packages is of all. */
export type Command =
  | {
      readonly verb: 'install' | 'upgrade';
      readonly packages: readonly Installable[];
      readonly options: InstallOptions;
    }
  | { readonly verb: 'remove'; readonly packages: readonly Installable[]; readonly options: RemoveOptions };

/** The version that each package would have afterwards, and empty text for one that would go. */
export type Effects = ReadonlyMap<string, string>;

export interface Patch {
  readonly summary: string;
  /** It is `needed` while an installed package is older than it asks for. */
  readonly status: 'needed' | 'applied' | 'not-needed';
}

export interface VersionOrder {
  compare(left: string, right: string): number;
  /** Whether `1.2` stands for every release of it, such as `1.2-3.el9`. */
  readonly releaseIsOptional: boolean;
}

/** A package manager. What changes the machine takes the runner, so a state cannot call it while it inspects. */
export interface PackageManager {
  readonly kind: 'apt' | 'dnf' | 'zypper' | 'other';
  readonly order: VersionOrder;
  readonly fileSuffix: string;
  /** Without the architecture, where that is the machine's own. */
  normalize(name: string): Promise<string>;
  /** Differs whenever the list of repositories does. */
  sourcesStamp(): string;
  /**
   * Differs whenever the candidates, upgrades or holds may: it covers the lists, the settings and what is installed.
   * `undefined` where the settings lead to files that it does not know.
   */
  answersStamp?(): string | undefined;
  /** With those of `named` that are installed but no packages, as zypper's `pattern:lamp_server` is. */
  inventory(named?: readonly string[]): Promise<Inventory>;
  /** By the package's name, each as the manager lists it. */
  readHolds(): Promise<ReadonlyMap<string, string>>;
  /** The installed packages that provide a virtual one. */
  providersOf(name: string): Promise<string[]>;
  /** Downloads the repositories' indexes, which are a cache: a preview may do it too. Tells which have changed. */
  refresh(options: RefreshOptions): Promise<Map<string, boolean | null>>;
  /** The version of each that the manager would choose. */
  candidates(names: readonly string[], choice: RepoChoice): Promise<ReadonlyMap<string, string>>;
  /** Every version that the repositories offer of the packages that match. */
  available(patterns: readonly string[], choice: RepoChoice): Promise<Versions>;
  upgrades(options: InstallOptions): Promise<ReadonlyMap<string, string>>;
  unneeded(): Promise<string[]>;
  versionOfFile(path: string): Promise<string>;
  ownerOf(path: string): Promise<string | undefined>;
  filesOf(name: string): Promise<string[]>;
  /** Those of a package's files that are not as it installed them. */
  alteredFiles(name: string, options: VerifyOptions): Promise<string[]>;
  /** Each installed version, oldest first. */
  describe(name: string): Promise<LooseRecord[]>;
  /** The configuration files that go with these packages. */
  configFilesOf(names: readonly string[], isPurge: boolean): Promise<string[]>;
  /** The folders in which it keeps the package files that it has fetched. */
  readonly downloadFolders: readonly string[];
  /** By their ids, where the repositories have such things. */
  patches?(choice: RepoChoice): Promise<ReadonlyMap<string, Patch>>;
  /** The packages that came only as dependencies. */
  readAutomatic(): Promise<ReadonlySet<string>>;
  /** `earlier` is taken as done, where the manager can be told so. Throws a `UserError` if it finds no way. */
  simulate(command: Command, earlier?: Effects): Promise<Effects>;
  /** Only a function of the tree gives something back: its changes. */
  // biome-ignore lint/suspicious/noConfusingVoidType: ours have nothing to tell
  perform(commands: CommandRunner, command: Command): Promise<Value | void>;
  /** The tree's `pkg.install`, which sees to the lists, versions, files and holds itself. */
  installAsAsked?(wanted: readonly Wanted[], request: object): Promise<Value>;
  setAutomatic(host: Host, names: readonly string[], isAutomatic: boolean): Promise<void>;
  setHold(commands: CommandRunner, names: readonly string[], held: boolean): Promise<void>;
}
