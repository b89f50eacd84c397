import type { Logger, MinionSettings } from '@saltern/config';
import type { ReadOnlyHost } from '@saltern/host';
import type { Provenance, RenderEnvironment } from '@saltern/template';
import type { FileTree } from '@saltern/tree';
import type { Mapping, Value } from '@saltern/values';

/** A state of the run, by the names that requisites use for it. */
export interface StateIdentity {
  readonly id: string;
  readonly name: string;
  readonly module: string;
  readonly fun: string;
  readonly sls?: string;
}

export interface JobInfo {
  readonly jid: string;
  readonly fun: string;
  readonly args: readonly Value[];
  /** The minion that asked for it through `peer` or `peer_run`. Only the master sets it. */
  readonly peer?: string;
  /** Who asked the master for it. */
  readonly user?: string;
  /** A state fails rather than make a change that the undo journal cannot keep. */
  readonly mustBeUndoable?: boolean;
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
