import type { LooseRecord } from '@saltern/data';
import type { CommandRunner } from '@saltern/engine';

/** Versions by package name. Only rpm can hold several versions of one package, oldest first. */
export type Versions = ReadonlyMap<string, readonly string[]>;

export interface Inventory {
  readonly installed: Versions;
  /** Packages that are removed but for their configuration files, or whose installation broke off. */
  readonly remnants: Versions;
}

/** Which repositories count. */
export interface RepoChoice {
  readonly fromrepo?: string;
  readonly enablerepo?: string;
  readonly disablerepo?: string;
  readonly disableexcludes?: string;
}

export interface InstallOptions extends RepoChoice {
  readonly skip_verify?: boolean;
  readonly install_recommends?: boolean;
  readonly only_upgrade?: boolean;
  readonly force_conf_new?: boolean;
  readonly force_yes?: boolean;
  readonly downloadonly?: boolean;
  readonly dist_upgrade?: boolean;
  readonly reinstall?: boolean;
  readonly env?: Readonly<Record<string, string>>;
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
  /** Differs whenever the package database does. It costs a few system calls. */
  databaseStamp(): Promise<string>;
  /** Differs whenever the list of repositories does. */
  sourcesStamp(): string;
  readInventory(): Promise<Inventory>;
  readHolds(): Promise<ReadonlySet<string>>;
  /** The installed packages that provide a virtual one. */
  providersOf(name: string): Promise<string[]>;
  /** Downloads the repositories' indexes, which are a cache: a preview may do it too. Tells which have changed. */
  refresh(options: RepoChoice & { readonly cache_valid_time?: number }): Promise<Map<string, boolean | null>>;
  /** The version of each that the manager would choose. */
  candidates(names: readonly string[], choice: RepoChoice): Promise<ReadonlyMap<string, string>>;
  /** Every version that the repositories offer of the packages that match. */
  available(patterns: readonly string[], choice: RepoChoice): Promise<Versions>;
  upgrades(options: InstallOptions): Promise<ReadonlyMap<string, string>>;
  unneeded(): Promise<string[]>;
  versionOfFile(path: string): Promise<string>;
  ownerOf(path: string): Promise<string | undefined>;
  filesOf(name: string): Promise<string[]>;
  describe(name: string): Promise<LooseRecord>;
  install(commands: CommandRunner, packages: readonly Installable[], options: InstallOptions): Promise<void>;
  /** Of these packages, or of all when none is named. */
  upgrade(commands: CommandRunner, names: readonly string[], options: InstallOptions): Promise<void>;
  remove(commands: CommandRunner, packages: readonly Installable[], purge: boolean): Promise<void>;
  setHold(commands: CommandRunner, names: readonly string[], held: boolean): Promise<void>;
}
