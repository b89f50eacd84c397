import type { CommandRunner } from '@saltern/kit';
import type { LooseRecord } from '@saltern/values';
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
}

export interface RemoveOptions extends Pick<InstallOptions, 'env'> {
  readonly purge: boolean;
}

export interface RefreshOptions extends RepoChoice {
  readonly cache_valid_time?: number;
  /** An index that cannot be fetched is an error. */
  readonly failhard?: boolean;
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

export interface VersionOrder {
  compare(left: string, right: string): number;
  /** Whether `1.2` stands for every release of it, such as `1.2-3.el9`. */
  readonly releaseIsOptional: boolean;
}

/** A package manager. What changes the machine takes the runner, so a state cannot call it while it inspects. */
export interface PackageManager {
  readonly kind: 'apt' | 'dnf';
  readonly order: VersionOrder;
  readonly fileSuffix: string;
  /** Without the architecture, where that is the machine's own. */
  normalize(name: string): Promise<string>;
  /** Differs whenever the list of repositories does. */
  sourcesStamp(): string;
  inventory(): Promise<Inventory>;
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
  install(commands: CommandRunner, packages: readonly Installable[], options: InstallOptions): Promise<void>;
  /** Of these packages, or of all when none is named. */
  upgrade(commands: CommandRunner, names: readonly string[], options: InstallOptions): Promise<void>;
  remove(commands: CommandRunner, packages: readonly Installable[], options: RemoveOptions): Promise<void>;
  setHold(commands: CommandRunner, names: readonly string[], held: boolean): Promise<void>;
}
