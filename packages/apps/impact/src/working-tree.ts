import { randomUUID } from 'node:crypto';
import type { MasterConfig } from '@saltern/config';
import { type FileTree, localDisk } from '@saltern/tree';
import { compileHighstate, type Highstate, type State } from './compile/highstate.ts';
import { Revision } from './compile/revision.ts';
import { Secrets } from './compile/secrets.ts';
import type { Minion } from './fleet.ts';
import { fetchRemotes, writingIn } from './revisions.ts';
import { type Shown, WithoutPillar, withPillar } from './showing/shown.ts';
import { WrittenFile } from './showing/written-file.ts';

/** One minion. The real values decide, and a message takes what it shows of them from `shown`. */
export interface CompiledMinion {
  readonly highstate: Highstate;
  readonly shown: Shown;
  readonly hidesPillar: boolean;
  filesOf(state: State): WrittenFile[];
}

/** The config's roots as they are on the disk, for which minions are compiled without asking any machine. */
export class WorkingTree {
  private constructor(
    private readonly revision: Revision,
    private readonly showsPillar: boolean,
  ) {}

  /** It writes only in `scratch`. */
  static async open(master: MasterConfig, scratch: string, showsPillar: boolean): Promise<WorkingTree> {
    const config = { ...master, settings: writingIn(scratch, master.settings) };
    await fetchRemotes(config.settings);
    const revision = new Revision(config, localDisk, new Secrets(randomUUID(), scratch), scratch, () => true, true);
    return new WorkingTree(revision, showsPillar);
  }

  get files(): FileTree {
    return this.revision.files;
  }

  async compile(minion: Minion): Promise<CompiledMinion> {
    const highstate = await compileHighstate(minion, this.revision);
    const guarded = new WithoutPillar(highstate);
    const hidesPillar = !this.showsPillar && !guarded.hidesNothing;
    const shown = hidesPillar ? guarded : withPillar(highstate);
    const filesOf = (state: State) => state.files.map((contents) => new WrittenFile(state, contents, shown));
    return { highstate, shown, hidesPillar, filesOf };
  }

  close(): Promise<void> {
    return this.revision.close();
  }
}
