import type { Logger, MinionSettings } from '@saltern/config';
import type { Host, ReadOnlyHost } from '@saltern/host';
import type { Functions, Provenance, RenderEnvironment } from '@saltern/template';
import type { FileTree, TopMatches } from '@saltern/tree';
import type { Mapping, Value } from '@saltern/values';
import type { Catalog } from './definitions/module.ts';
import type { MasterServices, PillarRequest, RunningJob, SaltclassQuery, Secrets, SyncRequest } from './services.ts';

export interface JobInfo {
  readonly jid: string;
  readonly fun: string;
  readonly args: readonly Value[];
}

/** What a state may use while it inspects: nothing here changes the machine. */
export interface ReadContext {
  readonly host: ReadOnlyHost;
  readonly settings: MinionSettings;
  /** The settings as templates and `config.get` see them, with the user's own keys. */
  readonly opts: Mapping;
  readonly log: Logger;
  readonly job: JobInfo;
  /** The files behind `salt://`. */
  readonly files: FileTree;
  /** The environment of the state that is running, or else the job's. */
  readonly saltenv: string;
  /** The grains as they are now. Change them only through `changeGrains`. */
  grains(): Promise<Mapping>;
  /** The pillar that belongs to the current grains. */
  pillar(): Promise<Mapping>;
  /** Which texts the tree and the pillar spelled. Only a state run and a pillar compile have it. */
  readonly provenance?: Provenance;
  /** What to pass to the renderers for a template of this minion. */
  renderEnvironment(): Promise<RenderEnvironment>;
  /** One result of `create` for the whole job, such as the package list. The function itself is the key. */
  shared<T>(create: (context: ReadContext) => T): T;
}

/** Who called a function. `cmd.run` uses a shell only when a person or a job did. */
export type CallOrigin = 'job' | 'template' | 'state';

export interface ContextChanges {
  readonly saltenv?: string;
  readonly settings?: Partial<MinionSettings>;
  /** For a state run, with `pillar`. One that runs within another keeps the outer one's. */
  readonly provenance?: Provenance;
  /** Laid over `opts`, as `test` is for a state run. */
  readonly opts?: Mapping;
  /** The derived context compiles its own pillar this way, afresh, and again whenever a grain changes. */
  readonly pillar?: PillarRequest;
  readonly log?: Logger;
  /** Such as one whose commands run as another user. */
  readonly host?: Host;
}

/** What an execution function, and a state that applies a step, may use. */
export interface Context extends ReadContext {
  readonly host: Host;
  readonly origin: CallOrigin;
  /** Calls other functions, with the origin `state`. */
  readonly functions: Functions;
  readonly catalog: Catalog;
  readonly secrets: Secrets;
  /** Absent on a masterless minion. */
  readonly master?: MasterServices;
  /** Calls one of the master's runners. Only a template that the master renders has this. */
  readonly runner?: Functions['call'];
  /** Gives the call this exit status, which is the job's if the job made the call. */
  setExitStatus(status: number): void;
  /** Says whether the call's run of states was only a preview. */
  setPreview(isPreview: boolean): void;
  /**
   * Changes the grains under their lock. `decide` gets the current grains and returns the top-level grains to
   * store, with `undefined` for one to delete. Once this resolves, the disk, the master and the pillar have them.
   */
  changeGrains(decide: (grains: Mapping) => ReadonlyMap<Value, Value | undefined>): Promise<void>;
  /** Compiles the pillar again and, unless told `pillar`, first looks at the machine and the grains file again. */
  refresh(only?: 'pillar'): Promise<void>;
  /** Fetches the tree's own code from the file roots, and gives by kind the modules that are new or changed. */
  syncCode(request: SyncRequest): Promise<Record<string, string[]>>;
  /** By kind, the files that have been synced. */
  syncedCode(): Record<string, string[]>;
  /** The minion's class tree, or where its values come from. */
  saltclass(query: SaltclassQuery): Promise<Value>;
  /** The jobs that the daemon has started and that still run, this one among them. */
  runningJobs(): RunningJob[];
  /** A pillar compiled now, which leaves this context's own as it is. */
  compilePillar(request: PillarRequest): Promise<Mapping>;
  /** The SLS files that the top files and master_tops give this minion. Throws a `UserError` for a broken top file. */
  tops(request: { readonly saltenv?: string; readonly topFile?: string }): Promise<TopMatches>;
  derive(changes: ContextChanges): Context;
}
